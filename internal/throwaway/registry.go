package throwaway

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// Registry is a schema registry inside this process, with the part of Confluent's API that producers and consumers use.
// It takes self-contained Avro schemas, and refuses those that break a subject's compatibility level.
type Registry struct {
	http.Handler

	server *http.Server
	mutex  sync.Mutex
	store  *subjectStore
}

// registryCall is what any of the API's requests may hold.
type registryCall struct {
	Schema        string `json:"schema"`
	Compatibility string `json:"compatibility"`

	*http.Request `json:"-"`
}

func (c registryCall) subject() string { return c.PathValue("subject") }

// refusal is Confluent's form of an error. The code's first three digits are the HTTP status.
type refusal struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message }

func refuse(code int, format string, args ...any) error {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

// StartRegistry starts an empty registry whose global level is BACKWARD, as Confluent's is.
func StartRegistry() (*Registry, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return nil, fmt.Errorf("starting the embedded registry: %w", err)
	}
	routes := http.NewServeMux()
	r := &Registry{Handler: routes, store: newSubjectStore()}
	for pattern, answer := range map[string]func(registryCall) (any, error){
		"GET /schemas/ids/{id}":                      r.store.schemaByID,
		"GET /subjects":                              r.store.listSubjects,
		"POST /subjects/{subject}":                   r.store.lookUp,
		"GET /subjects/{subject}/versions":           r.store.listVersions,
		"POST /subjects/{subject}/versions":          r.store.register,
		"GET /subjects/{subject}/versions/{version}": r.store.version,
		"GET /config":                                r.store.level,
		"PUT /config":                                r.store.setLevel,
		"GET /config/{subject}":                      r.store.level,
		"PUT /config/{subject}":                      r.store.setLevel,
	} {
		routes.Handle(pattern, r.serve(answer))
	}
	r.server = &http.Server{Addr: listener.Addr().String(), Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = r.server.Serve(listener) }() // until Close
	return r, nil
}

// URL gives the root of the API.
func (r *Registry) URL() string {
	return "http://" + r.server.Addr
}

// Close stops it.
func (r *Registry) Close() {
	_ = r.server.Close() // fails only if it was closed already
}

func (r *Registry) serve(answer func(registryCall) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		call := registryCall{Request: request}
		_ = json.NewDecoder(request.Body).Decode(&call) // a missing schema or level is refused where it is needed

		r.mutex.Lock()
		reply, err := answer(call)
		r.mutex.Unlock()

		w.Header().Set("Content-Type", "application/vnd.schemaregistry.v1+json")
		if refused, ok := errors.AsType[*refusal](err); ok {
			w.WriteHeader(refused.Code / 100)
			reply = refused
		}
		_ = json.NewEncoder(w).Encode(reply) // fails only if the client has gone
	}
}
