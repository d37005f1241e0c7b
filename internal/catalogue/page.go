package catalogue

import (
	"bytes"
	"embed"
	"html/template"
)

//go:embed page.html page.css page.js
var pageFiles embed.FS

// page gives one file that loads nothing else, and is complete without its script.
func (c *catalogue) page() ([]byte, error) {
	parsed, err := template.ParseFS(pageFiles, "page.*")
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = parsed.ExecuteTemplate(&page, "page.html", c)
	return page.Bytes(), err
}
