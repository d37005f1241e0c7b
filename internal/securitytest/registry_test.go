package securitytest

import (
	"crypto/tls"
	"crypto/x509"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"walmap/internal/clitest"
	"walmap/internal/pgtest"
)

// guardRegistry takes a password, a token or the client's certificate. It echoes what it refuses, as some proxies do.
func guardRegistry(t *testing.T, registry http.Handler, server, client identity) *httptest.Server {
	guard := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, isBasic := r.BasicAuth()
		switch header := r.Header.Get("Authorization"); {
		case user == "walmap" && password == secret, header == "Bearer "+secret, len(r.TLS.VerifiedChains) > 0:
			registry.ServeHTTP(w, r)
		case isBasic:
			http.Error(w, "refused "+password, http.StatusUnauthorized)
		default:
			http.Error(w, "refused "+header, http.StatusUnauthorized)
		}
	}))
	own, err := tls.LoadX509KeyPair(server.certificate, server.withKey)
	clitest.Must(t, err)
	clients, err := tls.LoadX509KeyPair(client.certificate, client.withKey)
	clitest.Must(t, err)
	guard.TLS = &tls.Config{Certificates: []tls.Certificate{own}, ClientCAs: x509.NewCertPool(), ClientAuth: tls.VerifyClientCertIfGiven}
	guard.TLS.ClientCAs.AddCert(clients.Leaf)
	guard.Config.ErrorLog = log.New(t.Output(), "", 0)
	guard.StartTLS()
	t.Cleanup(guard.Close)
	return guard
}

func TestTheRegistryTakesAPasswordATokenOrACertificate(t *testing.T) {
	shop := clitest.NewShop(t, pgtest.Database(t))
	server, client := newIdentity(t, "registry"), newIdentity(t, "walmap")
	guard := guardRegistry(t, shop.Registry, server, client)
	address := guard.Listener.Addr().String()
	logIn := func(settings section) {
		registry := section{"url": guard.URL, "tls": server.trusted()}
		maps.Copy(registry, settings)
		shop.Configure(section{"registry": registry})
	}

	for _, wrong := range []struct {
		settings section
		cause    string
	}{
		{section{"username": "walmap", "password": wrongSecret}, "401"},
		{section{"url": "https://walmap:" + wrongSecret + "@" + address}, "401"},
		{section{"token": wrongSecret}, "401"},
		{section{"token": secret, "tls": client.trusted()}, "certificate"},
		{section{"tls": newIdentity(t, "stranger").shownTo(server)}, "401"},
	} {
		logIn(wrong.settings)
		refused(t, shop, address, wrong.cause)
	}
	for _, right := range []section{
		{"username": "walmap", "password": secret},
		{"url": "https://walmap:" + secret + "@" + address},
		{"token": secret},
		{"tls": client.shownTo(server)},
	} {
		logIn(right)
		keepsSecrets(t, shop.CatchUp()+shop.Expect(0, "tail --from-start --until-caught-up", `"order_id":1000`))
	}
}
