package setup

import (
	"errors"
	"fmt"
	"os"

	"github.com/org/loopward/internal/github"
)

const (
	envFile = "loopward.env"
	keyFile = "loopward.pem"
)

// credentialFiles are the env file and the key file. They are opened before the App is
// created, because GitHub returns its secrets only once.
type credentialFiles struct {
	env, key *os.File
	isSaved  bool
}

func createCredentialFiles() (*credentialFiles, error) {
	create := func(name string) (*os.File, error) {
		return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	var c credentialFiles
	var err error
	c.env, err = create(envFile)
	if err == nil {
		c.key, err = create(keyFile)
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("%w; run this command in a writable directory that contains neither %s nor %s", err, envFile, keyFile)
	}
	return &c, nil
}

func (c *credentialFiles) writeCredentials(app github.AppCredentials, options Options) error {
	c.isSaved = true
	_, keyErr := c.key.WriteString(app.PrivateKey)
	_, envErr := fmt.Fprintf(c.env, `LOOPWARD_APP_ID=%d
LOOPWARD_PRIVATE_KEY_FILE=%s
LOOPWARD_WEBHOOK_SECRET=%s
LOOPWARD_CLIENT_ID=%s
LOOPWARD_CLIENT_SECRET=%s
LOOPWARD_URL=%s
GITHUB_API_URL=%s
GITHUB_SERVER_URL=%s
`, app.ID, keyFile, app.WebhookSecret, app.ClientID, app.ClientSecret, options.Server, options.API, options.Web)
	return errors.Join(keyErr, envErr, c.key.Sync(), c.env.Sync())
}

// close closes the files, and removes them if save was not called.
func (c *credentialFiles) close() {
	for _, file := range []*os.File{c.env, c.key} {
		if file != nil {
			file.Close()
			if !c.isSaved {
				os.Remove(file.Name())
			}
		}
	}
}
