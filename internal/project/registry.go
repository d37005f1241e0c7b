package project

import (
	"walmap/registry"
	"walmap/schemas"
)

// Registry gives a client of the project's registry, without connecting.
func (p *Project) Registry() (*registry.Client, error) {
	settings := p.Settings.Registry
	security, err := p.TLS(settings.TLS)
	if err != nil {
		return nil, err
	}
	return registry.New(registry.Config{
		URL: settings.URL, Username: settings.Username, Password: settings.Password, Token: settings.Token,
		TLS: security, Level: schemas.Level(settings.Compatibility),
	})
}
