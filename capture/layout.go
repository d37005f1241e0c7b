package capture

import (
	"fmt"
	"reflect"
	"slices"

	"walmap/capture/change"
)

// layout is the Relation message in force for one relation.
type layout struct {
	relation        *change.Relation
	outsideIdentity []int
	rootsUntil      change.LSN // by then it had left one of its Roots
}

// layout gives the one for a change of the current transaction.
func (s *Stream) layout(oid uint32) (*layout, error) {
	if s.latest == nil || s.latest.relation.OID != oid {
		if s.latest = s.layouts[oid]; s.latest == nil {
			return nil, s.source.failure(fmt.Errorf("the server sent a change of relation %d without describing it", oid))
		}
	}
	if s.transaction.CommitLSN >= s.latest.rootsUntil {
		if err := s.place(*s.latest.relation); err != nil {
			return nil, s.source.failure(err)
		}
	}
	return s.latest, nil
}

// define takes a Relation message.
func (s *Stream) define(r change.Relation) error {
	if err := s.loadTypes(r.Columns); err != nil {
		return err
	}
	for i, c := range r.Columns {
		r.Columns[i].Type = s.types.resolve(c.Type.OID, c.Type.Modifier)
	}
	return s.place(r)
}

// place finds a relation's Roots, and puts it in force.
func (s *Stream) place(r change.Relation) (err error) {
	l := &layout{relation: &r}
	if r.Roots, l.rootsUntil, err = s.roots(&r); err != nil {
		return err
	}
	if before := s.layouts[r.OID]; before != nil && reflect.DeepEqual(before.relation, &r) {
		l.relation = before.relation
	}
	for i, c := range r.Columns {
		if !r.Identity.Supplies(c.Name) {
			l.outsideIdentity = append(l.outsideIdentity, i)
		}
	}
	s.layouts[r.OID], s.latest = l, l
	return nil
}

func (s *Stream) loadTypes(columns []change.Column) error {
	var oids []uint32
	for _, c := range columns {
		oids = append(oids, c.Type.OID)
	}
	loaded := func(oid uint32) bool { _, ok := s.types.rows[oid]; return ok }
	if oids = slices.DeleteFunc(oids, loaded); len(oids) == 0 {
		return nil
	}
	if err := s.types.load(s.lookups, s.source.pool, oids); err != nil {
		return err
	}
	for _, oid := range slices.DeleteFunc(oids, loaded) {
		if err := s.types.loadDropped(s.lookups, s.source.pool, oid, s.baseTypes[oid]); err != nil {
			return err
		}
	}
	return nil
}
