package secrets

import (
	"encoding/base64"
	"strings"
)

func isSamplePath(path string) bool {
	const kind = `(?:tests?|testing|testdata|specs?|e2e|fixtures?|mocks?|snapshots?|examples?|samples?|docs?)`
	return compileCached(`(?i)(?:^|[/_.-])` + kind + `(?:[/_.-]|$)|(?:^|/)conftest\.py$|(?-i:Tests?\.\w+$)|\.(?:mdx?|rst|adoc|snap|golden)$`).MatchString(path)
}

func isPlaceholder(value string) bool {
	return compileCached(`(?i)example|sample|dummy|placeholder|change.?me|redacted|your|xxxx|123456|abcdef|` +
		`(?:^|[^a-z0-9])(?:fake|mock|test|my)(?:[^a-z0-9]|$)|^["']?(?:[A-Z]+_)+[A-Z]+["']?$`).MatchString(value)
}

// getFalsePositiveReason returns why match is probably not a real secret, or "".
func getFalsePositiveReason(match *ruleMatch, path string) string {
	switch {
	case isPEM(match.value) && findKeyBodyLines(match.value, isKeyMaterial) == nil:
		return "it has no key material between the header and the footer"
	case match.isBrowserKey:
		return "it is in a Firebase web configuration, whose key is public"
	case !match.rule.isLowConfidence():
	case isPlaceholder(match.value):
		return "it looks like a placeholder"
	case isSamplePath(path):
		return "it is in a test, an example or documentation"
	}
	return ""
}

// isFirebaseWebKey reports whether match, which was found in text, is the apiKey of a
// Firebase web application. The same format is a secret elsewhere.
func isFirebaseWebKey(match *ruleMatch, text string) bool {
	const maxDistance = 300
	nearby := text[max(0, match.matchSpan.start-maxDistance):min(len(text), match.matchSpan.end+maxDistance)]
	return strings.HasPrefix(match.value, "AIza") && strings.Contains(match.getLinePrefix(), "apiKey") && strings.Contains(nearby, "authDomain")
}

// isPublicData reports whether match, which was found in text, is a kind of value that
// is safe to publish.
func isPublicData(match *ruleMatch, text, path string) bool {
	r := match.rule
	if !r.isContextual && !r.isLowConfidence() {
		return isInsideBase64(text, match.valueSpan)
	}
	const maxNameLength = 120
	prefix := match.getLinePrefix()
	name := compileCached(`[\w./@-]*[^\w\n]*$`).FindString(prefix[max(0, len(prefix)-maxNameLength):])
	if isCiphertext(match, name) || isPublishableKey(match.value, name) {
		return true
	}
	return r.acceptsMatch == nil && (isChecksum(match.value, name, path) || isKeyBinding(match.value))
}

// isCiphertext recognises the output of Sealed Secrets, SOPS, Vault, AWS and Google KMS,
// Fernet, Jasypt, Spring, ejson and dotenvx, a password hash, and a name that declares encryption.
func isCiphertext(match *ruleMatch, name string) bool {
	const (
		valueRegex = `^(?:Ag[A-Za-z0-9+/]{300,}|AQ[IE]CAH[\w+/]{80,}|Ci[QU]A[\w+/]{60,}|gAAAAA[\w-]{60,})=*$|` +
			`^(?:ENC[\[(]|EJ\[|\{cipher\}|vault:v\d|encrypted:|\$ANSIBLE_VAULT|\$(?:2[abxy]|argon2\w*|scrypt|pbkdf2[\w-]*|apr1|[156y])\$|pbkdf2[_:])`
		nameRegex = `(?i)(?:^|[^n])(?:encrypted|ciphertext|sealed|hashed)|^secure\W|^(?:ENC|AES256_GCM)\W`
	)
	return compileCached(valueRegex).MatchString(match.value) || compileCached(nameRegex).MatchString(name)
}

// isChecksum reports whether value has the form of a digest, and belongs to a file, to a
// name for a digest or to a list of checksums.
func isChecksum(value, name, path string) bool {
	const (
		digestRegex = `^(?:[0-9a-fA-F]{16}|[0-9a-fA-F]{32}|[0-9a-fA-F]{40}|[0-9a-fA-F]{56}|[0-9a-fA-F]{64}|[0-9a-fA-F]{96}|[0-9a-fA-F]{128}|[\w+/-]{22}==|[\w+/-]{27}=|[\w+/-]{43}=|[\w+/-]{86}==)$`
		nameRegex   = `(?i)(?:sha-?\d*(?:sum)?|md5(?:sum)?|checksum|digest|hash|integrity|etag|fingerprint|thumbprint|commit|revision|^h1)(?:es|s)?\W*$|` +
			`\w/.*\.\w{1,5}\W*$|\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|php|c|h|cpp|css|html|json|ya?ml|toml|md|txt|svg|png|zip|gz|tgz|xz|jar|whl|exe|dll|so|wasm)\W*$`
		pathRegex = `(?i)(?:checksums?|hashes|digests|sha\d*sums?|md5sums?)[^/]*$|\.(?:sum|sha\d+|md5)$`
	)
	if compileCached(`^(?:sha(?:1|256|384|512)|md5|blake[23]b?)[-=]`).MatchString(value) {
		return true
	}
	return compileCached(digestRegex).MatchString(value) && (compileCached(nameRegex).MatchString(name) || compileCached(pathRegex).MatchString(path))
}

func isKeyBinding(value string) bool {
	return compileCached(`(?i)^(?:(?:ctrl|control|cmd|command|cmdorctrl|commandorcontrol|shift|alt|opt|option|meta|mod|super|win|primary)[+-])+\w{1,16}$`).MatchString(value)
}

// isPublishableKey reports whether value is meant for a browser, by its prefix, its name
// or, for a Supabase JWT, its role.
func isPublishableKey(value, name string) bool {
	const (
		valueRegex = `^(?:pk_(?:live|test|prod)_|pk\.eyJ|sb_publishable_|phc_|pub[0-9a-f]{32}$|6L[\w-]{6}AAAAA[\w-]{27}$|age1[a-z0-9]{58}$)`
		nameRegex  = `(?i)(?:publishable|site|pub(?:lic)?)[_.-]?(?:api[_.-]?)?(?:key|token)\W*$`
	)
	if segments := strings.Split(value, "."); len(segments) == 3 {
		if claims, err := base64.RawURLEncoding.DecodeString(segments[1]); err == nil && strings.Contains(string(claims), `"role":"anon"`) {
			return true
		}
	}
	if strings.HasPrefix(value, "6L") && strings.Contains(strings.ToLower(name), "secret") {
		return false // reCAPTCHA's secret has the format of its site key
	}
	return compileCached(valueRegex).MatchString(value) || compileCached(nameRegex).MatchString(name)
}

// isInsideBase64 reports whether the range value of text is a chance match in base64
// data. A secret that the data encodes is found in the decoded layer.
func isInsideBase64(text string, value span) bool {
	const minSurroundingLength, minWrappedLineLength = 24, 60
	for _, alphabet := range []struct {
		class          byteClass
		minSurrounding int
	}{{base64Char, minSurroundingLength}, {base64URLChar, minWrappedLineLength}} {
		if !allHaveClass(text[value.start:value.end], alphabet.class) {
			continue
		}
		nearby := span{max(0, value.start-maxLineContext), min(len(text), value.end+maxLineContext)}
		before := text[nearby.start:value.start]
		after := text[value.end:nearby.end]
		start := skipClassBackward(before, len(before), alphabet.class)
		end := skipClass(after, 0, alphabet.class)
		if surrounding := before[start:] + after[:end]; len(surrounding) >= alphabet.minSurrounding && hasBase64Case(surrounding) {
			return true
		}
		if alphabet.class != base64Char {
			continue
		}
		// Wrapped data continues on an adjacent line. In a list of keys, that line has the same prefix.
		previous := strings.TrimRight(before[:start], " \t\r\n")
		next := strings.TrimLeft(after[end:], " \t\r\n")
		isLineStart := strings.Contains(before[len(previous):start], "\n")
		isLineEnd := strings.Contains(after[end:len(after)-len(next)], "\n")
		continuesData := func(line string) bool {
			return len(line) >= minWrappedLineLength && hasBase64Case(line) && !strings.HasPrefix(text[value.start:], line[:3])
		}
		if (isLineStart && continuesData(previous[skipClassBackward(previous, len(previous), base64Char):])) ||
			(isLineEnd && (isLineStart || previous == "") && continuesData(next[:skipClass(next, 0, base64Char)])) {
			return true
		}
	}
	return false
}

// hasBase64Case reports whether s has as many upper-case letters as base64, in which
// they are about 40%, far more than in long identifiers and paths.
func hasBase64Case(s string) bool { return countClass(s, upperCase) > len(s)/6 }

// shouldMask reports whether an unreported match could still be a secret. Masking
// every match would hide ordinary identifiers from the model.
func shouldMask(match *ruleMatch) bool {
	if match.rule.isGeneric() {
		return looksRandom(match.value)
	}
	return hasDigit(match.value)
}
