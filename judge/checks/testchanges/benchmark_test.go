package testchanges_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil/memchange"
)

// BenchmarkEditEveryTest shows how the cost grows with the number of edited tests in a file.
func BenchmarkEditEveryTest(b *testing.B) {
	const layout = "def test_%d():\n    assert f(%[1]d) == 1\n    assert g(%[1]d) == 2\n\n"
	for name, newLayout := range map[string]string{
		"deleted":  "# %d\n",
		"renamed":  "def test_new_%d():\n    assert f(%[1]d) == 3\n\n",
		"weakened": "def test_%d():\n    assert f(%[1]d) > 0\n\n",
	} {
		for _, testCount := range []int{1000, 4000} {
			b.Run(fmt.Sprintf("%s/%d", name, testCount), func(b *testing.B) {
				var before, after strings.Builder
				for i := range testCount {
					fmt.Fprintf(&before, layout, i)
					fmt.Fprintf(&after, newLayout, i)
				}
				c := newChange(b,
					memchange.Files{"test_a.py": "from a import f, g\n" + before.String(), "a.py": "def f(n):\n    return 1\n"},
					memchange.Files{"test_a.py": "from a import f, g\n" + after.String(), "a.py": "def f(n):\n    return 3\n"})
				for b.Loop() {
					runCheck(c)
				}
			})
		}
	}
}
