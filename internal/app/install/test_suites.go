package install

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/loopward/internal/app/evidence"
)

// maxSuites is the policy's limit on evidence commands.
const maxSuites = 20

// testSuite is the evidence command for one project of the repository.
type testSuite struct {
	Name, Run, JUnit, Coverage string
	// Directory is empty for the repository's root.
	Directory string
	// SetupAction and Install prepare a job that has only the checkout.
	SetupAction, SetupInput, Install string
	// Requirement is a coverage tool that the project's files do not list.
	Requirement string
	// supportFile is the name of a template that Run needs in the output directory.
	supportFile string
}

// projectDirectory is a directory that may contain a project.
type projectDirectory struct {
	files fs.FS
	// outputPath is the path of the output directory, relative to this one.
	outputPath string
}

func (d projectDirectory) hasFile(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := fs.Glob(d.files, pattern)
		return len(matches) > 0
	})
}

// containsWord reports whether a file that matches one of patterns contains word.
func (d projectDirectory) containsWord(word string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := fs.Glob(d.files, pattern)
		return slices.ContainsFunc(matches, func(name string) bool {
			content, _ := fs.ReadFile(d.files, name)
			return strings.Contains(string(content), word)
		})
	})
}

// suiteDetectors return a suite whose paths are relative to the directory, or one without Run.
var suiteDetectors = []func(projectDirectory) testSuite{detectGo, detectPytest, detectNode, detectCargo, detectMaven, detectGradle, detectRSpec, detectDotNet}

// detectTestSuites returns the suites of the root directory. If it has none, it returns
// those of the directories one or two levels below it.
func (p *project) detectTestSuites(ctx context.Context) []testSuite {
	suites := p.detectSuitesIn("")
	if len(suites) > 0 {
		return suites
	}
	// Directory names are inserted into the shell command unquoted.
	projectPattern := regexp.MustCompile(`^(\w[\w.-]*)(/\w[\w.-]*)?/`)
	files, _ := p.repo.Run(ctx, "ls-files") // without a list, the root's Makefile is still found
	seen := map[string]bool{}
	for file := range strings.Lines(files) {
		m := projectPattern.FindStringSubmatch(file)
		if m == nil || slices.Contains([]string{"docs", "examples", "testdata", "vendor", "third_party"}, m[1]) {
			continue
		}
		for _, directory := range []string{m[1], m[1] + m[2]} {
			if !seen[directory] && !slices.ContainsFunc(suites, func(s testSuite) bool { return s.Directory == m[1] }) {
				suites = append(suites, p.detectSuitesIn(directory)...)
			}
			seen[directory] = true
		}
	}
	if makefile, _ := p.Read("Makefile"); len(suites) == 0 && strings.Contains("\n"+string(makefile), "\ntest:") {
		return []testSuite{{Name: "tests", Run: "make test"}}
	}
	return suites[:min(len(suites), maxSuites)]
}

func (p *project) detectSuitesIn(directory string) []testSuite {
	d := projectDirectory{files: p.root.FS(), outputPath: evidence.OutputDirectory}
	if directory != "" {
		d.files, _ = fs.Sub(d.files, directory) // directory is a valid path
		d.outputPath = strings.Repeat("../", 1+strings.Count(directory, "/")) + evidence.OutputDirectory
	}
	var suites []testSuite
	for _, detect := range suiteDetectors {
		suite := detect(d)
		if suite.Run == "" {
			continue
		}
		if directory != "" {
			suite.moveTo(directory)
		}
		suites = append(suites, suite)
	}
	return suites
}

func (s *testSuite) moveTo(directory string) {
	s.Directory = directory
	s.Name = strings.ReplaceAll(directory, "/", "-") + "-" + s.Name
	s.Run = "cd " + directory + " && " + s.Run
	if s.Coverage != "" {
		s.Coverage = path.Join(directory, s.Coverage)
	}
	s.SetupInput = strings.Replace(s.SetupInput, "go.mod", directory+"/go.mod", 1)
	if s.JUnit != "" {
		s.JUnit = path.Join(directory, s.JUnit)
	}
}

func detectGo(d projectDirectory) testSuite {
	if !d.hasFile("go.mod") {
		return testSuite{}
	}
	profile := d.outputPath + "/cover.out"
	return testSuite{
		Name: "go", Run: fmt.Sprintf("mkdir -p %s && go test -coverpkg=./... -coverprofile=%s ./...", d.outputPath, profile), Coverage: profile,
		SetupAction: "actions/setup-go@v7", SetupInput: "go-version-file: go.mod",
	}
}

func detectPytest(d projectDirectory) testSuite {
	manifests := []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "*requirements*.txt", "requirements/*.txt"}
	hasTests := d.hasFile("pytest.ini", "conftest.py", "test_*.py", "test*/*.py", "test*/*/*.py", "*/tests/*.py", "src/*/tests/*.py") || d.containsWord("pytest", manifests...)
	if !d.hasFile(manifests...) || !hasTests {
		return testSuite{}
	}
	suite := testSuite{Name: "pytest", Coverage: d.outputPath + "/coverage.xml"}
	runner := "python -m pytest"
	switch {
	case d.hasFile("uv.lock"):
		runner = "uv run --with pytest-cov python -m pytest"
		suite.Install = "pipx install uv && uv sync"
	case d.hasFile("poetry.lock"):
		runner = "poetry run python -m pytest"
		suite.Install = "pipx install poetry && poetry install && poetry run pip install pytest-cov"
	default:
		suite.Install = "python -m pip install pytest pytest-cov"
		requirementFiles, _ := fs.Glob(d.files, "requirements*.txt")
		for _, name := range requirementFiles {
			suite.Install += " -r '" + strings.ReplaceAll(name, "'", `'\''`) + "'"
		}
		if d.hasFile("setup.py") || d.containsWord("[project]", "pyproject.toml") {
			suite.Install += " -e ."
		}
	}
	if !d.hasFile("uv.lock") && !d.containsWord("pytest-cov", manifests...) {
		suite.Requirement = "pytest-cov"
	}
	suite.Run = fmt.Sprintf("COVERAGE_FILE=%s/.coverage %s --cov=. --cov-report=xml:%s", d.outputPath, runner, suite.Coverage)
	return suite
}

func detectNode(d projectDirectory) testSuite {
	directory := d.outputPath + "/coverage"
	suite := testSuite{Coverage: directory + "/lcov.info", SetupAction: "actions/setup-node@v7", SetupInput: "node-version: 26", Install: "npm install"}
	runner := "npx --no --"
	switch {
	case d.hasFile("pnpm-lock.yaml"):
		suite.Install = "npm install --global pnpm && pnpm install --frozen-lockfile"
	case d.hasFile("yarn.lock"):
		suite.Install = "npm install --global --force corepack && yarn install"
		runner = "yarn run"
	case d.hasFile("package-lock.json"):
		suite.Install = "npm ci"
	}
	switch {
	case d.containsWord(`"vitest`, "package.json"):
		suite.Name = "vitest"
		suite.Run = runner + " vitest run --coverage.enabled --coverage.reportOnFailure --coverage.reporter=lcovonly --coverage.reportsDirectory=" + directory
		if d.containsWord(`"@vitest/coverage-istanbul"`, "package.json") {
			suite.Run += " --coverage.provider=istanbul"
		} else if !d.containsWord(`"@vitest/coverage-v8"`, "package.json") {
			suite.Requirement = "@vitest/coverage-v8"
		}
	case d.containsWord(`"jest`, "package.json"):
		suite.Name = "jest"
		suite.Run = runner + " jest --ci --coverage --coverageReporters=lcovonly --coverageDirectory=" + directory
	case d.containsWord(`"test":`, "package.json") && !d.containsWord("no test specified", "package.json"):
		suite.Name = "npm"
		suite.Run = "npm test"
		suite.Coverage = ""
	}
	return suite
}

func detectCargo(d projectDirectory) testSuite {
	if !d.hasFile("Cargo.toml") {
		return testSuite{}
	}
	report := d.outputPath + "/lcov.info"
	return testSuite{
		Name: "cargo", Run: fmt.Sprintf("mkdir -p %s && cargo llvm-cov --workspace --no-fail-fast --lcov --output-path %s", d.outputPath, report), Coverage: report,
		Install: "rustup component add llvm-tools && cargo install --locked cargo-llvm-cov", Requirement: "cargo-llvm-cov",
	}
}

func detectMaven(d projectDirectory) testSuite {
	if !d.hasFile("pom.xml") {
		return testSuite{}
	}
	const plugin = "org.jacoco:jacoco-maven-plugin"
	words := []string{"mvn", "-B", "--fail-at-end"}
	if d.hasFile("mvnw") {
		words[0] = "./mvnw"
	}
	if !d.containsWord("prepare-agent", "pom.xml") { // a second agent crashes the JVM
		words = append(words, plugin+":prepare-agent")
	}
	return testSuite{
		Name: "maven", Run: strings.Join(append(words, "test", plugin+":report"), " "),
		JUnit: "**/target/surefire-reports/TEST-*.xml", Coverage: "**/target/site/jacoco/jacoco.xml",
	}
}

func detectGradle(d projectDirectory) testSuite {
	if !d.hasFile("build.gradle*", "settings.gradle*") || d.hasFile("pom.xml") {
		return testSuite{}
	}
	program := "gradle"
	if d.hasFile("gradlew") {
		program = "./gradlew"
	}
	// Gradle writes no report for a task that is up to date.
	return testSuite{
		Name: "gradle", Run: fmt.Sprintf("%s --continue --no-build-cache -I %s/jacoco.gradle cleanTest cleanJacocoTestReport test jacocoTestReport", program, d.outputPath),
		JUnit: "**/build/test-results/test/*.xml", Coverage: "**/build/reports/jacoco/test/jacocoTestReport.xml", supportFile: "jacoco.gradle",
	}
}

func detectRSpec(d projectDirectory) testSuite {
	if !d.hasFile(".rspec") && !d.containsWord("rspec", "Gemfile", "*.gemspec") {
		return testSuite{}
	}
	suite := testSuite{Name: "rspec", Run: "ruby " + d.outputPath + "/rspec.rb spec", Coverage: d.outputPath + "/rspec.lcov", supportFile: "rspec.rb", Install: "sudo gem install rspec"}
	if d.hasFile("Gemfile") {
		suite.Run = "bundle exec " + suite.Run
		suite.Install = "sudo gem install bundler && bundle config set --local path vendor/bundle && bundle install"
	}
	return suite
}

func detectDotNet(d projectDirectory) testSuite {
	if !d.hasFile("*.sln", "*.slnx", "*.[cf]sproj") {
		return testSuite{}
	}
	suite := testSuite{
		Name: "dotnet", Run: "dotnet test --collect 'XPlat Code Coverage' --results-directory " + d.outputPath + "/dotnet",
		Coverage: d.outputPath + "/dotnet/*/coverage.cobertura.xml",
	}
	if !d.containsWord("coverlet.collector", "*.*proj", "*/*.*proj", "*/*/*.*proj", "*.props", "*/*.props") {
		suite.Requirement = "coverlet.collector"
	}
	return suite
}
