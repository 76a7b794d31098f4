package server

import (
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/golang-jwt/jwt/v4"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/text"
)

// settings is the operator's configuration. A repository's policy cannot override it.
type settings struct {
	appID                  int64
	privateKey             *rsa.PrivateKey
	webhookSecret          []byte
	clientID, clientSecret string
	apiURL, webURL         *url.URL
	// publicURL is nil if it must be derived from the App's webhook URL.
	publicURL *url.URL

	allowedOwners []string
	models        allowedModels
	dailyTokenCap int64

	dataDir, databaseURL string
	auditRetention       time.Duration
	maxGitCacheBytes     int64
	workerCount          int
}

// environmentParser parses environment variables and accumulates validation errors.
type environmentParser struct{ errorMessages []string }

func readSettings() (settings, error) {
	var env environmentParser
	s := settings{
		webhookSecret:    []byte(env.requireVariable("LOOPWARD_WEBHOOK_SECRET", "the App's webhook secret")),
		appID:            env.parsePositiveInt("LOOPWARD_APP_ID", 0, 1<<53),
		privateKey:       env.loadPrivateKey("LOOPWARD_PRIVATE_KEY_FILE"),
		clientID:         readVariable("LOOPWARD_CLIENT_ID"),
		clientSecret:     readVariable("LOOPWARD_CLIENT_SECRET"),
		allowedOwners:    readListVariable("LOOPWARD_ALLOWED_OWNERS"),
		dailyTokenCap:    env.parsePositiveInt("LOOPWARD_DAILY_TOKENS", 20_000_000, 1<<53),
		databaseURL:      readVariable("LOOPWARD_DATABASE_URL"),
		auditRetention:   time.Duration(env.parsePositiveInt("LOOPWARD_RETENTION_DAYS", 90, 36_500)) * 24 * time.Hour,
		maxGitCacheBytes: env.parsePositiveInt("LOOPWARD_GIT_CACHE_MB", 10_000, 1<<40) * 1e6,
		workerCount:      int(env.parsePositiveInt("LOOPWARD_WORKERS", 16, 1000)),
	}
	if (s.clientID == "") != (s.clientSecret == "") {
		env.recordError(errors.New("set both LOOPWARD_CLIENT_ID and LOOPWARD_CLIENT_SECRET, or neither"))
	}
	var err error
	s.apiURL, s.webURL, err = ReadGitHubURLs()
	env.recordError(err)
	s.models, err = newAllowedModels(readVariable("LOOPWARD_MODEL"), readListVariable("LOOPWARD_ALLOWED_MODELS"), readVariable("LOOPWARD_BASE_URL"))
	env.recordError(err)
	s.dataDir, err = filepath.Abs(cmp.Or(readVariable("LOOPWARD_DATA_DIR"), "loopward-data"))
	env.recordError(err)
	if rawURL := readVariable("LOOPWARD_URL"); rawURL != "" {
		s.publicURL, err = ParseBaseURL("LOOPWARD_URL", rawURL)
		env.recordError(err)
	}
	if len(env.errorMessages) > 0 {
		return s, errors.New(strings.Join(env.errorMessages, "; "))
	}
	return s, nil
}

// readVariable trims whitespace, including the carriage return from a CRLF environment file.
func readVariable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func readListVariable(name string) []string {
	return strings.FieldsFunc(readVariable(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (e *environmentParser) recordError(err error) {
	if err != nil {
		e.errorMessages = append(e.errorMessages, err.Error())
	}
}

func (e *environmentParser) requireVariable(name, description string) string {
	if readVariable(name) == "" {
		e.recordError(fmt.Errorf("set %s to %s", name, description))
	}
	return readVariable(name)
}

// parsePositiveInt parses the variable name as an integer from 1 to limit. The variable is
// required if fallback is 0.
func (e *environmentParser) parsePositiveInt(name string, fallback, limit int64) int64 {
	if readVariable(name) == "" {
		if fallback == 0 {
			e.requireVariable(name, "the App ID from the App's settings page")
		}
		return fallback
	}
	parsed, err := strconv.ParseInt(readVariable(name), 10, 64)
	if err != nil || parsed < 1 {
		e.recordError(fmt.Errorf("invalid %s %q: must be a positive decimal integer", name, readVariable(name)))
	} else if parsed > limit {
		e.recordError(fmt.Errorf("invalid %s %d: the maximum is %d", name, parsed, limit))
	}
	return parsed
}

func (e *environmentParser) loadPrivateKey(name string) *rsa.PrivateKey {
	path := e.requireVariable(name, "the path of the App's .pem file")
	if path == "" {
		return nil
	}
	pemBytes, err := os.ReadFile(path)
	if err != nil {
		// The message omits path, because the variable may contain the private key itself.
		e.recordError(fmt.Errorf("%s must be the path of the App's .pem file: %w", name, errors.Unwrap(err)))
		return nil
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM(text.Decode(pemBytes))
	if err != nil {
		e.recordError(fmt.Errorf("%s: %s contains no PEM-encoded RSA private key: generate one on the App's settings page", name, path))
	}
	return key
}

// ReadGitHubURLs returns the base URLs of GitHub's API and web pages, from GITHUB_API_URL
// and GITHUB_SERVER_URL.
func ReadGitHubURLs() (apiURL, webURL *url.URL, err error) {
	client, err := github.New(github.Options{APIURL: readVariable("GITHUB_API_URL"), ServerURL: readVariable("GITHUB_SERVER_URL")})
	if err != nil {
		return nil, nil, err
	}
	apiURL, err = ParseBaseURL("GITHUB_API_URL", client.APIURL())
	if err != nil {
		return nil, nil, err
	}
	webURL, err = ParseBaseURL("GITHUB_SERVER_URL", client.ServerURL())
	return apiURL, webURL, err
}

// ParseBaseURL parses raw as an HTTP or HTTPS base URL and removes trailing slashes. name
// identifies the setting in the error message.
func ParseBaseURL(name, raw string) (*url.URL, error) {
	parsedURL, err := url.Parse(strings.TrimRight(raw, "/"))
	if err != nil || parsedURL.Host == "" || (parsedURL.Scheme != "http" && parsedURL.Scheme != "https") || parsedURL.User != nil || parsedURL.RawQuery != "" {
		return nil, fmt.Errorf("%s must be a URL such as https://HOST, with no credentials or query string", name)
	}
	return parsedURL, nil
}
