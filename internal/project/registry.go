package project

import (
	"slices"

	"walmap/internal/finding"
	"walmap/mapping"
	"walmap/mapping/spec"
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

// Uses gives, for each of a program's rules in order, its contract and then its key's contract if it has one.
func (p *Project) Uses(program *mapping.Program) (uses []registry.Use) {
	for _, rule := range program.Rules {
		uses = append(uses, p.use(rule.Topic, rule.State(), rule.Contract, false))
		if rule.KeyContract != nil {
			uses = append(uses, p.use(rule.Topic, rule.State(), rule.KeyContract, true))
		}
	}
	return uses
}

// DeclaredUses is Uses from the files alone, for commands that have no database to check the rules against.
func (p *Project) DeclaredUses() (uses []registry.Use, found finding.List) {
	for _, m := range p.Mappings {
		for _, rule := range m.Rules {
			for i, name := range []spec.Text{rule.Contract, rule.Key.Contract} {
				switch contract := p.Contracts.Contract(name.Value); {
				case contract != nil:
					uses = append(uses, p.use(rule.Topic.Value, rule.Has(spec.State), contract, i == 1))
				case name.Usable() && !p.Contracts.Broken(name.Value):
					found.Add(name.At, "unknown-contract", "no file in %s/ defines a record named %s", schemas.Folder, name.Value).
						Suggest(name.Value, p.Contracts.Names())
				}
			}
		}
	}
	return uses, found
}

func (p *Project) use(topic string, state bool, contract *schemas.Contract, isKey bool) registry.Use {
	strategy := registry.Strategy(p.Settings.Topics[topic].Subjects)
	if strategy == "" && state {
		strategy = registry.Topic
	}
	return registry.Use{Subject: registry.Subject(strategy, topic, contract.Name, isKey), Contract: contract}
}

// Topics gives the topics that the mappings name, sorted.
func (p *Project) Topics() []string {
	var topics []string
	for _, m := range p.Mappings {
		for _, rule := range m.Rules {
			if rule.Topic.Usable() {
				topics = append(topics, rule.Topic.Value)
			}
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}
