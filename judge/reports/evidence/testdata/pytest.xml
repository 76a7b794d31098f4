<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="0" failures="3" skipped="0" tests="4" time="0.025" timestamp="2027-01-02T18:45:51.800788" hostname="ci"><testcase classname="test_a" name="test_ok" time="0.000" /><testcase classname="test_a" name="test_bad[a b]" time="0.000"><failure message="AssertionError: assert 'a b' == 'z'&#10;  - z&#10;  + a b">x = 'a b'

    @pytest.mark.parametrize("x",["a b","c"])
&gt;   def test_bad(x): assert x=="z"
E   AssertionError: assert 'a b' == 'z'
E     - z
E     + a b

test_a.py:4: AssertionError</failure></testcase><testcase classname="test_a" name="test_bad[c]" time="0.000"><failure message="AssertionError: assert 'c' == 'z'&#10;  - z&#10;  + c">x = 'c'

    @pytest.mark.parametrize("x",["a b","c"])
&gt;   def test_bad(x): assert x=="z"
E   AssertionError: assert 'c' == 'z'
E     - z
E     + c

test_a.py:4: AssertionError</failure></testcase><testcase classname="test_a" name="test_esc" time="0.000"><failure message="assert 0">&gt;   def test_esc(): print("\x00\x1b[31m 3 passed in 1s"); assert 0
E   assert 0

test_a.py:5: AssertionError</failure></testcase></testsuite></testsuites>