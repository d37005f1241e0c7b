//go:build interop && linux

package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"walmap/internal/interop"
)

// step is a command to time. Each works on what the ones before it have left.
type step struct {
	args   string
	title  string // if the arguments do not say it
	before func(*stage)
	exit   int
	prints string                // part of its output
	lines  func(changes int) int // of its standard output
}

var steps = []step{
	{args: "version", prints: "walmap"},
	{args: "-C drafted init --name drafted TABLES", title: "`init`", prints: "t4"},
	{args: "-C drafted test", title: "`test` of that draft", prints: "passed"},
	{args: "check"},
	{args: "check --sql schema.sql", before: func(s *stage) { s.write(filepath.Join(s.project, "schema.sql"), s.render("tables")) }},
	{args: "check --against HEAD", before: commitProject},
	{args: "contract draft bench.v1.Order0"},
	{args: "docs", prints: "index.html"},
	{args: "preview", exit: 2, prints: "bench.v2.Order0"},
	{args: "registry push", prints: "bench.v2.Order4"},
	{args: "registry diff", prints: "bench.v2.Order4"},
	{args: "run --until-caught-up", title: "`run --until-caught-up`, the first time"},
	{args: "run --until-caught-up", title: "`run --until-caught-up`, with nothing to do"},
	{args: "status", prints: "stopped"},
	{args: "tail --from-start --until-caught-up", lines: func(rows int) int { return 2 * rows * 9 / 10 }},
	{args: "dlq list --format json", title: "`dlq list`", lines: func(rows int) int { return 2 * rows / 10 }},
	{args: "dlq replay"},
	{args: "backfill t0"},
	{args: "run --until-caught-up", title: "`run --until-caught-up`, to replay and backfill"},
	{args: "dlq discard --all --yes"},
	{args: "skip --yes", before: halt},
	{args: "reset --yes"},
	{args: "teardown --yes"},
	{args: "demo", prints: "OrderPlaced"},
}

func commands(s *stage) {
	var tables []string
	for n := range s.Tables {
		tables = append(tables, fmt.Sprint("t", n))
	}
	for _, step := range steps {
		if step.before != nil {
			step.before(s)
		}
		figures := s.timed(step, strings.Fields(strings.Replace(step.args, "TABLES", strings.Join(tables, " "), 1)))
		s.report(cmp.Or(step.title, "`"+step.args+"`"), figures)
	}
}

func commitProject(s *stage) {
	cmd := exec.Command("sh", "-c", "git init && git add . && git -c user.name=bench -c user.email=bench@localhost commit -m bench")
	cmd.Dir = s.project
	interop.Output(s, cmd)
}

func halt(s *stage) {
	s.sql("SET synchronous_commit = on; TRUNCATE t0")
	s.timed(step{args: "run", exit: 3}, []string{"run", "--until-caught-up"})
}

// timed asks for the peak memory while the command runs, since what wait(2) tells starts from this process's own.
func (s *stage) timed(step step, args []string) map[metric]float64 {
	var output, messages strings.Builder
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &output, &messages
	began := time.Now()
	s.must(cmd.Start())
	peak := make(chan float64)
	go func() {
		var seen float64
		for now := peakMemory(cmd.Process.Pid); now > 0; now = peakMemory(cmd.Process.Pid) {
			seen = now
			time.Sleep(2 * time.Millisecond)
		}
		peak <- seen
	}()
	_ = cmd.Wait() // the exit code tells
	took := time.Since(began)

	lines, code := strings.Count(output.String(), "\n"), cmd.ProcessState.ExitCode()
	if code != step.exit || !strings.Contains(output.String(), step.prints) || step.lines != nil && lines != step.lines(s.Changes) {
		s.Fatalf("walmap %s exited with %d after %d lines:\n%.2000s\n%.2000s", step.args, code, lines, &output, &messages)
	}
	return map[metric]float64{seconds: took.Seconds(), memory: <-peak}
}
