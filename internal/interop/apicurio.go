//go:build interop

package interop

import (
	"embed"
	"net"
	"net/http"
	"os"
	"path/filepath"
)

// apicurioProject assembles the registry, with in-memory storage, from its parts on Maven Central.
//
//go:embed apicurio
var apicurioProject embed.FS

// StartApicurio starts an empty Apicurio Registry, and gives the URL of its Confluent-compatible API.
func StartApicurio(t T, javaOptions ...string) string {
	t.Helper()
	pom, err := apicurioProject.ReadFile("apicurio/pom.xml")
	must(t, err)
	folder := installed(t, "apicurio", string(pom), func(folder string) {
		must(t, os.CopyFS(folder, apicurioProject))
		maven(t, filepath.Join(folder, "apicurio"), "--settings", "settings.xml", "package")
	})

	address := freeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	url := "http://" + address + "/apis/ccompat/v6"
	jar := filepath.Join(folder, "apicurio", "target", "registry-1-runner.jar")
	arguments := append([]string{"-Dquarkus.http.host=" + host, "-Dquarkus.http.port=" + port}, javaOptions...)
	Launch(t, java(append(arguments, "-jar", jar)...)).Await(t, "Apicurio to start", func() bool {
		response, err := http.Get(url + "/subjects")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return url
}
