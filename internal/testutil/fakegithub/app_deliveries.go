package fakegithub

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/google/go-github/v93/github"
)

// WebhookURL is the App's configured webhook URL. The fake sends no requests: a test posts
// or drops each Event's payload.
const WebhookURL = "https://loopward.invalid/gate/webhook"

func init() {
	routes = append(routes,
		route{"GET /app/hook/config", "", requireAppJWT(func(*requestContext) response { return newOKResponse(github.HookConfig{URL: new(WebhookURL)}) })},
		route{"GET /app/hook/deliveries", "", requireAppJWT(listDeliveries)},
		route{"GET /app/hook/deliveries/{delivery_id}", "", requireAppJWT(getDelivery)},
	)
}

// renderDelivery renders the event whose 1-based index is id.
func (s *Server) renderDelivery(id int) *github.HookDelivery {
	e := s.events[id-1]
	return &github.HookDelivery{ID: new(int64(id)), GUID: &e.Delivery, Event: &e.Name, Action: nilIfEmpty(e.Action), DeliveredAt: toTimestamp(s.now)}
}

// listDeliveries lists deliveries newest first, with cursor pagination.
func listDeliveries(c *requestContext) response {
	id := len(c.events)
	size := defaultPageSize
	if cursor, err := strconv.Atoi(c.query.Get("cursor")); err == nil {
		id = cursor
	}
	if requestedSize, err := strconv.Atoi(c.query.Get("per_page")); err == nil {
		size = min(requestedSize, maxPageSize)
	}
	deliveries := []*github.HookDelivery{}
	for ; id > 0 && len(deliveries) < size; id-- {
		deliveries = append(deliveries, c.renderDelivery(id))
	}
	if id > 0 {
		c.header.Set("Link", fmt.Sprintf(`<%s/app/hook/deliveries?per_page=%d&cursor=%d>; rel="next"`, c.APIURL, size, id))
	}
	return newOKResponse(deliveries)
}

func getDelivery(c *requestContext) response {
	id := int(c.getIntParam("delivery_id"))
	if id < 1 || id > len(c.events) {
		return newNotFoundResponse()
	}
	delivery := c.renderDelivery(id)
	delivery.Request = &github.HookRequest{RawPayload: new(json.RawMessage(c.events[id-1].Payload()))}
	return newOKResponse(delivery)
}
