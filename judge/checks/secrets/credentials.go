package secrets

import (
	"slices"
	"strings"
)

// listCredentialRules returns the rules for credentials that have no issuer's format,
// and that their position identifies.
func listCredentialRules() []*ruleEntry {
	const (
		quotes       = `'"\x60`
		passwordName = `(?:password|pwd|accountkey|sharedaccesskey)=`
	)
	rules := []*rule{
		{
			ID: connectionURLID, Keywords: []string{"://"}, acceptsMatch: isURLPassword,
			Regex: newPattern(`://[^\s:/<>` + quotes + `]{0,128}:([^\s/<>\\` + quotes + `]{3,256})@[\w\[$%{(]`),
		},
		{
			ID: connectionURLID, Keywords: []string{"@tcp("}, acceptsMatch: isURLPassword,
			Regex: newPattern(`\w:([^\s:/<>\\` + quotes + `]{3,256})@tcp\(`),
		},
		{
			ID: connectionURLID, Keywords: []string{"jdbc:oracle:"}, acceptsMatch: isURLPassword,
			Regex: newPattern(`jdbc:oracle:\w+:\w+/([^\s@` + quotes + `]{3,256})@`),
		},
		{
			ID: connectionStringID, Keywords: []string{"password=", "pwd=", "accountkey=", "sharedaccesskey="}, acceptsMatch: isConnectionStringPassword,
			// The alternatives are for ADO.NET and ODBC, for a URL's query, for libpq and for Redis.
			Regex: newPattern(`(?i)[;` + quotes + `] ?` + passwordName + `(?:'([^\s']{4,256})'|([^\s;<\\` + quotes + `]{4,256}))` +
				`|[?&](?:amp;)?` + passwordName + `([^\s&<\\` + quotes + `]{4,256})` +
				`|\w password=(?:'([^\s']{4,256})'|([^\s<\\` + quotes + `]{4,256}))` +
				`|\d,password=([^\s,<\\` + quotes + `]{4,256})`),
		},
		{
			ID: bearerTokenID, Keywords: []string{"bearer ", "authorization"}, acceptsMatch: func(match *ruleMatch) bool { return isGenerated(match.value) },
			Regex: newPattern(`(?i)\bbearer +([\w~+/-][\w.~+/|-]{14,}[\w~+/-]=*)` +
				`|authorization[\\` + quotes + `\]]{0,3} ?[:=,] ?[\\` + quotes + `]{0,2}(?:basic|token|api-?key) +([\w+/-]{16,}=*)`),
		},
		{
			ID: passwordID, Keywords: []string{"passw"}, acceptsMatch: isPasswordWithSymbols,
			Regex: newPattern(`(?i:passw(?:or)?d)\\?["']? ?(?:=>|:=|[:=]) ?\\?["']([^\s"'\\]{12,128})\\?["']|PASSWORD=([^\s"'\\]{12,128})(?:\s|$)`),
		},
	}
	entries := make([]*ruleEntry, len(rules))
	for i, r := range rules {
		entries[i] = newRuleEntry(r)
	}
	return entries
}

// isReference reports whether value is a variable, a format verb or a redaction, and
// so not a literal password.
func isReference(value string) bool {
	const regex = `\$\{|\$\(|#\{|\{\{|%[({]|^\$(?:env:)?[A-Za-z_][\w.]*$|^\$\d$|^%\w+%$|^%[\d$]*[sdvq@]\W*$|^@\w+@$|^__\w+__$|^\{[\w.\[\]()]*\}?\W*$|` +
		`^[<\[(].*[>\])]$|^[*.xX•#?_-]+$|\.\.\.|…|\*\*\*|REDACTED`
	// A random password can start with "$" or contain "%(", but a variable's name is not random.
	return compileCached(regex).MatchString(value) && (!looksRandom(value) || strings.Contains(value, "${") || strings.Contains(value, "{{"))
}

// isDefaultPassword reports whether value, which is not generated, is a placeholder or
// a product's default.
func isDefaultPassword(value string) bool {
	const regex = `(?i)pass|pwd|p[a@]ssw|secret|token|key|cred|auth|test|demo|^(?:pw|foo|bar|baz|qux|admin|root|guest|user|postgres|mysql|redis|dev|tiger|hunter|abc|xyz)?\d*!?$`
	return compileCached(regex).MatchString(value) || isPlaceholder(value)
}

// isLocalHost reports whether host is unreachable from another network: a loopback
// address, a container's name or a name that is reserved for examples.
func isLocalHost(host string) bool {
	const regex = `(?i)^(?:[^.]*|127\..*|0\.0\.0\.0|host\.docker\.internal|(?:.*\.)?(?:example(?:\.\w+)?|localhost|test|invalid))$`
	return compileCached(regex).MatchString(host)
}

// isRealPassword reports whether a password for host needs protection. A generated one
// always does, and a chosen one only for a remote host.
func isRealPassword(password, host string) bool {
	if isReference(password) {
		return false
	}
	if looksRandom(password) && isGenerated(password) {
		return true
	}
	return !isDefaultPassword(password) && (isGenerated(password) || !isLocalHost(host))
}

func isURLPassword(match *ruleMatch) bool {
	// In "http://host:8080?to=a@b" the colon precedes a port.
	if compileCached(`^\d{2,5}[?#,;|)\]]`).MatchString(match.value) || strings.HasSuffix(match.getLinePrefix(), "//"+match.value+":") {
		return false
	}
	host := compileCached(`^@(?:tcp\(|//)?([\w.-]*)`).FindStringSubmatch(match.getLineSuffix())
	return host != nil && isRealPassword(match.value, host[1])
}

func isConnectionStringPassword(match *ruleMatch) bool {
	const hostRegex = `(?i)\b(?:server|host|data source|address|endpoint|accountname|dsn)=(?:tcp:|\w+://)?([\w.-]*)|\w://([\w.-]+)|([\w.-]+):\d+,`
	hosts := compileCached(hostRegex).FindStringSubmatch(match.line)
	if hosts == nil {
		// The string may continue from another line, or name only a user.
		return compileCached(`(?i)\b(?:database|dbname|user(?: id)?|uid)=`).MatchString(match.line) && isRealPassword(match.value, "")
	}
	return isRealPassword(match.value, slices.Max(hosts[1:]))
}

// isPasswordWithSymbols accepts the generated passwords whose characters generic-api-key excludes.
func isPasswordWithSymbols(match *ruleMatch) bool {
	return !allHaveClass(match.value, valueChar) && allHaveClass(match.value, printable) && hasDigit(match.value) &&
		isGenerated(match.value) && !isReference(match.value) && !strings.HasPrefix(match.value, "^")
}
