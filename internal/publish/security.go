package publish

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"walmap/internal/project"
	"walmap/mapping/spec"
)

var errTokenRefused = errors.New("the OAuth token endpoint refused the client's credentials")

// certificateAlerts are the TLS alerts, in RFC 8446, by which a server turns down a client's certificate or its lack.
var certificateAlerts = []tls.AlertError{40, 42, 43, 44, 45, 46, 48, 116}

// isCertificateRefusal tells whether either side does not trust the other.
func isCertificateRefusal(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	received, ok := errors.AsType[*net.OpError](err)
	// A received alert has a private type, and the same text as the public one.
	return untrusted || ok && slices.ContainsFunc(certificateAlerts, func(alert tls.AlertError) bool { return received.Err.Error() == alert.Error() })
}

func securityOptions(p *project.Project) ([]kgo.Opt, error) {
	var options []kgo.Opt
	if settings := p.Settings.Kafka.TLS; settings != nil {
		config, err := p.TLS(settings)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if settings := p.Settings.Kafka.SASL; settings != nil {
		options = append(options, kgo.SASL(mechanism(settings)))
	}
	return options, nil
}

func mechanism(s *spec.SASL) sasl.Mechanism {
	switch s.Mechanism {
	case spec.Plain:
		return plain.Auth{User: s.Username, Pass: s.Password}.AsMechanism()
	case spec.ScramSHA256:
		return scram.Auth{User: s.Username, Pass: s.Password}.AsSha256Mechanism()
	case spec.ScramSHA512:
		return scram.Auth{User: s.Username, Pass: s.Password}.AsSha512Mechanism()
	}
	if s.TokenURL == "" {
		return oauth.Auth{Token: s.Token}.AsMechanism()
	}
	client := clientcredentials.Config{TokenURL: s.TokenURL, ClientID: s.ClientID, ClientSecret: s.ClientSecret, Scopes: s.Scopes}
	tokens := client.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: requestPatience}))
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			// The answer's body is left out, since it may repeat the request.
			if status := answer.Response.StatusCode; status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
				return oauth.Auth{}, fmt.Errorf("the OAuth token endpoint answered %s", answer.Response.Status)
			}
			return oauth.Auth{}, fmt.Errorf("%w: %s", errTokenRefused, answer.Response.Status)
		}
		if err != nil {
			return oauth.Auth{}, fmt.Errorf("fetching an OAuth token: %w", err)
		}
		return oauth.Auth{Token: token.AccessToken}, nil
	})
}
