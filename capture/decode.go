package capture

import (
	"context"
	"fmt"

	"walmap/capture/change"
	"walmap/capture/pgoutput"
)

const mutePrefix = "walmap.mute"

// Handler takes a stream's messages in order. What it is given is borrowed until it returns, except for Relations.
type Handler interface {
	Begin(change.Transaction) error
	// Change is called for every change that the server sends, also for relations that have no Roots.
	Change(*change.Change) error
	Truncate([]*change.Relation) error
	Mute() error
	Commit(end change.LSN) error
	// Keepalive comes only between transactions, and says that all that committed before lsn has been handled. If it
	// is urgent, the server is waiting for that position to be confirmed.
	Keepalive(lsn change.LSN, urgent bool) error
}

// decoder is the part of a Stream that belongs to the goroutine that calls Decode.
type decoder struct {
	message     pgoutput.Message
	change      change.Change
	transaction change.Transaction
	within      bool // a transaction
	reached     change.LSN

	lookups   context.Context // outlives a failed connection, whose last blocks can still be decoded
	layouts   map[uint32]*layout
	latest    *layout
	types     *typeSet
	baseTypes map[uint32]change.TableName // as the log names them
}

func newDecoder(ctx context.Context, source *Source, from change.LSN) decoder {
	return decoder{
		reached: from, lookups: ctx,
		layouts: map[uint32]*layout{}, types: source.newTypeSet(), baseTypes: map[uint32]change.TableName{},
	}
}

// Decode gives a block's messages to the handler, and frees the block. After an error, which is the handler's own if
// it gave one, the stream can only be closed.
func (s *Stream) Decode(block *Block, handler Handler) error {
	defer s.release(block)
	for body := range block.bodies {
		var err error
		switch {
		case body[0] == logData && s.reached < s.end:
			err = s.dispatch(body[logDataHeader:], handler)
		case body[0] == keepalive && !s.within:
			err = s.advance(keepalivePosition(body), body[keepaliveSize-1] != 0, handler)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// advance never goes back, though the server starts its reading further back.
func (s *Stream) advance(to change.LSN, urgent bool, handler Handler) error {
	s.reached = max(s.reached, min(to, s.end))
	return handler.Keepalive(s.reached, urgent || s.reached >= s.end)
}

func (s *Stream) dispatch(data []byte, handler Handler) error {
	m := &s.message
	if err := m.Decode(data); err != nil {
		return s.source.failure(err)
	}
	switch m.Kind {
	case pgoutput.Begin:
		if m.Transaction.CommitLSN >= s.end {
			return s.advance(s.end, true, handler)
		}
		s.transaction, s.within = m.Transaction, true
		return handler.Begin(m.Transaction)
	case pgoutput.Commit:
		s.reached, s.within = m.End, false
		return handler.Commit(m.End)
	case pgoutput.Insert:
		return s.dispatchChange(change.Insert, handler)
	case pgoutput.Update:
		return s.dispatchChange(change.Update, handler)
	case pgoutput.Delete:
		return s.dispatchChange(change.Delete, handler)
	case pgoutput.Truncate:
		return s.dispatchTruncate(handler)
	case pgoutput.Relation:
		return s.source.failure(s.define(change.Relation{OID: m.OID, Name: m.Name, Identity: m.Identity, Columns: m.Columns}))
	case pgoutput.Type:
		s.baseTypes[m.OID] = m.Name
	case pgoutput.Logical:
		if m.Transactional && string(m.Prefix) == mutePrefix {
			return handler.Mute()
		}
	}
	return nil
}

func (s *Stream) dispatchChange(op change.Op, handler Handler) error {
	m := &s.message
	l, err := s.layout(m.OID)
	if err != nil {
		return err
	}
	count := len(l.relation.Columns)
	if m.Old != nil && len(m.Old) != count || m.New != nil && len(m.New) != count {
		return s.source.failure(fmt.Errorf("a row of %s does not have the %d columns that were announced", l.relation.Name, count))
	}
	if m.KeyOnly {
		for _, i := range l.outsideIdentity {
			m.Old[i] = change.Value{}
		}
	}
	if m.Old != nil {
		for i := range m.New {
			if m.New[i].State == change.Absent { // unchanged
				m.New[i] = m.Old[i]
			}
		}
	}
	s.change = change.Change{Op: op, Relation: l.relation, Old: m.Old, New: m.New}
	return handler.Change(&s.change)
}

func (s *Stream) dispatchTruncate(handler Handler) error {
	var relations []*change.Relation
	for _, oid := range s.message.Truncated {
		l, err := s.layout(oid)
		if err != nil {
			return err
		}
		relations = append(relations, l.relation)
	}
	return handler.Truncate(relations)
}
