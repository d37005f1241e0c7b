package change

import "fmt"

// LSN is a position in the write-ahead log.
type LSN uint64

// String gives PostgreSQL's form, such as 0/16B3748.
func (l LSN) String() string {
	return fmt.Sprintf("%X/%X", uint32(l>>32), uint32(l))
}

// MarshalText gives PostgreSQL's form.
func (l LSN) MarshalText() ([]byte, error) {
	return []byte(l.String()), nil
}

// UnmarshalText reads PostgreSQL's form.
func (l *LSN) UnmarshalText(text []byte) error {
	var high, low uint32
	if _, err := fmt.Sscanf(string(text), "%X/%X", &high, &low); err != nil {
		return fmt.Errorf("%q is not an LSN: %w", text, err)
	}
	*l = LSN(high)<<32 | LSN(low)
	return nil
}
