package nemesis

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// application is writers that commit, roll back and reconnect.
type application struct {
	stop    context.CancelFunc
	writers sync.WaitGroup
	mutex   sync.Mutex
}

func (s *stage) startWriters() {
	ctx, stop := context.WithCancel(s.t.Context())
	s.stop = stop
	s.t.Cleanup(s.stopWriters)
	for range 3 {
		dice := rand.New(rand.NewPCG(s.dice.Uint64(), 0))
		s.writers.Go(func() {
			for ctx.Err() == nil {
				s.noteWriterError(s.connected(func(conn *pgx.Conn) (err error) {
					for ; err == nil && ctx.Err() == nil; time.Sleep(time.Duration(dice.IntN(40)) * time.Millisecond) {
						_, err = conn.Exec(s.t.Context(), transaction(dice))
					}
					return err
				}))
				time.Sleep(50 * time.Millisecond)
			}
		})
	}
}

func (s *stage) stopWriters() {
	s.stop()
	s.writers.Wait()
}

// noteWriterError passes over lost connections and a server that is stopping or starting.
func (s *stage) noteWriterError(err error) {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && !strings.HasPrefix(refused.Code, "57P") {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.history.writerErrors = append(s.history.writerErrors, err)
	}
}

// transaction takes its locks in one order, so that writers never deadlock.
func transaction(dice *rand.Rand) string {
	var sql strings.Builder
	sql.WriteString("BEGIN;")
	if dice.IntN(60) == 0 {
		fmt.Fprintf(&sql, "UPDATE branch SET name = 'name %d' WHERE id = %d;", dice.Uint32(), dice.IntN(4))
	}
	for id := dice.IntN(12); id < 25; id += dice.IntN(14) {
		token, card := dice.Int64N(1<<50), dice.IntN(3)
		upsert := fmt.Sprintf(`INSERT INTO account VALUES (%d, %d, %d, nextval('version')) ON CONFLICT (id)
			DO UPDATE SET branch = excluded.branch, token = excluded.token, version = nextval('version')`, id, dice.IntN(5), token)
		statement := pick(dice, []string{
			upsert, upsert, upsert,
			fmt.Sprintf("DELETE FROM account WHERE id = %d", id),
			fmt.Sprintf("INSERT INTO card VALUES (%d, %d, %d) ON CONFLICT (account, number) DO UPDATE SET token = excluded.token", id, card, token),
			fmt.Sprintf("DELETE FROM card WHERE (account, number) = (%d, %d)", id, card),
		})
		if dice.IntN(10) == 0 {
			statement = "SAVEPOINT attempt;" + statement + ";ROLLBACK TO attempt"
		}
		fmt.Fprintf(&sql, "SELECT pg_advisory_xact_lock(%d);%s;", id, statement)
	}
	if dice.IntN(10) == 0 {
		return sql.String() + "ROLLBACK"
	}
	return sql.String() + "COMMIT"
}
