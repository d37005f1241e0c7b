package throwaway

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// Client prepares one of PostgreSQL's client programs, such as pg_dump, to connect to a database as the superuser.
func (pg *Postgres) Client(ctx context.Context, database, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(pg.bin, program), args...)
	// Any user can read a process's arguments, but not its environment.
	cmd.Env = append(environment(), "PGHOST="+loopback, "PGPORT="+strconv.Itoa(pg.port), "PGDATABASE="+database,
		"PGUSER="+superuser, "PGPASSWORD="+pg.Password, "PGSSLMODE=disable", "PGGSSENCMODE=disable", "PGCLIENTENCODING=UTF8")
	return cmd
}

// Psql runs a script up to its first error. Each statement commits by itself unless it is inside BEGIN.
func (pg *Postgres) Psql(ctx context.Context, database, script string) error {
	var messages strings.Builder
	cmd := pg.Client(ctx, database, "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--file=-")
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), &messages
	if err := cmd.Run(); err != nil {
		return cmp.Or(ctx.Err(), errors.New(cmp.Or(strings.TrimSpace(messages.String()), err.Error())))
	}
	return nil
}
