package spec

import (
	"cmp"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"walmap/internal/finding"
)

var (
	settingsKeys = []string{"version", "name", "postgres", "kafka", "registry", "topics", "secrets", "codes", "state_dir", "http", "max_lag"}
	topicKeys    = []string{"partitions", "replicas", "subjects", "config"}
)

// MaxNameLength keeps the names of a pipeline's slots and publications within PostgreSQL's 63 bytes.
const MaxNameLength = 40

var pipelineName = regexp.MustCompile(`^[a-z0-9_]+$`)

// ValidName tells whether a pipeline may have a name.
func ValidName(name string) bool {
	return pipelineName.MatchString(name) && len(name) <= MaxNameLength
}

// DefaultSettings gives the settings of a file that sets nothing.
func DefaultSettings() *Settings {
	return &Settings{
		Registry: RegistrySettings{Register: true, Compatibility: "FULL_TRANSITIVE"},
		Topics:   map[string]Topic{},
		Secrets:  map[string]string{},
		StateDir: ".walmap",
		HTTP:     "127.0.0.1:9464",
		MaxLag:   30 * time.Second,
	}
}

// ReadSettings reads walmap.yaml. It never gives nil. See Require for the findings that it holds back.
func ReadSettings(text string, lookupEnv func(string) (string, bool)) (*Settings, finding.List) {
	r := newReader(SettingsFile, text)
	r.secret = true
	settings := DefaultSettings()
	root := r.root(SettingsFile)
	if root.node == nil {
		return settings, r.findings()
	}
	s, o := section{reader: r, settings: settings, lookupEnv: lookupEnv}, r.object(root, settingsKeys)
	if version := s.required(o, "version", "1"); version.Usable() && version.Value != "1" {
		s.bad(version, "version", "1").Fix("write version: 1").Fix("use a newer walmap, if this project was made for one")
	}
	s.name(s.required(o, "name", "shop"))
	settings.Codes = r.codes(o.keys["codes"], s.expand)
	if o.readable {
		s.of(Postgres).postgres(child(o, "postgres"))
		s.of(Kafka).kafka(child(o, "kafka"))
		s.of(Registry).registry(child(o, "registry"))
	}
	s.of(Kafka).topics(o.keys["topics"])
	s.of(Secrets).secrets(o.keys["secrets"])
	s.of(Kafka).service(o)
	return settings, r.findings()
}

// child gives a section that findings can name and place even if it was left out.
func child(o object, key string) item {
	if it, ok := o.keys[key]; ok {
		return it
	}
	return item{key: Text{Value: key, At: o.key.At}}
}

func (s section) name(t Text) {
	if t.Usable() && !ValidName(t.Value) {
		s.bad(t, "name", "fit for a replication slot").Fix("use at most %d of a-z, 0-9 and _", MaxNameLength)
		return
	}
	s.settings.Name = t.Value
}

func (s section) topics(it item) {
	for _, entry := range s.entries(it) {
		name := s.topic(entry.key)
		entry.key.Value = "a topic"
		o := s.object(entry, topicKeys)
		subjects := s.of(Kafka | Registry).optional(o.keys["subjects"])
		topic := Topic{
			At:         name.At,
			Partitions: int32(s.count(o.keys["partitions"], 32)),
			Replicas:   int16(s.count(o.keys["replicas"], 16)),
			Config:     map[string]string{},
		}
		if s.oneOf(subjects, "subjects", SubjectsTopicRecord, SubjectsRecord, SubjectsTopic).Usable() {
			topic.Subjects = subjects.Value
		}
		for _, config := range s.entries(o.keys["config"]) {
			topic.Config[config.key.Value] = s.expand(config).Value
		}
		s.settings.Topics[name.Value] = topic
	}
}

func (s section) secrets(it item) {
	for _, entry := range s.entries(it) {
		t := s.optional(entry)
		if !t.Given() {
			s.empty(entry).Fix("give it a long random value")
		}
		s.settings.Secrets[entry.key.Value] = t.Value
	}
}

// service reads the settings of the running process.
func (s section) service(o object) {
	s.settings.StateDir = cmp.Or(s.optional(o.keys["state_dir"]).Value, s.settings.StateDir)
	switch t := s.optional(o.keys["http"]); {
	case !t.Usable() || strings.EqualFold(t.Value, "true"):
	case strings.EqualFold(t.Value, "false"):
		s.settings.HTTP = ""
	case isAddress(t.Value):
		s.settings.HTTP = t.Value
	default:
		s.bad(t, "http", "host:port, or false").Fix("write 127.0.0.1:9464, or :9464 for every interface")
	}
	if t := s.optional(o.keys["max_lag"]); t.Usable() {
		if lag, err := time.ParseDuration(t.Value); err == nil && lag > 0 {
			s.settings.MaxLag = lag
		} else {
			s.bad(t, "max_lag", "a length of time above zero, with its unit").Fix("write 30s, 5m or 1h30m")
		}
	}
}

func isAddress(text string) bool {
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return err == nil && !strings.ContainsAny(host, "/@ ")
}
