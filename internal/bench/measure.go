//go:build interop && linux

package main

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"walmap/internal/interop"
)

const (
	stillness = time.Second // a topic that has all its events, and has not grown for so long, is complete
	idleTime  = 20 * time.Second
)

// backlog has a warm process drain a backlog, which builds up while the server's sender is suspended.
func backlog(s *stage) {
	if s.variant.start == nil {
		streamCeiling(s)
		return
	}
	s.variant.start(s)
	drain(s)
}

func drain(s *stage) {
	sender, warmUp, first := s.awaitSender(), s.Changes, 1
	if !s.workload.existing {
		warmUp = s.Changes / 1000 * 100
		first += warmUp
		s.sql("CALL change(1, %d)", warmUp)
	}
	before, _ := s.settle(s.events(warmUp))

	s.must(syscall.Kill(sender, syscall.SIGSTOP))
	s.sql("CALL change(%d, %d)", first, first+s.Changes-1)
	watch := s.startWatch()
	s.must(syscall.Kill(sender, syscall.SIGCONT))
	_, ended := s.settle(before + s.events(s.Changes))
	figures := watch(s.Changes, ended)

	s.verify(s.events(warmUp + s.Changes))
	if s.workload.failing > 0 {
		s.verifyLetters((warmUp + s.Changes) * s.workload.failing / 100)
	}
	s.report(s.workload.title, figures)
}

// firstLoad is timed from the slot's creation, so that start-up is left out.
func firstLoad(s *stage) {
	if s.variant.start == nil {
		copyCeiling(s)
		return
	}
	s.variant.start(s)
	s.running.Await(s, "a slot", func() bool { return s.number("SELECT count(*) FROM pg_replication_slots") > 0 })
	watch := s.startWatch()
	_, ended := s.settle(s.Changes)
	figures := watch(s.Changes, ended)
	s.verify(s.Changes)
	s.report(s.workload.title, figures)
}

// stored times the loading of a joined table, then its rebuilding from Kafka, and then the events that read it.
func stored(s *stage) {
	start := func(title string) {
		s.variant.start(s)
		watch := s.startWatch()
		s.awaitSender()
		s.report(title, watch(s.Changes, time.Now()))
	}
	start("Stored rows: loading a joined table")
	s.must(s.running.Process.Kill())
	for s.number("SELECT count(*) FROM pg_stat_replication") > 0 {
		time.Sleep(10 * time.Millisecond)
	}
	s.must(os.RemoveAll(filepath.Join(s.project, ".walmap")))
	start("Stored rows: rebuilding `state_dir` from Kafka")
	drain(s)
}

// latency gives the waits of the second half of the commits. The first half warms up.
func latency(s *stage) {
	s.variant.start(s)
	s.awaitSender()
	waits := s.trickle(s.Name, "SELECT add_orders($1, $1)", func(n int) bool { return n <= s.Changes })
	s.verify(s.Changes)
	s.report(s.workload.title, percentiles(waits[len(waits)/2:]))
}

// backfill also gives the latency of the live events meanwhile, which have a topic of their own.
func backfill(s *stage) {
	s.variant.start(s)
	s.awaitSender()
	before, _ := s.settle(s.Changes)

	const update = "UPDATE ord_hdr SET memo = memo WHERE ord_no = $1"
	var done atomic.Bool
	waits := make(chan []time.Duration)
	go func() {
		waits <- s.trickle(s.Name+".live", update, func(n int) bool { return n <= s.Changes && !done.Load() })
	}()
	watch := s.startWatch()
	interop.Output(s, s.command("backfill", "ord_hdr"))
	_, ended := s.settle(before + s.Changes)
	done.Store(true)
	figures := watch(s.Changes, ended)
	live := percentiles(<-waits)
	s.verify(2 * s.Changes)
	s.report(s.workload.title, figures)
	s.record(result{s.workload.name, "Live events during a backfill, " + s.variant.name, alone[0].name, live})
}

// idle watches a pipeline that has published some events and has nothing more to do.
func idle(s *stage) {
	s.variant.start(s)
	s.awaitSender()
	s.sql("CALL change(1, %d)", s.Changes)
	s.settle(s.Changes)
	before, _ := s.usage()
	time.Sleep(idleTime)
	after, peak := s.usage()
	s.verify(s.Changes)
	s.report(s.workload.title, map[metric]float64{idleCPU: 100 * (after - before) / idleTime.Seconds(), memory: peak})
}

func (s *stage) events(changes int) int {
	if s.isWalmap() {
		return changes / s.workload.perEvent * (100 - s.workload.failing) / 100
	}
	return changes
}

// awaitSender waits until the contestant streams, and gives the id of the server's process that serves it.
func (s *stage) awaitSender() (pid int) {
	s.running.Await(s, "the stream to start", func() bool {
		pid = s.number("SELECT coalesce(max(pid), 0) FROM pg_stat_replication WHERE state = 'streaming'")
		return pid != 0
	})
	return pid
}

// settle waits until the topic has so many committed offsets and stands still, and tells when it last grew.
// Each commit takes an offset in each of its partitions, so the count alone does not tell the end.
func (s *stage) settle(atLeast int) (size int, grew time.Time) {
	for grew = time.Now(); size < atLeast || time.Since(grew) < stillness; {
		s.running.Await(s, "more events", func() bool {
			time.Sleep(25 * time.Millisecond) // asking costs the broker CPU
			now := 0
			for _, offset := range s.ends(s.Name) {
				now += int(offset.Offset)
			}
			if now != size {
				size, grew = now, time.Now()
				return true
			}
			return size >= atLeast
		})
	}
	return size, grew
}

// startWatch gives a function that tells what the contestant has spent since.
func (s *stage) startWatch() func(changes int, ended time.Time) map[metric]float64 {
	before, _ := s.usage()
	began := time.Now()
	return func(changes int, ended time.Time) map[metric]float64 {
		after, peak := s.usage()
		n := float64(changes)
		return map[metric]float64{count: n, rate: n / ended.Sub(began).Seconds(), cpu: 1e6 * (after - before) / n, memory: peak}
	}
}

func (s *stage) usage() (cpuSeconds, peakMiB float64) {
	process, err := procfs.NewProc(s.running.Process.Pid)
	s.must(err)
	stat, err := process.Stat()
	s.must(err)
	return stat.CPUTime(), peakMemory(process.PID)
}

// peakMemory is in MiB, and 0 for a process that has ended.
func peakMemory(pid int) float64 {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := process.NewStatus()
	return float64(status.VmHWM) / (1 << 20)
}
