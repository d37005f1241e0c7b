package capture

import (
	"context"
	"fmt"
	"math"
	"slices"

	"walmap/capture/change"
	"walmap/internal/fault"
)

// These are the Change of a halt that only the stream can find. They tell Repair what to get past.
const (
	unknownRelation    = "relation %d"
	withoutPublication = "no publication"
)

// discovery is a leaf that the stream met before Observe did, and that may be gone before it does.
type discovery struct {
	table change.TableName
	leaf  change.Leaf
}

// roots finds the tables in use that a relation belonged to in a transaction, and a position by which that had changed.
func (s *Source) roots(ctx context.Context, facts *Facts, r *change.Relation, tx change.Transaction) ([]change.TableName, change.LSN, error) {
	current, former, until := facts.owners(r.OID, tx.CommitLSN)
	known := slices.Concat(current, former)
	isRoot := len(current) == 1 && facts.Tables[current[0]].Table.OID == r.OID
	switch {
	case len(current) > 0 && len(former) > 0:
		return nil, 0, ambiguous(r, known)
	case len(former) > 0 || isRoot || len(current) > 0 && tx.CommitLSN < facts.at:
		return known, until, nil
	}
	lineage, listed, err := s.lineage(ctx, r.OID, tx.XID)
	if err != nil {
		return nil, 0, err
	}
	live := slices.DeleteFunc(facts.names(), func(name change.TableName) bool {
		return !slices.Contains(lineage, facts.Tables[name].Table.OID)
	})
	unused := slices.ContainsFunc(facts.Server.Unused, func(oid uint32) bool { return slices.Contains(lineage, oid) })
	switch {
	case len(known) > 0 && within(live, known):
		return known, until, nil
	case !within(known, live):
		return nil, 0, ambiguous(r, slices.Concat(known, live))
	case len(live) == 0 && !listed && !unused:
		if live, err = facts.parentByColumns(r); err != nil {
			return nil, 0, err
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, table := range live {
		s.discovered = append(s.discovered, discovery{table, change.Leaf{OID: r.OID, Name: r.Name, Identity: r.Identity}})
	}
	return live, until, nil
}

func within(some, all []change.TableName) bool {
	return !slices.ContainsFunc(some, func(name change.TableName) bool { return !slices.Contains(all, name) })
}

// owners gives the tables that have a leaf, and those that may still have had it at a position.
func (f *Facts) owners(oid uint32, at change.LSN) (current, former []change.TableName, until change.LSN) {
	until = math.MaxUint64
	for name, t := range f.Tables {
		if _, ok := t.Leaves[oid]; ok {
			current = append(current, name)
		}
		for _, leaf := range t.Former {
			if leaf.OID == oid && at < leaf.Until {
				former, until = append(former, name), min(until, leaf.Until)
			}
		}
	}
	slices.SortFunc(current, change.TableName.Compare)
	slices.SortFunc(former, change.TableName.Compare)
	return current, former, until
}

// lineage gives a relation and its ancestors as they are now, and whether a publication lists any of them. It waits
// for the transaction to become visible, since a commit can be streamed before that.
func (s *Source) lineage(ctx context.Context, oid, xid uint32) (lineage []uint32, listed bool, err error) {
	names := s.publicationNames()
	err = poll(ctx, func() (bool, error) {
		var snapshot string
		err := scan(ctx, s.pool, `
			WITH RECURSIVE lineage(oid) AS (SELECT $1::oid UNION SELECT inhparent FROM lineage JOIN pg_inherits ON inhrelid = oid)
			SELECT ARRAY(TABLE lineage), pg_current_snapshot()::text, EXISTS (
				SELECT FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid
				WHERE pubname = ANY($2) AND prrelid IN (TABLE lineage))`, []any{oid, names[:]}, &lineage, &snapshot, &listed)
		if err != nil {
			return false, err
		}
		visibility, err := ParseVisibility(snapshot)
		return err == nil && visibility.Sees(xid), err
	})
	return lineage, listed, err
}

// parentByColumns places a relation that came and went unseen. Only a partition is published without being listed,
// and it has exactly its parent's columns.
func (f *Facts) parentByColumns(r *change.Relation) ([]change.TableName, error) {
	columns := slices.Sorted(slices.Values(publishedNames(r.Columns)))
	var partitioned, matching []change.TableName
	for _, name := range f.names() {
		if table := f.Tables[name].Table; table.Partitioned {
			partitioned = append(partitioned, name)
			if slices.Equal(columns, slices.Sorted(slices.Values(publishedNames(table.Columns)))) {
				matching = append(matching, name)
			}
		}
	}
	switch {
	case len(partitioned) == 0 || len(matching) == 1:
		return matching, nil
	case len(matching) == 0:
		return nil, ambiguous(r, partitioned)
	}
	return nil, ambiguous(r, matching)
}

func ambiguous(r *change.Relation, candidates []change.TableName) *fault.Halt {
	halt := unpublished(fmt.Sprintf("%s was moved or dropped, and nothing tells which table its changes belong to", r.Name), candidates)
	halt.Change = fmt.Sprintf(unknownRelation, r.OID)
	return halt
}

// forget drops the discoveries that verified facts have taken in.
func (s *Source) forget(facts *Facts) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.discovered = slices.DeleteFunc(s.discovered, func(d discovery) bool {
		current, former, _ := facts.owners(d.leaf.OID, 0)
		return slices.Contains(current, d.table) || slices.Contains(former, d.table)
	})
}
