package expr

import (
	"archive/zip"
	_ "embed" // for the zone data
	"io/fs"
	"strings"
	"sync"
	"time"
)

// zoneData is the IANA time zone database, which is in the public domain, as Go ships it. With time/tzdata the
// machine's own files would come first, and two machines could then make different events of one row.
//
//go:generate cp $GOROOT/lib/time/zoneinfo.zip .
//go:embed zoneinfo.zip
var zoneData string

// zones loads each zone when it is first asked for. It has every name in lower case too.
var zones = sync.OnceValue(func() map[string]func() *time.Location {
	loaders := map[string]func() *time.Location{}
	for _, name := range zoneNames() {
		loaders[strings.ToLower(name)] = sync.OnceValue(func() *time.Location {
			return must(time.LoadLocationFromTZData(name, must(fs.ReadFile(zoneArchive(), name))))
		})
		loaders[name] = loaders[strings.ToLower(name)]
	}
	return loaders
})

var zoneArchive = sync.OnceValue(func() *zip.Reader {
	return must(zip.NewReader(strings.NewReader(zoneData), int64(len(zoneData))))
})

func zoneNames() []string {
	var names []string
	for _, file := range zoneArchive().File {
		names = append(names, file.Name)
	}
	return names
}

// findZone ignores case, as PostgreSQL does. It gives nil if there is no such zone.
func findZone(name string) *time.Location {
	load, ok := zones()[name]
	if !ok {
		load, ok = zones()[strings.ToLower(name)]
	}
	if !ok {
		return nil
	}
	return load()
}

// must is for reading the embedded data, all of which a test loads.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
