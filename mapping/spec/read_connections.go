package spec

import (
	"net/url"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	postgresKeys = []string{"url"}
	kafkaKeys    = []string{"brokers", "tls", "sasl"}
	registryKeys = []string{"url", "username", "password", "token", "tls", "register", "compatibility"}
	tlsKeys      = []string{"ca_file", "cert_file", "key_file", "server_name"}
	saslKeys     = []string{"mechanism", "username", "password", "token", "token_url", "client_id", "client_secret", "scopes"}

	mechanisms          = []string{Plain, ScramSHA256, ScramSHA512, OAuthBearer}
	compatibilityLevels = []string{"FULL_TRANSITIVE", "FULL", "BACKWARD_TRANSITIVE", "BACKWARD", "FORWARD_TRANSITIVE", "FORWARD", "NONE"}
)

func (s section) postgres(it item) {
	t := s.required(s.object(it, postgresKeys), "url", "postgres://user@host/database")
	s.settings.Postgres = PostgresSettings{URL: strings.TrimSpace(t.Value), At: t.At}
}

func (s section) kafka(it item) {
	o, kafka := s.object(it, kafkaKeys), &s.settings.Kafka
	brokers, faulty := s.words(o.keys["brokers"])
	for _, broker := range brokers {
		if !isAddress(broker.Value) && !isAddress(broker.Value+":9092") {
			s.bad(broker, "each of brokers", "host:port").Fix("write it with no protocol in front, such as kafka1:9092,kafka2:9092")
		}
		kafka.Brokers = append(kafka.Brokers, broker.Value)
	}
	switch {
	case len(brokers) > 0 || faulty:
	case o.keys["brokers"].node == nil:
		s.required(o, "brokers", "localhost:9092")
	default:
		s.empty(o.keys["brokers"]).Fix("give it a value such as localhost:9092")
	}
	kafka.TLS, kafka.SASL = s.tls(o.keys["tls"]), s.sasl(o.keys["sasl"])
}

func (s section) tls(it item) *TLS {
	if it.node == nil || it.node.Kind == yaml.ScalarNode {
		if s.truth(s.optional(it), "tls") {
			return &TLS{}
		}
		return nil
	}
	o := s.object(it, tlsKeys)
	tls := &TLS{
		CAFile:     s.optional(o.keys["ca_file"]),
		CertFile:   s.optional(o.keys["cert_file"]),
		KeyFile:    s.optional(o.keys["key_file"]),
		ServerName: s.optional(o.keys["server_name"]).Value,
	}
	if tls.CertFile.Given() != tls.KeyFile.Given() {
		s.lack(it.key.At, "missing-key", "a client certificate needs both cert_file and key_file").Fix("give both, or neither")
	}
	return tls
}

// sasl gives nil for an empty mechanism too, so that one file can serve clusters with and without SASL.
func (s section) sasl(it item) *SASL {
	if it.node == nil {
		return nil
	}
	o := s.object(it, saslKeys)
	mechanism := s.optional(s.need(o, "mechanism", strings.Join(mechanisms, " or ")))
	mechanism.Value = strings.ToLower(mechanism.Value)
	if !s.oneOf(mechanism, "mechanism", mechanisms...).Usable() {
		return nil
	}
	sasl := &SASL{Mechanism: mechanism.Value}
	if sasl.Mechanism != OAuthBearer {
		sasl.Username, sasl.Password = s.required(o, "username", "walmap").Value, s.required(o, "password", "${KAFKA_PASSWORD}").Value
		s.unused(o, "the mechanism "+sasl.Mechanism, "token", "token_url", "client_id", "client_secret", "scopes")
		return sasl
	}
	s.unused(o, "the mechanism "+OAuthBearer, "username", "password")
	if token := s.optional(o.keys["token"]); token.Given() {
		sasl.Token = token.Value
		s.unused(o, "a fixed token", "token_url", "client_id", "client_secret", "scopes")
		return sasl
	}
	sasl.TokenURL = s.webAddress(s.required(o, "token_url", "https://login.example.com/token"), "token_url")
	sasl.ClientID = s.required(o, "client_id", "walmap").Value
	sasl.ClientSecret = s.required(o, "client_secret", "${KAFKA_CLIENT_SECRET}").Value
	scopes, _ := s.words(o.keys["scopes"])
	for _, scope := range scopes {
		sasl.Scopes = append(sasl.Scopes, strings.Fields(scope.Value)...)
	}
	return sasl
}

// unused reports keys that would have no effect beside another.
func (s section) unused(o object, beside string, keys ...string) {
	for _, key := range keys {
		if words, _ := s.words(o.keys[key]); len(words) > 0 {
			s.found.Add(o.keys[key].key.At, "conflicting-keys", "%s does not go with %s", key, beside).Fix("remove %s", key)
		}
	}
}

func (s section) registry(it item) {
	o, registry := s.object(it, registryKeys), &s.settings.Registry
	address := s.required(o, "url", "http://localhost:8081")
	registry.URL = s.webAddress(address, "url")
	if token := s.optional(o.keys["token"]); token.Given() {
		registry.Token = token.Value
		s.unused(o, "token", "username", "password")
	} else {
		registry.Username, registry.Password = s.optional(o.keys["username"]).Value, s.optional(o.keys["password"]).Value
	}
	if registry.TLS = s.tls(o.keys["tls"]); registry.TLS != nil && strings.HasPrefix(strings.ToLower(registry.URL), "http:") {
		s.found.Add(address.At, "conflicting-keys", "tls is set, but url starts with http://, which is never encrypted").
			Fix("start url with https://").Fix("remove tls")
	}
	if register := s.optional(o.keys["register"]); register.Usable() {
		registry.Register = s.truth(register, "register")
	}
	level := s.of(always).optional(o.keys["compatibility"])
	level.Value = strings.ToUpper(level.Value)
	if s.oneOf(level, "compatibility", compatibilityLevels...).Usable() {
		registry.Compatibility = level.Value
	}
}

func (s section) webAddress(t Text, key string) string {
	if !t.Usable() {
		return ""
	}
	address := strings.TrimSpace(t.Value)
	// An @ after the host means that a password with a / or # in it has been read as host and path.
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		s.bad(t, key, "a URL that starts with http:// or https://").
			Fix("correct it; in a password inside it, write characters such as / and # as %%2F and %%23")
		return ""
	}
	return address
}
