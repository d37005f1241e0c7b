package publish

import (
	"bytes"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// worthCompressing is the smallest batch for which the bytes saved pay for the broker's unpacking.
	worthCompressing = 2 << 10
	// framingRoom spares records that do not shrink a second allocation.
	framingRoom = 2 << 10
)

// javaSnappy compresses in the Java client's frames, which a broker unpacks piece by piece. For the library's single
// block it allocates room for the whole batch, and spends a fifth more CPU.
type javaSnappy struct{}

func (javaSnappy) Compress(room *bytes.Buffer, records []byte, _ ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	if len(records) < worthCompressing {
		return records, kgo.CodecNone
	}
	room.Grow(len(records) + framingRoom)
	return xerial.Encode(room.AvailableBuffer(), records), kgo.CodecSnappy
}
