package capture

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"walmap/capture/change"
	"walmap/capture/pgoutput"
)

// Frames of the wire protocol, which have a kind and a length that counts itself.
const (
	copyBothResponse = 'W'
	copyData         = 'd'
	copyDone         = 'c'
	commandComplete  = 'C'
	errorResponse    = 'E'
	readyForQuery    = 'Z'
	frameHeader      = 1 + 4
)

// What a copyData frame holds.
const (
	logData       = 'w' // then two positions, the time of sending, and a pgoutput message
	logDataHeader = 1 + 8 + 8 + 8
	keepalive     = 'k' // then a position, the time of sending, and whether the server wants an answer
	keepaliveSize = 1 + 8 + 8 + 1
)

const (
	// backlogAge is how long after its commit a transaction must be sent for the server to count as behind.
	backlogAge   = 50 * time.Millisecond
	backlogPause = 10 * time.Millisecond
)

var errFrame = errors.New("malformed frame in the replication stream")

// Block is a run of whole messages.
type Block struct {
	Backlog bool // the server was behind when it sent the last of them, so more is likely to follow
	frames  []byte
}

var blockPool = sync.Pool{New: func() any { return new(Block) }}

// weight is the share of the queue that a block takes. One that is larger than the queue has it to itself.
func (b *Block) weight() int64 {
	return min(int64(len(b.frames)), queuedBytes)
}

// bodies yields what each frame holds.
func (b *Block) bodies(yield func([]byte) bool) {
	for frames := b.frames; len(frames) > 0; {
		size := 1 + int(binary.BigEndian.Uint32(frames[1:]))
		if !yield(frames[frameHeader:size]) {
			return
		}
		frames = frames[size:]
	}
}

func keepalivePosition(body []byte) change.LSN {
	return change.LSN(binary.BigEndian.Uint64(body[1:]))
}

func commitEnd(body []byte) (change.LSN, bool) {
	if body[0] != logData || pgoutput.Kind(body[logDataHeader]) != pgoutput.Commit {
		return 0, false
	}
	var m pgoutput.Message
	err := m.Decode(body[logDataHeader:])
	return m.End, err == nil
}

// frameReader is the goroutine that does nothing but move frames from the socket into blocks.
type frameReader struct {
	stream    *Stream
	input     *bufio.Reader
	block     *Block // nil while there is nothing to hand on
	committed uint64 // the commit time of the latest transaction
	backlog   bool
	hole      hole // zero unless one lies ahead
}

func (f *frameReader) run() {
	s := f.stream
	defer close(s.blocks)
	s.link.beforeRead = f.flush
	for {
		kind, frame, err := f.next()
		switch {
		case err != nil:
		case kind == copyData:
			if err = f.add(frame); err == nil && f.hole.To != 0 {
				err = f.passHole(frame[frameHeader:])
			}
		case kind == copyDone || kind == commandComplete:
			err = errors.New("the server is shutting down")
		}
		if err != nil {
			f.flush()
			s.fail(err)
			return
		}
	}
}

// passHole starts again beyond the hole, if this message is the last before it, once the server has run into it.
func (f *frameReader) passHole(body []byte) error {
	if end, ok := commitEnd(body); !ok || end < f.hole.From {
		return nil
	}
	for {
		switch kind, _, err := f.next(); {
		case kind == readyForQuery:
			to := f.hole.To
			f.hole = hole{}
			return f.stream.start(f, to)
		case err != nil && sqlState(err) != undefinedObject:
			return err
		}
	}
}

// next gives a whole frame, which lasts until the next call unless it is larger than the buffer.
func (f *frameReader) next() (kind byte, frame []byte, err error) {
	header, err := f.input.Peek(frameHeader)
	if err != nil {
		return 0, nil, err
	}
	kind, size := header[0], 1+int(binary.BigEndian.Uint32(header[1:]))
	switch {
	case size < frameHeader:
		err = errFrame
	case size > f.input.Size():
		frame = make([]byte, size)
		_, err = io.ReadFull(f.input, frame)
	default:
		if frame, err = f.input.Peek(size); err == nil {
			_, err = f.input.Discard(size)
		}
	}
	if err == nil && kind == errorResponse {
		var response pgproto3.ErrorResponse
		if err = response.Decode(frame[frameHeader:]); err == nil {
			err = pgconn.ErrorResponseToPgError(&response)
		}
	}
	return kind, frame, err
}

func (f *frameReader) add(frame []byte) error {
	switch body := frame[frameHeader:]; {
	case len(body) > logDataHeader && body[0] == logData:
		if message := body[logDataHeader:]; pgoutput.Kind(message[0]) == pgoutput.Begin && len(message) >= 1+8+8 {
			f.committed = binary.BigEndian.Uint64(message[1+8:])
		}
		sent := binary.BigEndian.Uint64(body[logDataHeader-8:])
		f.backlog = int64(sent-f.committed) > backlogAge.Microseconds()
	case len(body) == keepaliveSize && body[0] == keepalive:
		f.backlog = false
		if body[keepaliveSize-1] != 0 {
			f.stream.reportNow()
		}
	default:
		return errFrame
	}
	if len(frame) > f.input.Size() {
		f.flush()
		f.block = &Block{frames: frame}
		f.flush()
		return nil
	}
	if f.block == nil {
		f.block = blockPool.Get().(*Block)
	}
	f.block.frames = append(f.block.frames, frame...)
	return nil
}

// flush hands on the frames read so far, and waits while the queue is full.
func (f *frameReader) flush() {
	s, block := f.stream, f.block
	if block == nil {
		return
	}
	f.block, block.Backlog = nil, f.backlog
	if f.backlog {
		s.link.pause.Store(int64(backlogPause))
	} else {
		s.link.pause.Store(0)
	}
	if s.ctx.Err() != nil || s.room.Acquire(s.ctx, block.weight()) != nil {
		return
	}
	select {
	case s.blocks <- block:
	case <-s.ctx.Done():
	}
}

func (s *Stream) release(block *Block) {
	s.room.Release(block.weight())
	if cap(block.frames) <= 4*linkBuffer {
		block.frames = block.frames[:0]
		blockPool.Put(block)
	}
}
