package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker through the Makefile.
var version string

func versionText() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version, "(devel)")
	}
	return version
}

func (a *app) versionCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:     "version",
		Short:   "Print walmap's version",
		Example: "  walmap version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			document := map[string]string{"version": versionText(), "go": runtime.Version(), "platform": platform}
			return a.report(document, fmt.Sprintf("walmap %s (%s, %s)", versionText(), runtime.Version(), platform))
		},
	})
}
