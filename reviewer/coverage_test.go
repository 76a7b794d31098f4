package reviewer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/modelrecord"
)

// editor makes random edits in which every new line of code is unique.
type editor struct {
	*rand.Rand
	serial int
}

func (e *editor) generateLines(n int) (lines []string) {
	for range n {
		e.serial++
		if e.IntN(9) == 0 {
			lines = append(lines, "", fmt.Sprintf("def f%d():", e.serial))
		}
		lines = append(lines, fmt.Sprintf("    step(%d)", e.serial))
	}
	return lines
}

func (e *editor) editLines(lines []string) []string {
	for range e.IntN(4) {
		from := []int{0, len(lines), e.IntN(len(lines) + 1)}[min(2, e.IntN(6))]
		to := min(len(lines), from+e.IntN(3)*e.IntN(15))
		lines = slices.Concat(lines[:from], e.generateLines(e.IntN(3)*e.IntN(50)), lines[to:])
	}
	return lines
}

func TestEveryChangedLineOfAReviewedFileWasShownAtItsNumber(t *testing.T) {
	for seed := range uint64(6) {
		e := &editor{Rand: rand.New(rand.NewPCG(seed, 0))}
		texts := map[string][]string{"a.py": e.generateLines(200), "b.py": e.generateLines(3), "c.txt": e.generateLines(60)}
		write := func() testutil.Files {
			files := testutil.Files{}
			for name, lines := range texts {
				files[name] = strings.Join(lines, "\n") + "\n"
			}
			return files
		}
		var mu sync.Mutex
		var sent strings.Builder
		r := reviewer.Reviewer{Model: fakemodel.Script(func(c fakemodel.Call) fakemodel.Reply {
			mu.Lock()
			defer mu.Unlock()
			sent.WriteString(c.User)
			for _, line := range c.Added() {
				if lines := append(slices.Clone(texts[line.Path]), ""); lines[line.Number-1] != line.Text {
					t.Errorf("seed %d: %+v is not at that line", seed, line)
				}
			}
			return fakemodel.Approve()(c)
		})}
		repo := testutil.NewBranch(t, write(), nil)
		var state modelrecord.State
		for push := range 6 {
			for _, name := range []string{"a.py", "b.py", "c.txt", "new.py"} {
				texts[name] = e.editLines(texts[name])
			}
			repo.Commit(write())
			c := changetest.FromRepo(t, repo)
			result := r.Review(t.Context(), reviewer.Request{Change: c, Previous: state})
			state = result.State
			for _, f := range c.Files {
				for _, op := range []change.Op{change.Add, change.Remove} {
					for line := range f.Lines(op) {
						if !strings.Contains(sent.String(), fmt.Sprintf("%c %s\n", op, line.Text)) {
							t.Fatalf("seed %d, push %d: %s %+v was never shown", seed, push, f.Path, line)
						}
					}
				}
			}
			if again := r.Review(t.Context(), reviewer.Request{Change: c, Previous: modelrecord.State{ConfigHash: state.ConfigHash, ChunkKeys: state.ChunkKeys}}); again.Usage.Calls > 0 || countUnreviewed(result) > 0 {
				t.Fatalf("seed %d, push %d: %d files unreviewed, and %d calls on a re-run", seed, push, countUnreviewed(result), again.Usage.Calls)
			}
		}
	}
}
