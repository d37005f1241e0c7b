package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"walmap/internal/clitest"
	"walmap/internal/pgtest"
	"walmap/internal/throwaway"
)

// BenchmarkLargeProject has 500 tables of 20 columns, and two versions of a contract for each.
func BenchmarkLargeProject(b *testing.B) {
	schema, tables := largeSchema(500, 20)
	db := pgtest.Server(b, throwaway.PostgresOptions{})
	db.Exec(schema)
	kafka, err := throwaway.StartKafka()
	if err != nil {
		b.Fatal(err)
	}
	defer kafka.Close()
	registry, err := throwaway.StartRegistry()
	if err != nil {
		b.Fatal(err)
	}
	defer registry.Close()
	b.Setenv("DATABASE_URL", db.URL)
	b.Setenv("KAFKA_BROKERS", kafka.Brokers()[0])
	b.Setenv("REGISTRY_URL", registry.URL())
	draft := func(b *testing.B, dir string) {
		clitest.Succeed(b, append([]string{"-C", dir, "init", "--name=large"}, tables...)...)
	}
	dir := b.TempDir()
	draft(b, dir)
	addSecondVersions(b, dir)
	if err := os.WriteFile(filepath.Join(dir, "schema.sql"), []byte(schema), 0o600); err != nil {
		b.Fatal(err)
	}
	clitest.Succeed(b, "-C", dir, "registry", "push")

	b.Run("init", func(b *testing.B) {
		for b.Loop() {
			draft(b, b.TempDir())
		}
	})
	for _, command := range []string{"check", "check --sql schema.sql"} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				clitest.Succeed(b, append([]string{"-C", dir}, strings.Fields(command)...)...)
			}
		})
	}
}

func largeSchema(tables, columns int) (script string, names []string) {
	var sql strings.Builder
	for table := range tables {
		names = append(names, fmt.Sprintf("t%d", table))
		fmt.Fprintf(&sql, "CREATE TABLE t%d (id bigint PRIMARY KEY", table)
		for column := range columns - 1 {
			fmt.Fprintf(&sql, ", c%d %s", column, []string{"text", "numeric(12,2)", "timestamptz", "integer"}[column%4])
		}
		fmt.Fprintf(&sql, "); ALTER TABLE t%d REPLICA IDENTITY FULL;\n", table)
	}
	return sql.String(), names
}

func addSecondVersions(b *testing.B, dir string) {
	mappings, _ := filepath.Glob(filepath.Join(dir, "mappings", "*"))
	contracts, _ := filepath.Glob(filepath.Join(dir, "schemas", "*"))
	for _, path := range append(mappings, contracts...) {
		text, err := os.ReadFile(path)
		if err == nil {
			second := strings.ReplaceAll(string(text), "large.v1", "large.v2")
			err = os.WriteFile(filepath.Join(filepath.Dir(path), "v2."+filepath.Base(path)), []byte(second), 0o600)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
