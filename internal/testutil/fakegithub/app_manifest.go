package fakegithub

import (
	"crypto/rand"
	"encoding/json"
	"net/url"

	"github.com/google/go-github/v93/github"
)

func init() {
	webRoutes = append(webRoutes, route{"POST /organizations/{org}/settings/apps/new", "", registerApp})
	routes = append(routes, route{"POST /app-manifests/{code}/conversions", "", convertManifest})
}

// registerApp applies the manifest's permissions to the existing App instead of creating
// one. Server.GetOrCreateApp must have been called.
func registerApp(c *requestContext) response {
	form, err := url.ParseQuery(string(c.body))
	c.reportError(err)
	var manifest struct {
		URL         string
		Redirect    string `json:"redirect_url"`
		Permissions Scopes `json:"default_permissions"`
	}
	if json.Unmarshal([]byte(form.Get("manifest")), &manifest) != nil || manifest.URL == "" || c.app.findInstallation(c.params["org"]) == nil {
		return newValidationResponse("invalid GitHub App configuration")
	}
	c.app.findInstallation(c.params["org"]).scopes = manifest.Permissions
	code := rand.Text()
	c.tokens["manifest "+code] = anonymous
	return c.redirectWithCode(manifest.Redirect, code)
}

func convertManifest(c *requestContext) response {
	key := "manifest " + c.params["code"]
	if c.tokens[key] == nil {
		return newNotFoundResponse()
	}
	delete(c.tokens, key)
	return newCreatedResponse(github.AppConfig{
		ID: &c.app.ID, Slug: &c.app.Slug, HTMLURL: new(c.URL + "/apps/" + c.app.Slug), PEM: new(string(c.app.Key)),
		ClientID: new(ClientID), ClientSecret: new(ClientSecret), WebhookSecret: new(WebhookSecret),
	})
}
