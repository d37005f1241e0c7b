package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"golang.org/x/sync/errgroup"

	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/schemas"
)

const (
	concurrentRequests = 16
	longestMessage     = 500
	noSubjectCode      = 40401
	readOnlyCode       = 42205
)

// Config says how to reach a registry.
type Config struct {
	URL      string // may hold a username and password
	Username string // with Password, wins over the URL's
	Password string
	Token    string // a bearer token
	TLS      *tls.Config
	Level    schemas.Level // set on each subject; the default is schemas.DefaultLevel
}

// Client talks to one registry. It is safe for concurrent use. This file is all that knows the library behind it.
type Client struct {
	api     *sr.Client
	address string
	secrets []string
	level   schemas.Level
}

// New makes a client without connecting.
func New(config Config) (*Client, error) {
	base, err := url.Parse(config.URL)
	if err != nil || base.Hostname() == "" {
		return nil, errors.New("registry.url is not a URL") // the parser's own error would quote the password
	}
	inURL, _ := base.User.Password()
	username, password := cmp.Or(config.Username, base.User.Username()), cmp.Or(config.Password, inURL)
	base.User = nil

	options := []sr.ClientOpt{sr.URLs(base.String()), sr.UserAgent("walmap"), sr.HTTPClient(httpClient(config.TLS))}
	if config.Token != "" {
		options = append(options, sr.BearerToken(config.Token))
	} else if username != "" || password != "" {
		options = append(options, sr.BasicAuth(username, password))
	}
	api, err := sr.NewClient(options...)
	if err != nil {
		return nil, fmt.Errorf("making the registry's client: %w", err)
	}
	port := cmp.Or(base.Port(), map[string]string{"http": "80", "https": "443"}[base.Scheme])
	return &Client{
		api: api, address: net.JoinHostPort(base.Hostname(), port), secrets: []string{password, config.Token},
		level: cmp.Or(config.Level, schemas.DefaultLevel),
	}, nil
}

// Ping fails unless the registry answers and takes the credentials, which need not be allowed to read its settings.
func (c *Client) Ping(ctx context.Context) error {
	err := c.api.Compatibility(ctx)[0].Err
	if code := status(err); code == http.StatusForbidden || code == http.StatusNotFound {
		return nil
	}
	return c.outside(err)
}

// Schema fetches the schema that an event's framing names.
func (c *Client) Schema(ctx context.Context, id int) (*schemas.Contract, error) {
	stored, err := c.api.SchemaByID(ctx, id)
	if status(err) == http.StatusNotFound {
		return nil, fmt.Errorf("%w: the registry at %s has no schema %d", errUnreadable, c.address, id)
	} else if err != nil {
		return nil, c.outside(err)
	}
	return c.parse(ctx, stored)
}

// Unframe splits a key or a value in the Confluent framing into its schema id and its Avro.
func Unframe(framed []byte) (id int, body []byte, err error) {
	if id, body, err = new(sr.ConfluentHeader).DecodeID(framed); err != nil || id > math.MaxInt32 {
		return 0, nil, errNotFramed
	}
	return id, body, nil
}

var errNotFramed = errors.New("it is not in the Confluent framing")

// errUnreadable is a schema that the registry lacks, or that is not Avro.
var errUnreadable = errors.New("unreadable schema")

func (c *Client) parse(ctx context.Context, stored sr.Schema) (*schemas.Contract, error) {
	if stored.Type != sr.TypeAvro {
		return nil, fmt.Errorf("%w: it is %s, not Avro", errUnreadable, stored.Type)
	}
	var references []string
	seen := map[sr.SchemaReference]bool{}
	for pending := stored.References; len(pending) > 0; pending = pending[1:] {
		if ref := pending[0]; !seen[ref] {
			seen[ref] = true
			// A soft-deleted schema is still served by its id, and what it refers to may be soft-deleted too.
			referred, err := c.api.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), ref.Subject, ref.Version)
			if status(err) == http.StatusNotFound {
				return nil, fmt.Errorf("%w: it refers to version %d of %q, which is gone", errUnreadable, ref.Version, ref.Subject)
			} else if err != nil {
				return nil, c.outside(err)
			}
			references, pending = append(references, referred.Schema.Schema), append(pending, referred.References...)
		}
	}
	contract, err := schemas.Parse(stored.Schema, references...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return contract, nil
}

// version is one version of a subject.
type version struct {
	subject  string // as the registry names it, with any context
	number   int
	id       int
	text     string
	contract *schemas.Contract
	problem  error // why there is no contract
}

// versions gives a subject's versions, oldest first.
func (c *Client) versions(ctx context.Context, subject string) ([]*version, error) {
	numbers, err := c.api.SubjectVersions(ctx, subject)
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok && answer.StatusCode == http.StatusNotFound {
		if answer.ErrorCode/100 == http.StatusNotFound {
			return nil, nil
		}
		_, err = c.api.Subjects(ctx) // tells a missing subject from a URL that leads to no registry
	}
	if err != nil {
		return nil, c.outside(err)
	}
	all := make([]*version, len(numbers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentRequests)
	for i, number := range slices.Sorted(slices.Values(numbers)) {
		group.Go(func() (err error) {
			all[i], err = c.version(ctx, subject, number)
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(all, func(v *version) bool { return v == nil }), err
}

// version gives nil for one that is listed but not served: just deleted, or disabled in Apicurio.
func (c *Client) version(ctx context.Context, subject string, number int) (*version, error) {
	stored, err := c.api.SchemaByVersion(ctx, subject, number)
	if status(err) == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, c.outside(err)
	}
	contract, err := c.parse(ctx, stored.Schema)
	if err != nil && !errors.Is(err, errUnreadable) {
		return nil, err
	}
	return &version{subject: stored.Subject, number: number, id: stored.ID, text: stored.Schema.Schema, contract: contract, problem: err}, nil
}

// lookUp gives the index of the version that the registry takes a text for, or -1.
func (c *Client) lookUp(ctx context.Context, subject, text string, stored []*version) (int, error) {
	found, err := c.api.LookupSchema(ctx, subject, sr.Schema{Schema: text})
	if status(err) == http.StatusNotFound || rejected(err) {
		return -1, nil
	}
	// Confluent goes on to search its other contexts, whose numbers stand for other schemas.
	return slices.IndexFunc(stored, func(v *version) bool { return v.subject == found.Subject && v.number == found.Version }), c.outside(err)
}

// ensureLevel sets a subject's level, unless it has it already.
func (c *Client) ensureLevel(ctx context.Context, subject string, registering bool) error {
	var level sr.CompatibilityLevel
	if err := level.UnmarshalText([]byte(c.level)); err != nil {
		return fmt.Errorf("registry.compatibility: %w", err)
	}
	now := c.api.Compatibility(ctx, subject)[0]
	if now.Err != nil && status(now.Err) != http.StatusNotFound {
		return c.outside(now.Err)
	}
	// Apicurio says NONE for a subject that only inherits the global level.
	if now.Err == nil && now.Level == level && (level != sr.CompatNone || !registering) {
		return nil
	}
	return c.outside(c.api.SetCompatibility(ctx, sr.SetCompatibility{Level: level}, subject)[0].Err)
}

// register gives a schema's id. It is a finding if the registry will not have that very schema.
func (c *Client) register(ctx context.Context, use Use) (int, error) {
	id, err := c.api.RegisterSchema(ctx, use.Subject, sr.Schema{Schema: use.Contract.JSON()}, -1, -1)
	if rejected(err) {
		var found finding.List
		use.report(&found, "registry-rejected", "the registry at %s rejects %s under the subject %s: %s",
			c.address, use.Contract.Name, use.Subject, c.printable(err)).
			Fix("mend the contract, or publish it under a new name")
		return 0, found
	}
	return id, c.outside(err)
}

func status(err error) int {
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok {
		return answer.StatusCode
	}
	return 0
}

// rejected judges by HTTP status, since registries differ in their error codes.
func rejected(err error) bool {
	answer, ok := errors.AsType[*sr.ResponseError](err)
	return ok && (answer.StatusCode == http.StatusConflict ||
		answer.StatusCode == http.StatusUnprocessableEntity && answer.ErrorCode != readOnlyCode)
}

func (c *Client) outside(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	failure := &fault.Outside{System: fault.Registry, Address: c.address, Err: err}
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok {
		code := answer.StatusCode
		failure.Refused = code < http.StatusInternalServerError &&
			code != http.StatusRequestTimeout && code != http.StatusTooManyRequests
		failure.Err = fmt.Errorf("HTTP %d %s: %s%s", code, http.StatusText(code), c.printable(err), advice(answer))
	} else if cause, ok := errors.AsType[*url.Error](err); ok {
		failure.Refused, failure.Err = isTLSRefusal(cause.Err), cause.Err
	} else if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		failure.Err = fmt.Errorf("its answer is not JSON%s", finding.Remedies([]string{checkURL}))
	} else if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		failure.Err = fmt.Errorf("its answer is larger than %d MiB%s", largestAnswer>>20, finding.Remedies([]string{checkURL}))
	}
	return failure
}

const checkURL = "check registry.url; Apicurio's ends in /apis/ccompat/v7, or v6 before its version 2.4"

func advice(answer *sr.ResponseError) string {
	switch status := answer.StatusCode; {
	// Karapace refuses a write by saying that there is no such subject.
	case status == http.StatusUnauthorized || status == http.StatusForbidden || answer.ErrorCode == noSubjectCode:
		return finding.Remedies([]string{"check the registry's credentials in walmap.yaml, and what they may do"})
	case status == http.StatusUnprocessableEntity:
		return finding.Remedies([]string{"if it is read-only, set `register: false` and run `walmap registry push` where it is not"})
	case status == http.StatusNotFound || status < http.StatusBadRequest:
		return finding.Remedies([]string{checkURL})
	default:
		return ""
	}
}

func isTLSRefusal(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	alert, ok := errors.AsType[*net.OpError](err)
	return untrusted || ok && alert.Op == "remote error" || errors.Is(err, http.ErrSchemeMismatch)
}

// printable gives a server's answer on one short line, and without the credentials that a proxy may echo.
func (c *Client) printable(err error) string {
	text := err.Error()
	for _, secret := range c.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return finding.Printable(fmt.Sprintf("%.*s", longestMessage, strings.Join(strings.Fields(text), " ")))
}
