package manifest

import (
	"cmp"
	"slices"
	"strings"
)

var (
	gradleCoordinatePattern = CompileLazily(`\b(\w*(?:mplementation|[aA]pi|Only|Processor|[cC]ompile|[rR]untime)|classpath|kapt|ksp)[\s(]+(?:(\w*[pP]latform)[\s(]+)?` +
		`(?:["']([\w.-]+):([\w.-]+)(?::([^"':@]+))?|group\s*[:=]\s*["']([^"']+)["'],\s*name\s*[:=]\s*["']([^"']+)["'](?:,\s*version\s*[:=]\s*["']([^"']+))?)`)
	gradlePluginPattern = CompileLazily(`\bid[\s(]+["']([\w.-]+)["'][\s)]+version[\s(]+["']([^"']+)`)
	// gradleTokenPattern matches a comment, a string, a block's start with its name, or a block's end.
	gradleTokenPattern = CompileLazily(`//.*|(?s:/\*.*?\*/)|"[^"\n]*"|'[^'\n]*'|\w*\s*\{|\}`)
)

// parseGradle reads the literal declarations of a build script, which is never executed.
func parseGradle(m *Manifest, source string) error {
	var blocks []string
	code := gradleTokenPattern().ReplaceAllStringFunc(source, func(token string) string {
		switch {
		case token[0] == '/':
			return ""
		case token[0] == '"' || token[0] == '\'':
			if strings.Contains(token, "://") && slices.Contains(blocks, "repositories") && !slices.Contains(blocks, "publishing") {
				m.addRegistry("", token[1:len(token)-1])
			}
		case token == "}":
			blocks = blocks[:max(0, len(blocks)-1)]
		default:
			blocks = append(blocks, strings.Trim(token, " \t\n{"))
		}
		return token
	})
	for _, match := range gradleCoordinatePattern().FindAllStringSubmatch(code, -1) {
		m.Dependencies = append(m.Dependencies, Dependency{
			Name: match[3] + match[6] + ":" + match[4] + match[7], Version: match[5] + match[8],
			IsUnlocked: match[1] == "classpath",
		})
	}
	for _, match := range gradlePluginPattern().FindAllStringSubmatch(code, -1) {
		m.Dependencies = append(m.Dependencies, Dependency{Name: match[1], Version: match[2], IsUnlocked: true})
	}
	return nil
}

func parseGradleCatalog(m *Manifest, source string) error {
	root, err := parseTOML(source)
	versions := root.get("versions")
	for _, library := range root.get("libraries").iterateMembers() {
		coordinate := cmp.Or(library.Str, library.get("module").Str, library.get("group").Str+":"+library.get("name").Str)
		group, rest, _ := strings.Cut(coordinate, ":")
		artifact, version, _ := strings.Cut(rest, ":")
		version = cmp.Or(version, library.get("version").Str, versions.get(library.get("version", "ref").Str).Str)
		m.Dependencies = append(m.Dependencies, Dependency{Name: group + ":" + artifact, Version: version, IsUnlocked: true})
	}
	return err
}
