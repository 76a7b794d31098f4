package gate_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
)

func TestApproverAuthorization(t *testing.T) {
	const owners = "* @writer\r\nnot a *** valid line!\r\n/db/ @Org/Data # the schema\r\n/db/notes/\r\n/café/$id.ts @admin\r\n/mail/ dba@example.technology\r\n"
	statuses := map[string]gate.MembershipStatus{"org/data maintainer": gate.Member, "org/data writer": gate.NotMember}
	for _, c := range []struct {
		name      string
		rule      gate.Rule
		files     string
		approvers string
		// expectedRejection is empty if the gate must be released.
		expectedRejection string
	}{
		{"a named user", gate.Rule{Users: []string{"@Writer"}}, "a", "writer", ""},
		{"someone else", gate.Rule{Users: []string{"writer"}}, "a", "admin", "not among writer"},
		{"a named user who lost access", gate.Rule{Users: []string{"stranger"}}, "a", "stranger", "write permission"},
		{"a named reader", gate.Rule{Users: []string{"stranger"}, Permission: gate.Read}, "a", "stranger", ""},
		{"too low a permission", gate.Rule{Permission: gate.Maintain}, "a", "writer", "maintain permission"},
		{"a team's member", gate.Rule{Teams: []string{"org/data"}}, "a", "maintainer", ""},
		{"outside the team", gate.Rule{Teams: []string{"org/data"}}, "a", "writer", "not among org/data"},
		{"an unreadable team", gate.Rule{Teams: []string{"org/data"}}, "a", "admin", "cannot read the team org/data"},
		{"two people", gate.Rule{Count: 2}, "a", "writer admin", ""},
		{"one person twice", gate.Rule{Count: 2}, "a", "writer writer", "waits"},
		{"a review where only commands count", gate.Rule{Methods: []gate.ApprovalMethod{gate.ByCommand}}, "a", "writer", "does not approve"},
		{"the last matching owner", gate.Rule{CodeOwners: true}, "db/x", "maintainer", ""},
		{"an earlier matching owner", gate.Rule{CodeOwners: true}, "db/x", "writer", "not among org/data"},
		{"an owner of one file of two", gate.Rule{CodeOwners: true}, "a db/x", "writer", "waits"},
		{"an owner of each file", gate.Rule{CodeOwners: true}, "a db/x", "writer maintainer", ""},
		{"a file with no owner", gate.Rule{CodeOwners: true}, "db/notes/x", "admin", ""},
		{"an unusual path", gate.Rule{CodeOwners: true}, "café/$id.ts", "writer", "not among admin"},
		{"an e-mail address", gate.Rule{CodeOwners: true}, "mail/x", "writer", "not among dba@"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.rule.Always = true
			p := newPullRequest(content{}, gate.Settings{Gates: map[string]gate.Rule{"db": c.rule}})
			if err := p.settings.Validate(); err != nil {
				t.Fatal(err)
			}
			p.editCase = func(k *gate.Case) {
				k.CodeOwners = owners
				k.Files = nil
				for path := range strings.FieldsSeq(c.files) {
					k.Files = append(k.Files, judge.File{Path: path, Status: judge.Reviewed})
				}
				for _, m := range k.Snapshot.ListMembershipQueries(k.Settings, owners, strings.Fields(c.files)) {
					m.Status = statuses[m.Team+" "+m.Login]
					k.Snapshot.Teams = append(k.Snapshot.Teams, m)
				}
			}
			p.executeRun()
			for login := range strings.FieldsSeq(c.approvers) {
				p.submitReview(login, gate.Approved)
			}
			if c.expectedRejection == "" {
				expectOutcome(t, p, judge.Pass)
			} else if r := expectOutcome(t, p, judge.NeedsHuman); c.expectedRejection != "waits" {
				expectUncounted(t, r.findGate("db"), c.expectedRejection)
			}
		})
	}
}

func TestLookupsSkipIrrelevantUsers(t *testing.T) {
	p := newPullRequest(content{}, newDBGateSettings(func(r *gate.Rule) {
		r.Teams = []string{"org/data"}
		r.Users = []string{"admin"}
	}))
	p.submitReview("triager", "COMMENTED")
	p.addLabel("maintainer", "bug")
	for _, login := range []string{"writer", "helper[bot]", "stranger", "admin", "writer"} {
		p.postComment(login, "/loopward approve HEAD")
	}
	s := p.takeSnapshot()
	if actual := s.ListRequiredLogins(p.settings, p.memory); !slices.Equal(actual, []string{"writer", "stranger", "admin"}) {
		t.Errorf("logins: %v", actual)
	}
	if actual := s.ListMembershipQueries(p.settings, "", nil); !slices.Equal(actual, []gate.Membership{{Team: "org/data", Login: "writer"}}) {
		t.Errorf("memberships: %v", actual)
	}
}

type fakeTree map[string]string

func (fakeTree) Paths() ([]string, error) { return nil, nil }

func (t fakeTree) Read(path string) ([]byte, error) {
	if text, ok := t[path]; ok {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}

func TestCodeOwnersFile(t *testing.T) {
	settings := newDBGateSettings(func(r *gate.Rule) { r.CodeOwners = true })
	files := fakeTree{"CODEOWNERS": "\ufeff* @writer", "docs/CODEOWNERS": "* @admin"}
	if actual, err := settings.ReadCodeOwners(files); actual != "* @writer" || err != nil {
		t.Errorf("got %q, %v", actual, err)
	}
	if actual, _ := newDBGateSettings().ReadCodeOwners(files); actual != "" {
		t.Errorf("CodeOwners = %q without a code-owners gate, expected an empty string", actual)
	}
	if _, err := settings.ReadCodeOwners(fakeTree{".github/CODEOWNERS": strings.Repeat("#", 3<<20)}); err == nil {
		t.Error("CodeOwners accepted a file of 3 MiB, expected an error")
	}
}

func TestValidateRejectsInvalidSettings(t *testing.T) {
	for expected, gates := range map[string]map[string]gate.Rule{
		"invalid gate name":        {"My Gate": {Always: true}},
		"not a commit SHA":         {"deadbeef": {Always: true}},
		"no trigger":               {"test": {Count: 2}},
		"does not accept triggers": {"loop": {Always: true}},
		"before findings exist":    {"spend": {Findings: []string{"secret"}}},
		`paths: "db/["`:            {"db": {Paths: []string{"db/["}}},
		"unknown rule family":      {"db": {Findings: []string{"secrets"}}},
		"invalid permission":       {"tests": {Permission: "owner"}},
		"requires users or teams":  {"tests": {Permission: gate.Read}},
		"number of users (1)":      {"tests": {Users: []string{"writer"}, Count: 2}},
		"invalid login":            {"tests": {Users: []string{"org/data"}}},
		"expected org/team":        {"tests": {Teams: []string{"data"}}},
		"invalid approval method":  {"tests": {Methods: []gate.ApprovalMethod{gate.ByAuto}}},
		"by must contain label":    {"tests": {Methods: []gate.ApprovalMethod{gate.ByLabel}}},
		"is reserved":              {"tests": {Label: gate.QueueLabel}},
		"only one approval":        {"tests": {Methods: []gate.ApprovalMethod{gate.ByLabel}, Label: "ok", Count: 2}},
		"mode auto is invalid":     {"incomplete": {Mode: gate.Auto}},
		"invalid mode":             {"tests": {Mode: "never"}},
	} {
		if err := (gate.Settings{Gates: gates}).Validate(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected an error with %q", err, expected)
		}
	}
}

func TestOnlyUnauthorizedUsersAreFlagged(t *testing.T) {
	p := newPullRequest(content{}, newDBGateSettings())
	p.submitReview("writer", gate.Dismissed)
	p.submitReview("stranger", gate.Approved)
	if actual := p.executeRun().findGate("db").RejectedApprovals; len(actual) != 2 || actual[0].IsUnauthorized || !actual[1].IsUnauthorized {
		t.Errorf("got %+v", actual)
	}
}

func TestUnreadFileNeedsApproversOfImpliedGates(t *testing.T) {
	for _, isLegacy := range []bool{false, true} {
		p := newPullRequest(content{code: 1}, gate.Settings{Gates: map[string]gate.Rule{judge.GateTests: {Permission: gate.Maintain}}})
		p.editCase = func(c *gate.Case) {
			c.Files = append(c.Files, judge.File{Path: "big_test.go", Status: judge.Unreviewed})
			c.UnreadPaths = []string{"big_test.go"}
			c.LegacyRules = isLegacy
		}
		p.executeRun()
		p.postComment("writer", "/loopward approve incomplete HEAD")
		if outcome := p.executeRun().Outcome; (outcome == judge.Pass) != isLegacy {
			t.Errorf("with LegacyRules %v, a writer's approval gives %s", isLegacy, outcome)
		}
		p.postComment("maintainer", "/loopward approve incomplete HEAD")
		expectOutcome(t, p, judge.Pass)
	}
}

func TestPushOfOtherFilesKeepsRightToApproveTestsGate(t *testing.T) {
	for pushed, expected := range map[content]judge.Outcome{{code: 1, tests: 1}: judge.Pass, {tests: 2}: judge.NeedsHuman} {
		p := newPullRequest(content{tests: 1}, gate.Settings{})
		p.executeRun()
		before := p.Head
		p.pushCommit(pushed)
		p.Contributions = []gate.Contribution{{Login: "Writer", Before: before, After: p.Head}}
		p.executeRun()
		p.submitReview("writer", gate.Approved)
		expectOutcome(t, p, expected)
	}
}
