// Package preflight reaches a project's servers, and judges whether the project can run on them.
package preflight

import (
	"context"
	"errors"
	"sync"

	"walmap/capture"
	"walmap/internal/fault"
	"walmap/internal/finding"
	"walmap/internal/ledger"
	"walmap/internal/project"
	"walmap/internal/publish"
	"walmap/mapping"
	"walmap/mapping/spec"
)

// Servers are a project's PostgreSQL and Kafka, and what Kafka held of the pipeline when they were reached.
type Servers struct {
	Project *project.Project
	Source  *capture.Source
	Cluster *publish.Cluster
	Stored  *publish.Stored
	Book    *ledger.Book
}

// Connect reaches the servers. Findings in the files, which need no server, come before any outage.
func Connect(ctx context.Context, p *project.Project) (*Servers, error) {
	s := &Servers{Project: p}
	err := SettingsFindings(p).Err()
	if err == nil {
		err = s.connect(ctx)
	}
	if err == nil {
		return s, nil
	}
	s.Close()
	_, found := mapping.Check(Input(p))
	serverFindings, _ := errors.AsType[finding.List](err)
	if found = append(append(found, p.Findings...), serverFindings...); found.Err() != nil {
		return nil, found
	}
	return nil, err
}

// SettingsFindings gives those of a project's findings that leave it unknown which servers are meant.
func SettingsFindings(p *project.Project) (found finding.List) {
	for _, f := range p.Findings {
		if f.File == spec.SettingsFile {
			found = append(found, f)
		}
	}
	return found
}

func (s *Servers) connect(ctx context.Context) error {
	var beside sync.WaitGroup
	var postgres, kafka error
	beside.Go(func() { s.Source, postgres = ConnectSource(ctx, s.Project) })
	if s.Cluster, kafka = publish.Connect(ctx, s.Project); kafka == nil {
		kafka = s.Refresh(ctx)
	}
	beside.Wait()
	return errors.Join(postgres, kafka)
}

// ConnectSource reaches a project's database.
func ConnectSource(ctx context.Context, p *project.Project) (*capture.Source, error) {
	return capture.Connect(ctx, capture.Config{URL: p.Settings.Postgres.URL, Name: p.Settings.Name})
}

// Refresh reads anew what Kafka holds, and fences no one.
func (s *Servers) Refresh(ctx context.Context) error {
	stored, err := s.Cluster.Peek(ctx)
	if err != nil {
		return err
	}
	return s.Adopt(stored)
}

// Adopt replaces what is known of Kafka's records.
func (s *Servers) Adopt(stored *publish.Stored) (err error) {
	s.Stored = stored
	s.Book, err = ledger.Read(stored.Ledger)
	return err
}

// SameServer halts if the checkpoint belongs to another database than this one.
func (s *Servers) SameServer(ctx context.Context, replication *capture.Replication) error {
	if !s.Started() {
		return nil
	}
	err := replication.Resumable(ctx, s.Book.Facts, s.Stored.Checkpoint.Position.LSN)
	if halt, ok := errors.AsType[*fault.Halt](err); ok && halt.Kind != fault.OtherServer {
		return nil // only the leader can judge the rest
	}
	return err
}

// Fence creates missing topics, becomes the pipeline's producer, and reads anew what Kafka holds. It is for the holder
// of the lock.
func (s *Servers) Fence(ctx context.Context, topics []publish.Topic) (*publish.Producer, error) {
	limits, err := s.Cluster.EnsureTopics(ctx, topics)
	if err != nil {
		return nil, err
	}
	producer, stored, err := s.Cluster.Fence(ctx, limits)
	if err != nil {
		return nil, err
	}
	if err := s.Adopt(stored); err != nil {
		producer.Close()
		return nil, err
	}
	return producer, nil
}

// Started tells whether the pipeline's first start is through.
func (s *Servers) Started() bool {
	return s.Stored.Checkpoint != nil && !s.Stored.Checkpoint.Creating && s.Book.Facts != nil
}

// Close ends the connections.
func (s *Servers) Close() {
	if s.Source != nil {
		s.Source.Close()
	}
	if s.Cluster != nil {
		s.Cluster.Close()
	}
}
