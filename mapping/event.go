package mapping

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"walmap/capture/change"
	"walmap/mapping/value"
)

// Change is one row change, or one row's net change, in the slots of its Table.
type Change struct {
	Op     change.Op
	Old    change.Row // for updates and deletes
	New    change.Row // for all but deletes
	Origin Origin

	Joined   bool // only a joined row changed: this is an update whose Old and New are the same
	Replayed bool // it comes from a dead letter, so it is not passed over for leaving things as they were
	Listed   bool // Old may be in a state topic whatever `when` makes of it now, since its joins have changed
}

// Origin is all that the ids and times of a change's events come from. Its JSON form is part of the stored format.
type Origin struct {
	Time    time.Time  `json:"time"`
	LSN     change.LSN `json:"lsn,omitempty"`     // of the commit
	Ordinal uint64     `json:"ordinal,omitempty"` // in the transaction, or among the rows of a load that no key tells apart
	Load    string     `json:"load,omitempty"`    // names the load that read an existing row
	Row     []byte     `json:"row,omitempty"`     // the row's key, where the rest does not tell rows apart
}

// Event is one Kafka record. Its bytes are borrowed from the Evaluator that made it.
type Event struct {
	Rule     *Rule
	ID       []byte // ce_id
	Time     time.Time
	Snapshot bool
	Key      []byte
	Value    []byte // in Confluent's framing; nil for a tombstone
	Headers  []Header
	Element  int       // its place in the rule's `each`, or EveryElement
	Err      *RowError // if set, the event is withheld, and has no key, value or headers
}

// EveryElement is the Element of an event that is withheld because its rule's `each` failed.
const EveryElement = -1

// Header is one of a rule's own Kafka headers.
type Header struct {
	Name  string
	Value []byte
}

// seed is the part of an event's id that is the same for all events of a rule.
type seed [16]byte

func newSeed(epoch [16]byte, rule *Rule) seed {
	sum := sha256.Sum256(append(epoch[:], rule.ID()...))
	return seed(sum[:])
}

// appendID adds an event's id, a version 8 UUID. What it hashes is part of the stored format: an event that is sent
// again must get the same id from every later version. Unless a row's key is long, that is one SHA-256 block.
func appendID(dst []byte, rule *seed, origin *Origin, element int, tombstone bool) []byte {
	start := len(dst)
	dst = append(dst, rule[:]...)
	dst = binary.AppendUvarint(dst, uint64(origin.LSN))
	dst = binary.AppendUvarint(dst, origin.Ordinal)
	place := int64(element) << 1
	if tombstone {
		place |= 1
	}
	dst = binary.AppendVarint(dst, place)
	dst = binary.AppendUvarint(dst, uint64(len(origin.Load)))
	dst = append(append(dst, origin.Load...), origin.Row...)

	sum := sha256.Sum256(dst[start:])
	sum[6] = sum[6]&0x0f | 0x80
	sum[8] = sum[8]&0x3f | 0x80
	return value.AppendUUID(dst[:start], [16]byte(sum[:]))
}

// appendFrame starts a value in Confluent's framing.
func appendFrame(dst []byte, schemaID int) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0), uint32(schemaID))
}
