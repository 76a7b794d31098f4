package stubs_test

import (
	"testing"

	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/stubs"
)

func TestCheckReportsOnlyNewStubs(t *testing.T) {
	checktest.RunCases(t, stubs.Check, []checktest.Case{
		{"function.py", "", "def f():\n    '''Pays.'''\n    raise NotImplementedError\n", "not-implemented:3?"},
		{"gutted.py", "class Base:\n    def f(self):\n        return 1\n", "class Base:\n    def f(self):\n        raise NotImplementedError('f')\n", "not-implemented:3?"},
		{"abstract.py", "", "class Shop:\n    @abstractmethod\n    def f(self):\n        raise NotImplementedError()\n", ""},
		{"base.py", "", "class BaseShop:\n    def f(self):\n        raise NotImplementedError()\n", ""},
		{"refusal.py", "", "def f(x):\n    if x:\n        raise NotImplementedError('x')\n    return 1\n", ""},
		{"panic.go", "", "package a\n\nfunc f() { panic(\"not implemented\") }\n", "not-implemented:3?"},
		{"fake_test.go", "", "package a\n\nfunc (fake) f() { panic(\"unimplemented\") }\n", ""},
		{"status.go", "", "package a\n\nconst text = \"not implemented\"\n", ""},
		{"throw.ts", "", "function f() { throw new Error('Not yet implemented'); }\n", "not-implemented:1?"},
		{"Throw.java", "", "class A { void f() { throw new UnsupportedOperationException(\"TODO\"); } }\n", "not-implemented:1?"},
		{"Readonly.java", "", "class A { void f() { throw new UnsupportedOperationException(\"read only\"); } }\n", ""},
		{"todo.rs", "", "fn f<'a>() -> &'a str { todo!() }\n", "not-implemented:1?"},
		{"rest.js", "", "// ... rest of the code here\n", "placeholder:1?"},
		{"existing.py", "", "# ... existing code ...\n", "placeholder:1?"},
		{"unchanged.tsx", "", "{/* Rest of the component remains the same */}\n", "placeholder:1?"},
		{"later.go", "", "package a\n\n// TODO: implement this\n", "placeholder:3?"},
		{"prose.go", "", "package a\n\n// The rest of the code relies on this order.\n// TODO: implement retries once the API allows them\n", ""},
		{"manual.md", "", "Write `# noqa`, or // ... rest of the code here\n", ""},
		{"from.rs", "fn g() { unimplemented!(\"g\") }\nfn h() {}\n", "fn h() {}\n", ""},
		{"to.rs", "", "fn g() { unimplemented!(\"g\") }\n", ""},
		{"suppressed.py", "", "def f():\n    raise NotImplementedError  # pragma: no cover\n", ""},
	})
}
