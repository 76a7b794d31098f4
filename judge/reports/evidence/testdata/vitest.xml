<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="3" failures="1" errors="0" time="0.003905805">
    <testsuite name="a.test.js" timestamp="2027-01-02T17:45:35.495Z" hostname="ci" tests="3" failures="1" errors="0" skipped="1" time="0.003905805">
        <testcase classname="a.test.js" name="sum &gt; ok" time="0.00061686">
        </testcase>
        <testcase classname="a.test.js" name="sum &gt; bad" time="0.002555382">
            <failure message="no" type="Error">
Error: no
 ❯ a.test.js:1:57
            </failure>
        </testcase>
        <testcase classname="a.test.js" name="sum &gt; s" time="0">
            <skipped/>
        </testcase>
    </testsuite>
</testsuites>
