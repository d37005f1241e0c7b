package catalogue

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
)

const (
	avroFormat     = "application/vnd.apache.avro+json;version=1.9.0"
	bindingVersion = "0.5.0"
)

// object is a JSON object that keeps its order, as keys and values in turn. Empty values are left out.
type object []any

func (o object) MarshalJSON() ([]byte, error) {
	var members []string
	for pair := range slices.Chunk(o, 2) {
		value, err := json.Marshal(pair[1])
		if err != nil {
			return nil, err
		}
		if !slices.Contains([]string{`""`, "0", "null", "{}"}, string(value)) {
			members = append(members, quote(fmt.Sprint(pair[0]))+":"+string(value))
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func reference(path ...string) object {
	return object{"$ref", "#/" + strings.Join(path, "/")}
}

// asyncAPI names no servers, since their addresses belong to a deployment.
func (c *catalogue) asyncAPI() ([]byte, error) {
	var channels, operations object
	contracts := sha256.New()
	for _, t := range c.Topics {
		var messages object
		var references []object
		for _, e := range t.Events {
			messages, references = append(messages, e.Name, e.message(t)), append(references, reference("channels", t.Name, "messages", e.Name))
			fmt.Fprintln(contracts, t.Name, e.JSON())
		}
		channels = append(channels, t.Name, object{"address", t.Name, "bindings", object{"kafka", t.binding()}, "messages", messages})
		operations = append(operations, "publish."+t.Name, object{"action", "send", "channel", reference("channels", t.Name), "messages", references})
	}
	document, err := json.Marshal(object{
		"asyncapi", "3.0.0",
		"info", object{
			"title", c.Name + " events",
			"version", fmt.Sprintf("%.6x", contracts.Sum(nil)),
			"description", "Values are Avro in the Confluent framing, with CloudEvents headers. Read with isolation.level=read_committed.",
		},
		"defaultContentType", "application/avro",
		"channels", channels,
		"operations", operations,
		"components", object{"schemas", c.headerSchemas()},
	})
	if err != nil {
		return nil, err
	}
	return yaml.Dump(yamlNode(gjson.ParseBytes(document)), yaml.WithLineWidth(120))
}

func (t *topic) binding() object {
	var configuration object
	if t.State {
		configuration = object{"cleanup.policy", []string{"compact"}}
	}
	return object{
		"partitions", t.settings.Partitions, "replicas", t.settings.Replicas,
		"topicConfiguration", configuration, "bindingVersion", bindingVersion,
	}
}

func (e *event) message(t *topic) object {
	var descriptions []string
	var key, headers object
	for _, r := range e.Rules {
		if r.Topic.Value != t.Name {
			continue
		}
		description := r.Summary()
		if r.When.Given() {
			description += " Condition: " + codeSpan(r.When.Value) + "."
		}
		descriptions = append(descriptions, description+" Subject: "+codeSpan(r.Subject)+".")
		if key = (object{"type", "string"}); r.KeyContract != nil {
			key = object{"type", "object", "description", "Avro: " + r.KeyContract.Name, "x-avro-schema", json.RawMessage(r.KeyContract.JSON())}
		}
		for _, header := range r.Headers {
			if !slices.ContainsFunc(headers, func(part any) bool { return part == any(header.Name.Value) }) {
				headers = append(headers, header.Name.Value, json.RawMessage(`{"type":"string"}`))
			}
		}
	}
	allHeaders := reference("components", "schemas", "cloudEventsHeaders")
	if len(headers) > 0 {
		allHeaders = object{"allOf", []object{allHeaders, {"type", "object", "properties", headers}}}
	}
	return object{
		"name", e.Name, "title", e.Short, "summary", e.Record.Doc(), "description", strings.Join(descriptions, "\n\n"),
		"headers", allHeaders,
		"payload", object{"schemaFormat", avroFormat, "schema", json.RawMessage(payload(gjson.Parse(e.JSON())))},
		"bindings", object{"kafka", object{
			"key", key, "schemaIdLocation", "payload", "schemaIdPayloadEncoding", "confluent", "bindingVersion", bindingVersion,
		}},
	}
}

// codeSpan keeps text from being read as Markdown.
func codeSpan(text string) string {
	fence := strings.Repeat("`", strings.Count(text, "`")+1)
	if text = strings.Join(strings.Fields(text), " "); len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Headers gives the headers that walmap sets.
func (c *catalogue) Headers() []line {
	return []line{
		{Name: "ce_type", Detail: "The contract's full name."},
		{Name: "ce_id", Detail: "Unique to the event, and the same whenever it is sent again: deduplicate on this."},
		{Name: "ce_sequence", Detail: "Rises strictly, compared byte by byte, in publishing order."},
		{Name: "ce_time", Detail: "The time of the commit, or of the start of a load, in RFC 3339."},
		{Name: "ce_snapshot", Detail: "true on an event made from a row that was already there; otherwise absent."},
		{Name: "ce_source", Detail: "/walmap/" + c.Name},
		{Name: "ce_specversion", Detail: "1.0"},
		{Name: "content-type", Detail: "application/avro"},
	}
}

func (c *catalogue) headerSchemas() object {
	var properties object
	for _, header := range c.Headers() {
		properties = append(properties, header.Name, object{"type", "string", "description", header.Detail})
	}
	return object{"cloudEventsHeaders", object{"type", "object", "properties", properties}}
}

// ambiguous matches text that a reader of YAML 1.1 or 1.2 might take for something else.
var ambiguous = regexp.MustCompile(`^(?:[^A-Za-z_$]|(?i:y|n|yes|no|on|off|true|false|null)?$)`)

// yamlNode keeps the order of keys, and the spelling of numbers.
func yamlNode(v gjson.Result) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: v.Raw}
	switch v.Type {
	case gjson.String:
		if n.Value, n.Tag = v.Str, "!!str"; ambiguous.MatchString(v.Str) {
			n.Style = yaml.DoubleQuotedStyle
		}
	case gjson.JSON:
		if n.Kind, n.Value = yaml.SequenceNode, ""; v.IsObject() {
			n.Kind = yaml.MappingNode
		}
		v.ForEach(func(key, member gjson.Result) bool {
			if v.IsObject() {
				n.Content = append(n.Content, yamlNode(key))
			}
			n.Content = append(n.Content, yamlNode(member))
			return true
		})
	}
	return n
}
