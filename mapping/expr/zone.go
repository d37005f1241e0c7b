package expr

import (
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no zone files
)

// zoneName is the form of an IANA name. It leaves out what else a machine's zone folder holds, such as localtime.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

// zones holds each zone that has been found, by name.
var zones sync.Map

// findZone gives nil if there is no such zone. It refuses the machine's own, which would differ between machines.
func findZone(name string) *time.Location {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location)
	}
	if name == "Local" || !zoneName.MatchString(name) {
		return nil
	}
	kept := strings.Clone(name) // the name may be borrowed from a row
	zone, err := time.LoadLocation(kept)
	if err != nil {
		return nil
	}
	zones.Store(kept, zone)
	return zone
}
