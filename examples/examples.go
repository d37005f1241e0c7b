// Package examples embeds the shop project, so that `walmap demo` needs no files.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed shop
var files embed.FS

// Shop gives the project in examples/shop.
func Shop() fs.FS {
	shop, _ := fs.Sub(files, "shop") // fails only on a malformed name
	return shop
}
