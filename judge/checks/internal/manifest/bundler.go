package manifest

import "strings"

var (
	gemPattern          = CompileLazily(`^(?:gem|\w+\.add_(development_|runtime_)?dependency)[\s(]+["']([\w.-]+)["'](?:\s*,\s*\[?["']([^"']*)["'])?`)
	gemOptionPattern    = CompileLazily(`\b(git|github|gitlab|bitbucket|gist|path|source)(?::|\s*=>)\s*["']([^"']+)["']`)
	gemBlockPattern     = CompileLazily(`^(git|github|path|source)[\s(]+["']([^"']+)["']`)
	gemBlockOpenPattern = CompileLazily(`^(?:if|unless|case|begin|def)\b|\bdo(?:\s*\|[^|]*\|)?$`)
	gemExtensionPattern = CompileLazily(`^\w+\.extensions\s*(?:=|<<|\+=)\s*(.+)`)
)

// parseGemfile reads the literal declarations of a Gemfile or a gemspec, which is never executed.
func parseGemfile(m *Manifest, source string) error {
	// Each open block has the properties that its gems inherit.
	blocks := []Dependency{{}}
	for line := range strings.Lines(strings.ReplaceAll(source, ",\n", ", ")) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), " # ")
		if strings.HasPrefix(line, "#") {
			continue
		}
		dependency := blocks[len(blocks)-1]
		if match := gemBlockPattern().FindStringSubmatch(line); match != nil {
			m.applyGemOption(&dependency, match[1], match[2])
		}
		if match := gemPattern().FindStringSubmatch(line); match != nil {
			dependency.Name = match[2]
			dependency.Version = match[3]
			dependency.IsUnlocked = dependency.IsUnlocked || strings.Contains(line, " if ") || strings.Contains(line, " unless ")
			for _, option := range gemOptionPattern().FindAllStringSubmatch(line, -1) {
				m.applyGemOption(&dependency, option[1], option[2])
			}
			m.Dependencies = append(m.Dependencies, dependency)
		} else if match := gemExtensionPattern().FindStringSubmatch(line); match != nil {
			m.Scripts = append(m.Scripts, Script{"extensions", match[1]})
		} else if gemBlockOpenPattern().MatchString(line) {
			// A gem under a condition is locked only where the condition is true.
			dependency.IsUnlocked = dependency.IsUnlocked || !strings.Contains(line, " do")
			blocks = append(blocks, dependency)
		} else if line == "end" && len(blocks) > 1 {
			blocks = blocks[:len(blocks)-1]
		}
	}
	return nil
}

func (m *Manifest) applyGemOption(dependency *Dependency, option, value string) {
	switch option {
	case "path":
		dependency.IsLocal = true
	case "source":
		m.addRegistry("", value)
	case "git":
		dependency.Source = value
	default:
		dependency.Source = option + ":" + value
	}
}
