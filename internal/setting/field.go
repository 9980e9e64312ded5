// Package setting reads, checks and completes option structs as their tags declare them, whether they come from
// YAML or from Go.
//
// The json tag names a setting. The jsonschema tag may give required, enum, minimum, maximum and default.
// Under omitempty or omitzero, a zero stands for a setting that was left out.
// The form tag lists the short ways in which a setting may be written; see Form.
// Any list may be written as its one item, and text keeps its spelling: 007 is not 7.
package setting

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Form is a way to write a setting.
type Form string

// The forms.
const (
	Path  Form = "path"  // relative to where it was written, unless it is the keyword tag's word
	Bare  Form = "bare"  // its value alone stands for the whole struct
	Word  Form = "word"  // its name alone stands for the whole struct
	Keys  Form = "keys"  // a map that may be a list of its keys
	Range Form = "range" // a list of numbers that may be written 1-8

	Automatic Form = "auto" // a number that may be the word auto, which is held as Auto
)

// Field is one setting of a struct.
type Field struct {
	reflect.StructField
	Key              string
	Owner            reflect.Type // declares it
	Required         bool
	Enum             []string
	Minimum, Maximum string
	Default          string
	Optional         bool // a zero means that it was left out

	parsedDefault reflect.Value
}

// Has reports whether the setting takes a form.
func (f Field) Has(form Form) bool {
	return slices.Contains(strings.Split(f.Tag.Get("form"), ","), string(form))
}

// Fields returns the settings of a struct, with those of the structs that it embeds.
func Fields(t reflect.Type) []Field {
	fields, known := declared.Load(t)
	if !known {
		fields, _ = declared.LoadOrStore(t, readTags(t))
	}
	return fields.([]Field)
}

// declared keeps each struct's fields, since every fit of a study checks its settings.
var declared sync.Map

func readTags(t reflect.Type) (fields []Field) {
	for _, own := range reflect.VisibleFields(t) {
		key, flags, _ := strings.Cut(own.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		f := Field{StructField: own, Key: key, Owner: t, Optional: strings.Contains(flags, "omit")}
		if parents := own.Index[:len(own.Index)-1]; len(parents) > 0 {
			f.Owner = t.FieldByIndex(parents).Type
		}
		for rule := range strings.SplitSeq(own.Tag.Get("jsonschema"), ",") {
			switch name, value, _ := strings.Cut(rule, "="); name {
			case "required":
				f.Required = true
			case "enum":
				f.Enum = append(f.Enum, value)
			case "minimum":
				f.Minimum = value
			case "maximum":
				f.Maximum = value
			case "default":
				f.Default = value
			}
		}
		if f.Default != "" {
			f.parsedDefault = f.parseDefault()
		}
		fields = append(fields, f)
	}
	return fields
}
