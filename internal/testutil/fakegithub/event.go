package fakegithub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// jsonObject is a JSON object.
type jsonObject = map[string]any

// Event is a webhook or workflow trigger event.
type Event struct {
	// Name is the event type, such as "pull_request", and Action its activity type, such as "opened".
	Name, Action string
	// Sender is the actor's login. Events sent by GitHub Actions trigger no workflow.
	Sender string
	// Delivery is the event's unique id.
	Delivery string
	Repo     *Repo
	// Number is that of the issue or pull request, if the event is about one.
	Number int

	overrides jsonObject
}

// Events returns all emitted events, oldest first.
func (s *Server) Events() []Event {
	defer s.lock()()
	return slices.Clone(s.events)
}

// LastEvent returns the latest event.
func (s *Server) LastEvent() Event {
	defer s.lock()()
	return s.events[len(s.events)-1]
}

// DispatchWorkflow emits a workflow_dispatch event.
func (r *Repo) DispatchWorkflow(actor string, inputs map[string]string) Event {
	defer r.server.lock()()
	return r.emitEvent(Event{Name: "workflow_dispatch", Sender: actor}, jsonObject{"ref": "refs/heads/" + defaultBranch, "inputs": inputs})
}

// NewScheduleEvent returns a schedule event, which is not delivered as a webhook.
func (r *Repo) NewScheduleEvent() Event {
	return Event{Name: "schedule", Repo: r, overrides: jsonObject{"schedule": "0 * * * *"}}
}

func (r *Repo) emitEvent(e Event, overrides jsonObject) Event {
	s := r.server
	overrides["repository"] = r.renderREST()
	overrides["sender"] = s.renderUser(e.Sender)
	overrides["installation"] = nil
	if appInstallation := s.app.findInstallation(r.Owner); appInstallation != nil {
		overrides["installation"] = jsonObject{"id": appInstallation.id}
	}
	if e.Action != "" {
		overrides["action"] = e.Action
	}
	e.Repo = r
	e.overrides = overrides
	e.Delivery = fmt.Sprintf("00000000-0000-4000-8000-%012d", s.nextID())
	s.events = append(s.events, e)
	return e
}

// Payload returns GitHub's example payload for the event type, overlaid with the fake's
// state at the time of the event.
func (e Event) Payload() []byte {
	s := e.Repo.server
	overrides, err := json.Marshal(e.overrides)
	s.reportError(err)
	if e.Name == "schedule" {
		return overrides
	}
	example, err := os.ReadFile(getExamplePath(s.specDirectory, e.Name, e.Action))
	if err != nil { // some actions have no example of their own
		example, err = os.ReadFile(getExamplePath(s.specDirectory, e.Name, ""))
	}
	s.reportError(err)
	// Every URL in a payload must point to the fake.
	example = []byte(strings.NewReplacer("https://api.github.com", s.APIURL, "https://github.com", s.URL).Replace(string(example)))
	payload, err := json.Marshal(mergePayload(s.parseJSONObject(example), s.parseJSONObject(overrides)))
	s.reportError(err)
	return payload
}

func (s *Server) parseJSONObject(data []byte) (object jsonObject) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	s.reportError(decoder.Decode(&object))
	return object
}

// statefulFields are the fields whose example value is removed unless the event sets one.
var statefulFields = []string{"labels", "pull_requests", "pull_request", "inputs", "changes", "installation", "closed_at", "merged_at", "merge_commit_sha", "conclusion"}

func mergePayload(example, overrides jsonObject) jsonObject {
	for _, key := range statefulFields {
		if _, isList := example[key].([]any); isList {
			example[key] = []any{}
		} else if key == "inputs" || overrides[key] == nil {
			delete(example, key)
		}
	}
	for key, value := range overrides {
		exampleObject, _ := example[key].(jsonObject)
		if overrideObject, _ := value.(jsonObject); exampleObject != nil && overrideObject != nil {
			value = mergePayload(exampleObject, overrideObject)
		}
		if value != nil {
			example[key] = value
		}
	}
	return example
}

func getExamplePath(dir, name, action string) string {
	return filepath.Join(dir, "event-"+name+"-"+action+".json")
}

// storeExamples writes the first example of each event type, and of each of its actions, to dir.
func storeExamples(dir string, data []byte) error {
	var events []struct {
		Name     string
		Examples []jsonObject
	}
	if err := json.Unmarshal(data, &events); err != nil {
		return err
	}
	for _, event := range events {
		for _, example := range slices.Backward(event.Examples) {
			action, _ := example["action"].(string)
			for _, action := range []string{action, ""} {
				if err := storeJSON(getExamplePath(dir, event.Name, action), example); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
