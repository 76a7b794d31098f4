package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
	"github.com/org/loopward/reviewer/provider"
)

// inputs are the inputs declared in action.yml.
type inputs struct {
	token, privateKey string
	appID             int64
	models            pipeline.Models
	reports           []string
	shadow            bool
}

func readInputs() (inputs, error) {
	in := inputs{
		token: cmp.Or(getInput("github-token"), os.Getenv("GITHUB_TOKEN")), privateKey: getInput("private-key"),
		models:  pipeline.Models{Name: getInput("model"), Options: provider.Options{Key: getInput("api-key"), BaseURL: getInput("base-url")}},
		reports: splitPatterns(getInput("reports")),
	}
	switch shadow := strings.ToLower(getInput("shadow")); shadow {
	case "", "false", "true":
		in.shadow = shadow == "true"
	default:
		return in, fmt.Errorf("invalid input shadow %q: expected true or false", shadow)
	}
	if id := getInput("app-id"); id != "" {
		in.appID, _ = strconv.ParseInt(id, 10, 64)
		if in.appID <= 0 {
			return in, errors.New(`input app-id must be a positive integer: use the "App ID" on the App's settings page, not its client id`)
		}
	}
	switch {
	case in.appID != 0 && in.privateKey == "":
		return in, errors.New("app-id is set and private-key is empty: check the secret's name, and that secrets are available for this event")
	case in.appID == 0 && in.privateKey != "":
		return in, errors.New("private-key is set and app-id is empty: set both or neither")
	case in.appID == 0 && in.token == "":
		return in, errors.New("input github-token is empty: omit it to use the workflow's token")
	}
	return in, nil
}

// splitPatterns splits list at newlines and commas. A line that contains braces is a single
// glob, and is not split at commas.
func splitPatterns(list string) (globs []string) {
	for line := range strings.Lines(list) {
		parts := strings.Split(line, ",")
		if strings.Contains(line, "{") {
			parts = []string{line}
		}
		for _, part := range parts {
			part = strings.TrimSpace(part)
			if part != "" {
				globs = append(globs, part)
			}
		}
	}
	return globs
}

// validateModel returns an error if the model inputs are invalid under policy p. An unused
// API key is an error, because the user expects a model review.
func (in inputs) validateModel(p policy.Policy) error {
	if in.models.Name == "" && p.Model == "" && in.models.Options.Key != "" {
		return errors.New("api-key is set and no model is configured: set the input model, or model in " + policy.Path + ", to PROVIDER:NAME")
	}
	return in.models.Validate()
}

func (in inputs) newClient(ctx context.Context, repo github.Repo) (*github.Client, error) {
	options := github.Options{APIURL: os.Getenv("GITHUB_API_URL"), ServerURL: os.Getenv("GITHUB_SERVER_URL"), Token: github.NewStaticTokenSource(in.token)}
	if in.appID != 0 {
		var err error
		options.Token, err = github.NewAppTokenSource(ctx, options.APIURL, in.appID, []byte(in.privateKey), repo)
		if err != nil {
			return nil, err
		}
	}
	return github.New(options)
}
