//go:build interop

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"walmap/internal/clitest"
	"walmap/internal/interop"
)

func TestThePythonConsumerCountsEachOrderOnce(t *testing.T) {
	shop := shopWithOrders(t, 4)
	python, file := interop.Python(t, "requirements.txt"), filepath.Join(t.TempDir(), "revenue.sqlite")
	readUntil := func(group, last string) string {
		log, err := os.Create(filepath.Join(t.TempDir(), "log"))
		clitest.Must(t, err)
		defer log.Close()
		consumer := exec.Command(python, "revenue.py", file)
		consumer.Stdout = log
		defer start(t, shop, group, consumer)()
		var printed []byte
		clitest.Await(t, last, func() bool {
			printed, _ = os.ReadFile(log.Name())
			return strings.Contains(string(printed), last)
		})
		return string(printed)
	}

	first := readUntil("first", "order 4: ")
	shop.DB.Exec("INSERT INTO erp.ord_hdr (ord_no, ord_dt, tot_cents) VALUES (5, 20260302, 1000)")
	shop.CatchUp()
	again := readUntil("second", "order 5: ")

	if !strings.Contains(first, "order 4: 2026-03-02 is at 5 cents") {
		t.Errorf("at first:\n%s", first)
	}
	if strings.Count(again, "seen before") != 4 || !strings.Contains(again, "order 5: 2026-03-02 is at 1005 cents") {
		t.Errorf("delivered again:\n%s", again)
	}
}
