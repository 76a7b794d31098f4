package dependencies_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/dependencies"
)

type files = testutil.Files

const (
	npmLock   = `{"packages": {"": {"dependencies": {"ghost": "1"}}, "node_modules/a": {}, "node_modules/a/node_modules/@s/b": {}}}`
	pnpmLock  = "lockfileVersion: '9.0'\npackages:\n  a@1.0.0: {}\n  '@s/b@2.0.0': {}\n"
	yarnLock  = "a@^1, a@^1.2:\n  version \"1.2.0\"\n  resolved \"https://registry.yarnpkg.com/a.tgz\"\n\"c@npm:@s/b@2\":\n  version \"2.0.0\"\n"
	tomlLock  = "[[package]]\nname = \"typing-extensions\"\n[[package]]\nname = \"serde\"\n"
	pyproject = "[project]\nname = \"app\"\n"
	goModule  = "module example.com/app\ngo 1.27\n"
)

// testCases lists each finding as its rule without the family, and the summaries joined by "; ".
var testCases = map[string]struct {
	before, after  files
	rules, summary string
}{
	"npm versions": {
		files{"package.json": `{"dependencies": {"a": "^1.2.0", "b": "^1.0.0", "c": "1", "d": "1"}}`},
		files{"package.json": `{"dependencies": {"a": "^2.0.1", "b": "^1.9.0", "zod": "^4.1.0"}, "devDependencies": {"d": "1"}}`},
		"", "Adds `zod` 4.1; Removes `c`; Moves `a` from 1.2 to 2.0",
	},
	"npm lock": {
		files{"package.json": `{}`, "package-lock.json": npmLock},
		files{"package.json": `{"dependencies": {"@s/b": "2", "ghost": "1", "own": "file:own"}, "peerDependencies": {"react": "19"}}`},
		"not-locked", "Adds `@s/b` 2, `ghost` 1, `react` 19",
	},
	"npm package outside the workspace": {
		files{"package.json": `{"workspaces": ["packages/*"]}`, "package-lock.json": npmLock},
		files{"examples/x/package.json": `{"dependencies": {"ghost": "1"}}`}, "", "Adds `ghost` 1",
	},
	"Yarn workspace and alias": {
		files{"package.json": `{"workspaces": {"packages": ["p/*"]}}`, "yarn.lock": yarnLock, "p/own/package.json": `{"name": "own"}`},
		files{"p/x/package.json": `{"dependencies": {"own": "*", "c": "npm:@s/b@2", "ghost": "1"}}`}, "not-locked", "Adds `@s/b` 2, `ghost` 1, `own`",
	},
	"pnpm catalog": {
		files{"pnpm-workspace.yaml": "packages: [p/*]\n", "pnpm-lock.yaml": pnpmLock},
		files{
			"pnpm-workspace.yaml": "packages: [p/*]\ncatalog:\n  c: npm:@s/b@2\n  ghost: ^3.1.0\n",
			"p/x/package.json":    `{"dependencies": {"a": "1", "c": "catalog:", "ghost": "catalog:", "own": "workspace:*"}}`,
		}, "not-locked", "Adds `@s/b` 2, `a` 1, `c`, `ghost` 3.1",
	},
	"JSR package":           {files{"pnpm-lock.yaml": pnpmLock}, files{"package.json": `{"dependencies": {"@std/path": "jsr:^1"}}`}, "", "Adds `@std/path`"},
	"duplicate scripts key": {nil, files{"package.json": `{"scripts": {}, "scripts": {"postinstall": "x", "build": "y"}}`}, "install-script", ""},
	"trusted build":         {nil, files{"pnpm-workspace.yaml": "allowBuilds: {a: true, b: false}\n"}, "install-script", ""},
	"dependency's install script": {
		files{"package-lock.json": npmLock},
		files{"package-lock.json": `{"packages": {"node_modules/a": {"hasInstallScript": true}}}`}, "install-script", "",
	},
	"git source and new revision": {
		files{"package.json": `{"dependencies": {"a": "1", "b": "o/b#v1"}}`},
		files{"package.json": `{"dependencies": {"a": "github:o/a", "b": "o/b#v2"}}`}, "source", "",
	},
	"npm registry":           {nil, files{".npmrc": "@s:registry=https://npm.example.com/\nregistry=https://registry.npmjs.org/\n"}, "registry", ""},
	"lookalike registry":     {nil, files{".yarnrc.yml": "npmRegistryServer: https://registry.npmjs.org.example.com\n"}, "registry", ""},
	"removed scope registry": {files{".npmrc": "@s:registry=https://npm.example.com/\n"}, files{".npmrc": "fund=false\n"}, "registry", ""},
	"lock file host":         {files{"yarn.lock": yarnLock}, files{"yarn.lock": strings.ReplaceAll(yarnLock, "registry.yarnpkg.com", "example.com")}, "registry", ""},
	"second lock file":       {files{"pnpm-lock.yaml": pnpmLock}, files{"package-lock.json": npmLock}, "second-lock-file", ""},
	"replaced lock file":     {files{"yarn.lock": yarnLock}, files{"yarn.lock": testutil.Deleted, "pnpm-lock.yaml": pnpmLock}, "", ""},
	"fixture":                {nil, files{"fixtures/a/package.json": `{"scripts": {"install": "x"}}`}, "", ""},
	"uv": {
		files{"pyproject.toml": pyproject, "uv.lock": tomlLock},
		files{"pyproject.toml": pyproject + "dependencies = [\"Typing_Extensions>=4.1\", \"ghost[x]<3,>=2; os_name=='nt'\", \"own\"]\n" +
			"[tool.uv.sources]\nown = {path = \"own\"}\n[build-system]\nrequires = [\"hatchling\"]\n"},
		"not-locked", "Adds `ghost` 2, `hatchling`, `Typing_Extensions` 4.1",
	},
	"Poetry": {
		nil, files{"pyproject.toml": "[tool.poetry.dependencies]\npython = \"^3.12\"\na = {git = \"https://example.com/a\"}\n[[tool.poetry.source]]\nurl = \"https://example.com/simple\"\n"},
		"registry source", "Adds `a`",
	},
	"requirements": {
		files{"uv.lock": tomlLock}, files{"requirements-dev.txt": "--extra-index-url https://example.com\n-r base.txt\n-e .\na==1.2.3  # why\ngit+https://example.com/b.git@v1#egg=b\n"},
		"registry source", "Adds `a` 1.2, `b`",
	},
	"pip-compile": {files{"requirements.txt": "a==1\n"}, files{"requirements.in": "a\nghost\n"}, "not-locked", "Adds `a`, `ghost`"},
	"setup.py":    {nil, files{"setup.py": "setup(install_requires=['a[x]>=1'], extras_require={'dev': ['b']}, cmdclass={'install': Hook})\n"}, "install-script", "Adds `a` 1, `b`"},
	"Go": {
		files{"go.mod": goModule + "require example.com/a v1.2.0\n", "go.sum": "example.com/a/v2 v2.0.0 h1:x\nexample.com/i v1.0.0/go.mod h1:x\n"},
		files{"go.mod": goModule + "require (\nexample.com/a/v2 v2.0.0\nexample.com/i v1.0.0 // indirect\nexample.com/ghost v0.1.0\nexample.com/own v0.0.0\n)\n" +
			"replace example.com/own => ./own\nreplace example.com/i => example.com/fork v1.0.0\n"},
		"not-locked source", "Adds `example.com/ghost` 0.1; Moves `example.com/a` from 1.2 to 2.0",
	},
	"Cargo workspace": {
		files{"Cargo.toml": "[workspace]\nmembers = [\"crates/*\"]\n[workspace.dependencies]\nser = {package = \"serde\", version = \"1\"}\n", "Cargo.lock": tomlLock},
		files{"crates/x/Cargo.toml": "[dependencies]\nser.workspace = true\nown = {path = \"../own\"}\n[target.'cfg(unix)'.dependencies]\nghost = \"0.3\"\n", "crates/x/build.rs": "fn main() {}\n"},
		"install-script not-locked", "Adds `ghost` 0.3, `ser`",
	},
	"Maven": {
		nil, files{"pom.xml": `<?xml version="1.0" encoding="ISO-8859-1"?><project><properties><v>2.1.0</v></properties>` +
			`<dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId><version>${v}</version></dependency></dependencies>` +
			`<repositories><repository><url>https://example.com</url></repository></repositories>` +
			`<distributionManagement><repository><url>https://example.org</url></repository></distributionManagement></project>`},
		"registry", "Adds `g:a` 2.1",
	},
	"Gradle": {
		files{"gradle.lockfile": "g:a:1.0=compileClasspath\n"},
		files{
			"build.gradle.kts": "repositories { maven { url = uri(\"https://example.com\") } }\npublishing { repositories { maven(\"https://example.org\") } }\n" +
				"dependencies {\n  implementation(\"g:a:1.0\")\n  testImplementation(\"g:ghost:2.0\")\n  // api(\"g:old:1\")\n}\n",
			"gradle/libs.versions.toml": "[versions]\nv = \"3.1\"\n[libraries]\nc = {module = \"g:c\", version.ref = \"v\"}\n",
		}, "not-locked registry", "Adds `g:a` 1.0, `g:c` 3.1, `g:ghost` 2.0",
	},
	"Bundler": {
		files{"Gemfile.lock": "GEM\n  specs:\n    rails (8.0.1)\n"},
		files{"Gemfile": "source 'https://rubygems.org'\ngem 'rails', '~> 8.0'\npath 'engines' do\n  gem 'own'\nend\ngroup :test do\n  gem 'ghost'\n  gem 'b',\n    github: 'o/b'\nend\n"},
		"not-locked source", "Adds `b`, `ghost`, `rails` 8.0",
	},
	"NuGet": {
		files{"a/packages.lock.json": `{"dependencies": {"net9.0": {"Serilog": {}}}}`},
		files{
			"a/a.csproj":   `<Project><ItemGroup><PackageReference Include="serilog" Version="4.2.0"/><PackageReference Include="Ghost"><Version>1.0</Version></PackageReference></ItemGroup></Project>`,
			"NuGet.Config": `<configuration><packageSources><add key="x" value="https://example.com"/></packageSources></configuration>`,
		}, "not-locked registry", "Adds `Ghost` 1.0, `serilog` 4.2",
	},
	"Composer": {
		files{"composer.lock": `{"packages": [{"name": "v/a"}]}`},
		files{"composer.json": `{"require": {"php": "^8", "v/a": "^1", "v/ghost": "^2"}, "repositories": [{"type": "vcs", "url": "https://example.com/a"}], "scripts": {"post-install-cmd": ["x"]}}`},
		"install-script not-locked registry", "Adds `v/a` 1, `v/ghost` 2",
	},
}

func convertToCRLFWithBOM(original files) files {
	converted := files{}
	for name, source := range original {
		converted[name] = source
		if source != testutil.Deleted {
			converted[name] = "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")
		}
	}
	return converted
}

func TestReportsDependencyChanges(t *testing.T) {
	for name, test := range testCases {
		for encoding, convert := range map[string]func(files) files{"LF": maps.Clone[files], "CRLF and BOM": convertToCRLFWithBOM} {
			t.Run(name+"/"+encoding, func(t *testing.T) {
				t.Parallel()
				result := checktest.Run(t, dependencies.Check, changetest.FromFiles(t, convert(test.before), convert(test.after)))
				var rules, summaries []string
				for _, finding := range result.Findings {
					rules = append(rules, strings.TrimPrefix(finding.Rule, "dependency/"))
				}
				for _, summary := range result.Summaries {
					summaries = append(summaries, summary.Text)
				}
				slices.Sort(rules)
				if strings.Join(rules, " ") != test.rules || strings.Join(summaries, "; ") != test.summary || len(result.Gaps) > 0 {
					t.Errorf("got %+v, expected rules %q and summary %q", result, test.rules, test.summary)
				}
			})
		}
	}
}

func TestBrokenManifestIsGap(t *testing.T) {
	t.Parallel()
	result := checktest.Run(t, dependencies.Check, changetest.FromFiles(t, files{"pom.xml": "<project/>"}, files{"pom.xml": "<project>"}))
	if len(result.Gaps) != 1 {
		t.Errorf("got gaps %v, expected one", result.Gaps)
	}
}

func FuzzManifests(f *testing.F) {
	var names []string
	for _, test := range testCases {
		for name, source := range test.after {
			names = append(names, name)
			f.Add(source)
		}
	}
	slices.Sort(names)
	names = slices.Compact(append(names, "setup.cfg", "Pipfile", "go.work"))
	f.Fuzz(func(t *testing.T, source string) {
		var c change.Change
		for _, name := range names {
			c.Files = append(c.Files, checktest.NewAddedFile(name, source))
		}
		for _, finding := range checktest.Run(t, dependencies.Check, &c).Findings {
			if finding.Line > strings.Count(source, "\n")+1 {
				t.Errorf("line is past the end of the file: %+v", finding)
			}
		}
	})
}
