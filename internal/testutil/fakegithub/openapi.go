package fakegithub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// storeOperations writes each operation's request schema to a separate file, because the
// complete OpenAPI description takes seconds to load.
func storeOperations(dir string, data []byte) error {
	var description struct {
		Paths      map[string]map[string]struct{ Parameters, RequestBody any }
		Components map[string]map[string]any
	}
	if err := json.Unmarshal(data, &description); err != nil {
		return err
	}
	var inlineRefs func(value any, depth int) any
	inlineRefs = func(value any, depth int) any {
		switch value := value.(type) {
		case []any:
			return mapSlice(value, func(item any) any { return inlineRefs(item, depth) })
		case map[string]any:
			out := map[string]any{}
			if ref, ok := value["$ref"].(string); ok {
				if depth == 0 { // a schema may contain itself
					return out
				}
				kind, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/components/"), "/")
				return inlineRefs(description.Components[kind][name], depth-1)
			}
			for key, item := range value {
				out[key] = inlineRefs(item, depth)
			}
			return out
		}
		return value
	}
	for path, methods := range description.Paths {
		for method, op := range methods {
			request := map[string]any{"parameters": op.Parameters, "requestBody": op.RequestBody}
			if err := storeJSON(getOperationPath(dir, strings.ToUpper(method)+" "+path), inlineRefs(request, 8)); err != nil {
				return err
			}
		}
	}
	return nil
}

func getOperationPath(dir, pattern string) string {
	return filepath.Join(dir, url.QueryEscape(pattern)+".json")
}

var operationCache sync.Map // file name to *openapi3.Operation

func loadOperation(file string) (*openapi3.Operation, error) {
	if op, ok := operationCache.Load(file); ok {
		return op.(*openapi3.Operation), nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("operation not found in the OpenAPI description: %w", err)
	}
	op := &openapi3.Operation{}
	if err := json.Unmarshal(data, op); err != nil {
		return nil, err
	}
	operationCache.Store(file, op)
	return op, nil
}

// validateRequest validates the request against the OpenAPI operation for pattern. It also
// rejects unknown parameters and fields, which GitHub ignores but which indicate a client
// bug.
func (c *requestContext) validateRequest(pattern string) error {
	op, err := loadOperation(getOperationPath(c.specDirectory, strings.ReplaceAll(pattern, "...}", "}")))
	if err != nil {
		return err
	}
	for name := range c.query {
		if op.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("unknown query parameter %q", name)
		}
	}
	request := c.request.Clone(c.request.Context())
	request.Body = http.NoBody
	if op.RequestBody != nil && len(c.body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(c.body))
		properties := op.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(c.body, &fields) // ValidateRequest below reports a body that is not an object
		for name := range fields {
			if len(properties) > 0 && properties[name] == nil {
				return fmt.Errorf("unknown field %q", name)
			}
		}
	}
	return openapi3filter.ValidateRequest(request.Context(), &openapi3filter.RequestValidationInput{
		Request: request, PathParams: c.params,
		Route:   &routers.Route{Spec: &openapi3.T{}, PathItem: &openapi3.PathItem{}, Operation: op},
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	})
}
