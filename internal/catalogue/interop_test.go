//go:build interop

package catalogue

import (
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"walmap/internal/interop"
)

const shop = "../../examples/shop"

func TestAsyncAPIPassesItsOfficialSchema(t *testing.T) {
	specs := interop.NPM(t, "@asyncapi/specs", "6.11.1")
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(specs, "schemas", "3.0.0-without-$id.json"))
	must(t, err)
	validate := func(text string) error {
		var document any
		must(t, yaml.Unmarshal([]byte(text), &document))
		return schema.Validate(document)
	}

	for _, dir := range []string{shop, "testdata/project"} {
		api, _ := written(t, dir)
		must(t, validate(api))
		for right, wrong := range map[string]string{"action: send": "action: sing", "type: record": "type: recrod"} {
			if validate(strings.Replace(api, right, wrong, 1)) == nil {
				t.Errorf("the schema passes %q", wrong)
			}
		}
	}
}

// visit uses the page as a reader would, and leaves what it saw in the title.
const visit = `<script>
const texts = (selector) => Array.from(document.querySelectorAll(selector)).filter((e) => e.offsetHeight).map((e) => e.textContent.trim());
const type = (text) => { search.value = text; search.dispatchEvent(new Event("input")); };
const middle = (e) => e.getBoundingClientRect().top + e.getBoundingClientRect().height / 2;
const seen = {};

type("ITM_NM quantity");
seen.found = texts("article > code");
seen.links = texts(".topic a");
seen.count = texts("#matches");

const figure = document.querySelector("article:not([hidden]) figure");
const field = Array.from(figure.querySelectorAll(".to li")).find((li) => li.textContent.startsWith("lines.product"));
field.dispatchEvent(new MouseEvent("mouseover", {bubbles: true}));
seen.lit = texts("li.lit");
const [from, to] = figure.querySelectorAll("li.lit"), curve = figure.querySelector("path.lit");
seen.meets = [String(Math.abs(middle(curve) - (middle(from) + middle(to)) / 2) < 2)];

document.querySelector("article:not([hidden]) .versions a").click();
seen.followed = texts("article:target > code");
seen.loaded = performance.getEntriesByType("resource").map((entry) => entry.name);
seen.tooWide = [String(document.documentElement.scrollWidth > innerWidth)];
document.title = JSON.stringify(seen);
</script>`

func TestThePageWorksInChromium(t *testing.T) {
	_, page := written(t, shop)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte(page+visit), 0o644))

	for _, size := range []string{"1400,900", "500,900"} {
		shown := interop.Output(t, exec.CommandContext(t.Context(), "chromium", "--headless", "--no-sandbox", "--disable-gpu",
			"--disable-background-networking", "--user-data-dir="+filepath.Join(dir, size), "--window-size="+size,
			"--dump-dom", "file://"+filepath.Join(dir, "index.html")))

		var seen map[string][]string
		title := regexp.MustCompile(`<title>(.*)</title>`).FindStringSubmatch(shown)[1]
		must(t, json.Unmarshal([]byte(html.UnescapeString(title)), &seen))
		want := map[string][]string{
			"found": {"shop.orders.v2.OrderPlaced"}, "links": {"OrderPlaced v2"}, "count": {"1 of 6 events"},
			"lit": {"itm_nm", "lines.product line.item.itm_nm"}, "meets": {"true"},
			"followed": {"shop.orders.v1.OrderPlaced"}, "loaded": {}, "tooWide": {"false"},
		}
		if diff := cmp.Diff(want, seen); diff != "" {
			t.Errorf("at %s:\n%s", size, diff)
		}
	}
}
