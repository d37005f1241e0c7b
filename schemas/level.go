package schemas

import "strings"

// Level is a compatibility level, as registries name it.
type Level string

// DefaultLevel lets old consumers read new events, and new consumers read all old ones.
const DefaultLevel Level = "FULL_TRANSITIVE"

// Transitive tells whether the level covers every earlier version, and not only the latest.
func (l Level) Transitive() bool {
	return strings.HasSuffix(string(l), "_TRANSITIVE")
}

// backward tells whether new consumers must read old events.
func (l Level) backward() bool {
	return strings.HasPrefix(string(l), "BACKWARD") || strings.HasPrefix(string(l), "FULL")
}

// forward tells whether old consumers must read new events.
func (l Level) forward() bool {
	return strings.HasPrefix(string(l), "FORWARD") || strings.HasPrefix(string(l), "FULL")
}
