package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"walmap/internal/finding"
	"walmap/mapping/spec"
)

const (
	sqlFailed = "sql-failed"
	// outsideTransaction fails inside a transaction, which psql would roll back in silence when it ends.
	outsideTransaction = "DISCARD ALL"
)

var (
	psqlError   = regexp.MustCompile(`(?ms)^psql:([^\n]*?):(\d+): (?:ERROR|FATAL|error): +(.*)`)
	unknownRole = regexp.MustCompile(`(?m)^psql:.*?:\d+: ERROR: +role "(.*)" does not exist$`)
)

// missingRoles asks Server.Fresh to start over.
type missingRoles struct {
	names []string
	cause error
}

func (m *missingRoles) Error() string { return m.cause.Error() }

// Load runs a file as psql would, from the server's folder. If the file connects to another database, as a dump made
// with --create does, then d is that one from here on. A failure of the file is a finding.List.
func (d *Database) Load(ctx context.Context, file string) error {
	if err := readable(d.server.dir, file); err != nil {
		return err
	}
	output, messages, err := d.psql(ctx, "", "--set=ON_ERROR_STOP=1", "--file="+file, "--command="+outsideTransaction, `--command=\echo :DBNAME`)
	if err == nil {
		output = strings.TrimSuffix(output, "\n")
		d.name = output[strings.LastIndex(output, "\n")+1:]
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure := d.fileFailure(file, cmp.Or(messages, output, err.Error()))
	if !unknownRole.MatchString(messages) {
		return failure
	}
	// Going on past errors finds most other roles in one pass.
	_, more, _ := d.psql(ctx, "", "--set=ON_ERROR_ROLLBACK=on", "--file="+file)
	var names []string
	for _, match := range unknownRole.FindAllStringSubmatch(messages+"\n"+more, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return &missingRoles{slices.Compact(names), failure}
}

func readable(dir, file string) error {
	path := file
	if !filepath.IsAbs(file) {
		path = filepath.Join(dir, file)
	}
	var found finding.List
	if _, err := os.Stat(path); err != nil {
		cause, _ := errors.AsType[*fs.PathError](err)
		found.Add(finding.Place{File: file}, "unreadable-file", "cannot read this: %v", cause.Err).
			Fix("give its path from the project's root")
	}
	return found.Err()
}

func (d *Database) fileFailure(file, messages string) error {
	var found finding.List
	at, cause := finding.Place{File: file}, messages
	if match := psqlError.FindStringSubmatch(messages); match != nil {
		if at.Line, _ = strconv.Atoi(match[2]); match[1] == file {
			cause = match[3]
		} else { // it includes that file
			at.Line, cause = 0, match[1]+":"+match[2]+": "+match[3]
		}
	} else if strings.Contains(messages, outsideTransaction) {
		found.Add(at, sqlFailed, "this file ends inside a transaction, so psql would roll that back").Fix("end it with COMMIT;")
		return found
	}
	version, _, _ := strings.Cut(d.server.admin.PgConn().ParameterStatus("server_version"), " ")
	found.Add(at, sqlFailed, "%s", cause).
		Fix("mend the file: it must be plain SQL in UTF-8 that runs after the files before it").
		Fix("if it needs another PostgreSQL than this machine's %s, set WALMAP_PG_BIN to that one's programs", version)
	return found
}

// Exec runs a script as psql would. A failure of the script is a finding.List, placed where its statement ends.
func (d *Database) Exec(ctx context.Context, script spec.Text) error {
	_, messages, err := d.psql(ctx, script.Value, "--set=ON_ERROR_STOP=1", "--file=-")
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	at, cause := script.At, cmp.Or(messages, err.Error())
	if match := psqlError.FindStringSubmatch(messages); match != nil && match[1] == "<stdin>" {
		line, _ := strconv.Atoi(match[2])
		lines := strings.SplitAfter(script.Value, "\n")
		before := strings.Join(lines[:min(max(line, 1), len(lines))-1], "")
		at, cause = script.Place(utf8.RuneCountInString(before)), match[3]
		if strings.Contains(cause, "\nLINE ") { // psql has shown it, with a better caret
			at.Source = ""
		}
	}
	var found finding.List
	found.Add(at, sqlFailed, "%s", cause)
	return found
}

func (d *Database) psql(ctx context.Context, input string, args ...string) (output, messages string, err error) {
	var stdout, stderr strings.Builder
	cmd := d.server.pg.Client(ctx, d.name, "psql", append([]string{"--no-psqlrc", "--no-password", "--quiet", "--output=" + os.DevNull}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = d.server.dir, strings.NewReader(input), &stdout, &stderr
	err = cmd.Run()
	return stdout.String(), strings.TrimSpace(stderr.String()), err
}
