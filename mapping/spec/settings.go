package spec

import (
	"slices"
	"time"

	"walmap/internal/finding"
)

// SettingsFile is the name of the file that Settings come from.
const SettingsFile = "walmap.yaml"

// Settings is walmap.yaml, with variables replaced and defaults filled in. Its places hold no source lines.
type Settings struct {
	Name     string
	Postgres PostgresSettings
	Kafka    KafkaSettings
	Registry RegistrySettings
	Topics   map[string]Topic
	Secrets  map[string]string // one whose variable is unset is there, and empty
	Codes    []Codes
	StateDir string // absolute, or from the project's root
	HTTP     string // the address to listen on; empty for none
	MaxLag   time.Duration

	unmet []unmet
}

// PostgresSettings says how to reach the source database.
type PostgresSettings struct {
	URL string
	At  finding.Place // of the URL
}

// KafkaSettings says how to reach Kafka.
type KafkaSettings struct {
	Brokers []string
	TLS     *TLS  // nil for plain text
	SASL    *SASL // nil for none
}

// TLS names PEM files, each absolute or from the project's root. Project.TLS loads them.
type TLS struct {
	CAFile     Text
	CertFile   Text
	KeyFile    Text
	ServerName string
}

// SASL holds a Username and Password, or for OAuthBearer either a Token or a TokenURL with the client's credentials.
type SASL struct {
	Mechanism    string
	Username     string
	Password     string
	Token        string
	TokenURL     string
	ClientID     string
	ClientSecret string
	Scopes       []string
}

// The SASL mechanisms.
const (
	Plain       = "plain"
	ScramSHA256 = "scram-sha-256"
	ScramSHA512 = "scram-sha-512"
	OAuthBearer = "oauthbearer"
)

// RegistrySettings says how to reach the schema registry, and what to do there.
type RegistrySettings struct {
	URL           string // may hold a user name and password
	Username      string
	Password      string
	Token         string
	TLS           *TLS
	Register      bool
	Compatibility string // such as FULL_TRANSITIVE
}

// Topic is one entry of `topics`. The zero Topic asks for every default.
type Topic struct {
	At         finding.Place
	Partitions int32  // 0: the broker's default
	Replicas   int16  // 0: as many as there are brokers, up to 3
	Subjects   string // empty: SubjectsTopic for a state topic, and otherwise SubjectsTopicRecord
	Config     map[string]string
}

// The ways of naming a topic's subjects.
const (
	SubjectsTopicRecord = "topic_record"
	SubjectsRecord      = "record"
	SubjectsTopic       = "topic"
)

// Part is a set of those parts of the settings that only some commands need.
type Part int

// The parts that Require takes.
const (
	Postgres Part = 1 << iota
	Kafka
	Registry
	Secrets
)

// unmet is a finding that counts only for commands that need one of its parts.
type unmet struct {
	parts   Part
	finding *finding.Finding
}

// Require gives the unset variables and missing settings of the parts that a command needs.
func (s *Settings) Require(parts Part) finding.List {
	var found finding.List
	for _, u := range s.unmet {
		if u.parts&parts != 0 {
			found = append(found, u.finding)
		}
	}
	return slices.Clip(found)
}
