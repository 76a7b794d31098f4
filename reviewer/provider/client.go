package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/org/loopward/internal/text"
)

const (
	// A call may take minCallTimeout, or longer if its reply may. Both figures
	// are those of Anthropic's SDK.
	minCallTimeout  = 10 * time.Minute
	timeoutPerToken = time.Hour / 128_000
	// maxResponseBytes is far more than any reply within its token limit needs.
	maxResponseBytes = 4 << 20
	maxErrorBytes    = 400
	// minSecretBytes excludes placeholder keys such as "x", which occur in any text.
	minSecretBytes = 8
)

// dialect is one wire format.
type dialect interface {
	// buildPath extends the base URL's path to the endpoint's.
	buildPath(basePath, model string) string
	setHeaders(header http.Header, credential credential)
	encodeRequest(model string, request Request) ([]byte, error)
	decodeReply(body []byte, request Request) (Reply, error)
}

type credential struct {
	secret string
	// isAccessToken is true for a federated token, and false for an API key.
	isAccessToken bool
}

func setBearer(header http.Header, credential credential) {
	if credential.secret != "" {
		header.Set("Authorization", "Bearer "+credential.secret)
	}
}

// client is a Model behind an HTTP endpoint.
type client struct {
	service
	model, key   string
	endpoint     *url.URL
	extraHeaders http.Header
	// tokens is nil unless the client signs in by federation.
	tokens *tokenSource
}

func (c *client) Name() string { return c.name + ":" + c.model }

func (c *client) Complete(ctx context.Context, request Request) (Reply, error) {
	var reply Reply
	credential, err := c.getCredential(ctx)
	if err == nil {
		reply, err = c.postRequest(ctx, request, credential)
	}
	reply.Text = hideSecrets(reply.Text, credential.secret)
	if err == nil && strings.TrimSpace(reply.Text) == "" && len(reply.ToolCalls) == 0 {
		err = &Error{Kind: Malformed, Message: "the reply is empty"}
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		message := hideSecrets(failure.Message, credential.secret)
		for _, values := range c.extraHeaders {
			// The last word is the token of a value such as "Bearer TOKEN".
			message = hideSecrets(message, strings.Fields(strings.Join(values, " "))...)
		}
		failure.Message = text.Truncate(strings.Join(strings.Fields(message), " "), maxErrorBytes)
	}
	return reply, err
}

func (c *client) getCredential(ctx context.Context) (credential, error) {
	switch {
	case c.tokens != nil:
		token, err := c.tokens.getToken(ctx)
		return credential{secret: token, isAccessToken: true}, err
	case c.key == "" && c.keyVariable != "":
		return credential{}, &Error{Kind: NoKey, Message: fmt.Sprintf("%s has no key: set %s", c.Name(), c.keyVariable)}
	}
	return credential{secret: c.key}, nil
}

// hideSecrets removes secrets from what a server sent back.
func hideSecrets(message string, secrets ...string) string {
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			message = strings.ReplaceAll(message, secret, "[key]")
		}
	}
	return message
}

func (c *client) postRequest(ctx context.Context, request Request, credential credential) (Reply, error) {
	payload, err := c.dialect.encodeRequest(c.model, request)
	if err != nil {
		return Reply{}, &Error{Kind: Rejected, Message: "encoding the request: " + err.Error()}
	}
	ctx, cancel := context.WithTimeout(ctx, max(minCallTimeout, time.Duration(request.MaxTokens)*timeoutPerToken))
	defer cancel()
	var wasSent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { wasSent.Store(true) }})
	httpRequest, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), bytes.NewReader(payload))
	if err != nil {
		return Reply{}, &Error{Kind: Unavailable, Message: describeNetworkError(c.endpoint, err)}
	}
	c.dialect.setHeaders(httpRequest.Header, credential)
	maps.Copy(httpRequest.Header, c.extraHeaders)
	response, err := send(httpRequest)
	switch {
	case err != nil && wasSent.Load():
		return Reply{}, &Error{Kind: Lost, Message: describeNetworkError(c.endpoint, err)}
	case err != nil:
		return Reply{}, &Error{Kind: Unavailable, Message: describeNetworkError(c.endpoint, err)}
	case len(response.body) > maxResponseBytes:
		return Reply{}, &Error{Kind: CutOff, Message: "the reply is larger than 4 MiB"}
	}
	if err := c.findError(response); err != nil {
		return Reply{}, err
	}
	return c.dialect.decodeReply(response.body, request)
}

// Go would forward x-api-key to wherever a redirect points, so none is followed.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

type httpResponse struct {
	status int
	header http.Header
	// body has at most one byte more than maxResponseBytes.
	body []byte
}

func send(request *http.Request) (httpResponse, error) {
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", cmp.Or(request.Header.Get("User-Agent"), "loopward"))
	response, err := httpClient.Do(request)
	if err != nil {
		return httpResponse{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	return httpResponse{response.StatusCode, response.Header, body}, err
}

// describeNetworkError names only the host, because the full address may contain a token.
func describeNetworkError(address *url.URL, err error) string {
	if urlError, ok := errors.AsType[*url.Error](err); ok {
		err = urlError.Err
	}
	return fmt.Sprintf("no answer from %s: %v", address.Host, err)
}

// findError returns the error in a response's status or, under HTTP 200, in its body.
func (c *client) findError(response httpResponse) error {
	var envelope struct {
		Error *apiError `json:"error"`
	}
	err := json.Unmarshal(response.body, &envelope)
	if response.status == http.StatusOK && err == nil && envelope.Error == nil {
		return nil
	}
	reported := cmp.Or(envelope.Error, &apiError{Message: string(response.body)})
	failure := reported.classifyError(response.status, response.header)
	if response.status == http.StatusOK && envelope.Error == nil {
		failure.Overloaded = false // a page that is not JSON, such as a proxy's
	}
	advice := ""
	switch response.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		advice = " (check " + cmp.Or(c.keyVariable, "the key") + ")"
		if c.tokens != nil {
			advice = " (check the permissions of the federated service account)"
		}
	case http.StatusNotFound:
		advice = " (check the model's name and the base URL)"
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		advice = " (redirects are not followed: give the final address as the base URL)"
	}
	failure.Message = fmt.Sprintf("%s answered HTTP %d%s: %s", c.Name(), response.status, advice, cmp.Or(reported.Message, reported.Type, "no reason given"))
	return failure
}

// newFormatError is for a body that is JSON but not the provider's kind of reply.
func newFormatError(expected string) error {
	return &Error{Kind: Unavailable, Message: "the server's answer is not " + expected + ": check the provider and the base URL"}
}
