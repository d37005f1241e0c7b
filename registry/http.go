package registry

import (
	"context"
	"crypto/tls"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	requestTimeout = 20 * time.Second
	mostTries      = 10
	longestWait    = 2 * time.Minute // for one request, with all its tries
	largestAnswer  = 64 << 20
)

func httpClient(config *tls.Config) *http.Client {
	// A redirected write would be sent again as a GET, and seem to succeed.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	patient := &retryablehttp.Client{
		HTTPClient: &http.Client{Timeout: requestTimeout, CheckRedirect: noRedirect, Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: config,
			MaxIdleConnsPerHost: concurrentRequests, IdleConnTimeout: requestTimeout,
		}},
		RetryMax: mostTries - 1, RetryWaitMin: 250 * time.Millisecond, RetryWaitMax: 4 * time.Second,
		Backoff: retryablehttp.DefaultBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler, CheckRetry: worthRetrying,
		ResponseLogHook: func(_ retryablehttp.Logger, answer *http.Response) {
			answer.Body = http.MaxBytesReader(nil, answer.Body, largestAnswer)
		},
	}
	return &http.Client{Timeout: longestWait, CheckRedirect: noRedirect, Transport: &retryablehttp.RoundTripper{Client: patient}}
}

// worthRetrying is true of what is throttled: a hosted registry takes some tens of requests a second, so a large project
// that began again after each refusal would never get through its subjects. It is true too of a write that finds no
// leader, or collides with another. Reads come first and need no leader, so an outage is still told at once.
func worthRetrying(_ context.Context, answer *http.Response, err error) (bool, error) {
	return err == nil && (answer.StatusCode == http.StatusTooManyRequests ||
		answer.StatusCode >= http.StatusInternalServerError && answer.Request.Method != http.MethodGet), nil
}
