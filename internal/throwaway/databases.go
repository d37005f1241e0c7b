package throwaway

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const objectInUse = "55006"

// CreateDatabase copies a database that has no sessions. template0 is an empty one.
func (pg *Postgres) CreateDatabase(ctx context.Context, name, template string) error {
	return pg.administer(ctx, func(conn *pgx.Conn) error {
		statement := "CREATE DATABASE " + pgx.Identifier{name}.Sanitize() + " TEMPLATE " + pgx.Identifier{template}.Sanitize()
		if major, _ := strconv.Atoi(digits.FindString(conn.PgConn().ParameterStatus("server_version"))); major >= 15 {
			statement += " STRATEGY FILE_COPY" // as older versions do; the default writes all of it to the log as well
		}
		_, err := conn.Exec(ctx, statement)
		return err
	})
}

// DropDatabase drops a database with its sessions and replication slots.
func (pg *Postgres) DropDatabase(ctx context.Context, name string) error {
	return pg.administer(ctx, func(conn *pgx.Conn) error {
		// FORCE gives up on a slot that is in use, and a slot is free only once its session has ended.
		for {
			_, err := conn.Exec(ctx, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", name)
			if err == nil {
				_, err = conn.Exec(ctx, "DROP DATABASE "+pgx.Identifier{name}.Sanitize()+" (FORCE)")
			}
			if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != objectInUse {
				return err
			}
			time.Sleep(10 * time.Millisecond)
		}
	})
}

func (pg *Postgres) administer(ctx context.Context, do func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, pg.URL("postgres"))
	if err == nil {
		err = errors.Join(do(conn), conn.Close(ctx))
	}
	if err != nil {
		return pg.failure(err)
	}
	return nil
}
