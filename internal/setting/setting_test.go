package setting

import (
	"reflect"
	"strings"
	"testing"
)

type oven struct {
	Name   string   `json:"name" jsonschema:"required" form:"bare"`
	Heat   float64  `json:"heat" jsonschema:"minimum=0,maximum=300,default=180"`
	Fan    string   `json:"fan,omitempty" jsonschema:"enum=on,enum=off,default=on"`
	Trays  []int    `json:"trays,omitempty" jsonschema:"minimum=1" form:"range"`
	Dishes []string `json:"dishes,omitempty"`
}

type kitchen struct {
	Oven oven `json:"oven"`
}

func read(text string, overrides ...string) (k kitchen, err error) {
	d, err := Parse([]byte(text), "k.yaml", ".", ".")
	for _, override := range overrides {
		if err == nil {
			err = d.Set(override)
		}
	}
	if err == nil {
		_, err = Decode(d, &k)
	}
	return Filled(k), err
}

func TestShortFormsAndDefaults(t *testing.T) {
	for text, want := range map[string]oven{
		"oven: left":                              {Name: "left", Heat: 180, Fan: "on"},
		"oven: {name: 007, heat: 0, fan: off}":    {Name: "007", Fan: "off"},
		"oven: {name: a, trays: 2-4, dishes: no}": {Name: "a", Heat: 180, Fan: "on", Trays: []int{2, 3, 4}, Dishes: []string{"no"}},
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got.Oven, want) {
			t.Errorf("%s gives %+v, %v", text, got.Oven, err)
		}
	}
	if got, err := read("oven: {name: a, heat: 20, fan: off}", "oven.heat=", "oven.name=b"); err != nil || got.Oven.Heat != 180 ||
		got.Oven.Name != "b" || got.Oven.Fan != "off" {
		t.Errorf("the overrides give %+v, %v", got.Oven, err)
	}
}

func TestAFileAndGoAreHeldToOneRule(t *testing.T) {
	for text, made := range map[string]oven{
		"heat: 301": {Name: "a", Heat: 301}, "fan: slow": {Name: "a", Fan: "slow"}, "trays: [0]": {Name: "a", Trays: []int{0}},
	} {
		key, _, _ := strings.Cut(text, ":")
		_, fromFile := read("oven:\n  name: a\n  " + text)
		fromGo := Check("oven", made)
		if fromFile == nil || fromGo == nil || !strings.HasPrefix(fromGo.Error(), "oven."+key) ||
			fromFile.Error() != "k.yaml:3: "+fromGo.Error() {
			t.Errorf("%s: a file gets %v, and Go %v", text, fromFile, fromGo)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, words := range map[string]string{
		"oven: {name: a, haet: 1}": `did you mean "heat"`, "oven: {heat: 1}": "name", "oven: {name: a, heat: hot}": "oven.heat",
		"oven: {name: a, name: b}": "name", "oven: [": "k.yaml",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s gives %v, without %q", text, err, words)
		}
	}
}
