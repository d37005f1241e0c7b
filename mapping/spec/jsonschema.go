package spec

import "embed"

// JSONSchemas holds jsonschema/settings.json, mapping.json and test.json, by which editors complete and check files.
//
//go:embed jsonschema/*.json
var JSONSchemas embed.FS
