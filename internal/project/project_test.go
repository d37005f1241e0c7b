package project_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"walmap/internal/project"
	"walmap/mapping/spec"
)

const (
	settings = "version: 1\nname: desk\n"
	mapping  = "table: größen\ntopic: out\nkey: row.id\nevents:\n  - contract: a.B\n    on: insert\n"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder writes files. A content of "-> target" makes a link.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir
}

func TestEachMappingIsReadOnceAndInPathOrder(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(mapping)
	must(t, err)
	p := project.Load(folder(t, map[string]string{
		"walmap.yaml":                   "\ufeff" + strings.ReplaceAll(settings, "\n", " \r\n"),
		"mappings/z.YAML":               utf16,
		"mappings/a.yml":                "---\n" + strings.ReplaceAll(mapping, "\n", "\r") + "---\n",
		"mappings/..2027_01_02/m.yaml":  mapping,
		"mappings/..2027_01_02/n/o.yml": mapping,
		"mappings/..data":               "-> ..2027_01_02",
		"mappings/m.yaml":               "-> ..data/m.yaml",
		"mappings/n":                    "-> ..data/n",
		"mappings/loop":                 "-> .",
		"mappings/.#a.yml":              "-> ann@laptop.4711",
		"mappings/._a.yml":              "\x00\x05\x16\x07",
		"mappings/a.yml~":               mapping,
		"mappings/#a.yml#":              mapping,
		"mappings/a.yml.orig":           mapping,
	}))

	var files []string
	for _, m := range p.Mappings {
		files = append(files, m.File+" "+m.Table.Name.Name)
	}
	want := []string{"mappings/a.yml größen", "mappings/m.yaml größen", "mappings/n/o.yml größen", "mappings/z.YAML größen"}
	if !slices.Equal(files, want) || len(p.Findings) > 0 || p.Settings.Name != "desk" {
		t.Errorf("got %q\n%s", files, p.Findings)
	}
}

func TestAFolderThatCannotBeAProjectIsAFinding(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"-C DIR":                {},
		"rename walmap.yml":     {"walmap.yml": settings},
		"has no mappings":       {"walmap.yaml": settings, "mappings/a.txt": mapping},
		"larger than 4 MiB":     {"walmap.yaml": settings, "mappings/a.yaml": strings.Repeat("#", spec.MaxFileSize+1)},
		"a.yaml: cannot read":   {"walmap.yaml": settings, "mappings/a.yaml": "-> gone.yaml"},
		"shared: cannot read":   {"walmap.yaml": settings, "mappings/a.yaml": mapping, "mappings/shared": "-> ../gone"},
		"is not a regular file": {"walmap.yaml/a": "", "mappings/a.yaml": mapping},
	} {
		if found := project.Load(folder(t, files)).Findings; len(found) != 1 || !strings.Contains(found.Error(), want) {
			t.Errorf("want %q, got %s", want, found)
		}
	}
}

func TestTLSFilesReachAServerThatWantsAClientCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	p := project.Load(folder(t, map[string]string{
		"walmap.yaml": settings + "kafka:\n  tls: {ca_file: tls/a.pem, cert_file: tls/a.pem, key_file: tls/a.key, server_name: example.com}\n" +
			"registry:\n  tls: {ca_file: tls/a.key, cert_file: tls/a.pem, key_file: hunter2}\n",
		"tls/a.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"tls/a.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}))

	config, err := p.TLS(p.Settings.Kafka.TLS)
	must(t, err)
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config}}).Get(server.URL)
	must(t, err)
	must(t, response.Body.Close())

	_, err = p.TLS(p.Settings.Registry.TLS)
	if err == nil || strings.Count(err.Error(), "walmap.yaml:6:") != 2 || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("want findings for ca_file and key_file that show no path, got %v", err)
	}
}
