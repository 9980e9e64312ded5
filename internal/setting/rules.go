package setting

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Default returns settings that have every default of their declaration.
func Default[T any]() (settings T) {
	applyDefaults(reflect.ValueOf(&settings).Elem(), func(Field) bool { return true })
	return settings
}

// Filled returns the settings with its default in each that was left out. It does not follow pointers or lists.
func Filled[T any](settings T) T {
	applyDefaults(reflect.ValueOf(&settings).Elem(), func(f Field) bool { return f.Optional })
	return settings
}

// applyDefaults sets the chosen fields of a struct, where they are zero.
func applyDefaults(v reflect.Value, chosen func(Field) bool) {
	for _, f := range Fields(v.Type()) {
		switch field := v.FieldByIndex(f.Index); {
		case f.Default == "" && field.Kind() == reflect.Struct:
			applyDefaults(field, chosen)
		case f.Default != "" && field.IsZero() && chosen(f):
			field.Set(f.parsedDefault)
		}
	}
}

// parseDefault reads a default as a file's value is read, so that a faulty declaration fails every test.
func (f Field) parseDefault() reflect.Value {
	value := reflect.New(f.Type).Elem()
	d := &decoder{Document: &Document{}, places: Places{}}
	if err := d.decode(&yaml.Node{Kind: yaml.ScalarNode, Value: f.Default}, target{value, f, f.Key}); err != nil {
		panic(err)
	}
	return value
}

// Check holds settings that were made in Go to the rules that a file is held to. name is their section's.
func Check[T any](name string, settings T) error {
	if err := check(target{Value: reflect.ValueOf(settings), name: name}); err != nil {
		return err
	}
	return nil
}

func check(t target) *problem.Error {
	var parts []target
	switch t.Kind() {
	case reflect.Pointer:
		if !t.IsNil() {
			parts = append(parts, target{t.Elem(), t.rules, t.name})
		}
	case reflect.Struct:
		return checkFields(t)
	case reflect.Slice:
		for i := range t.Len() {
			parts = append(parts, t.item(i))
		}
	case reflect.Map:
		for key, value := range t.Seq2() {
			parts = append(parts, t.child(value, key.String()))
		}
		slices.SortFunc(parts, func(a, b target) int { return strings.Compare(a.name, b.name) })
	default:
		return checkScalar(t)
	}
	for _, part := range parts {
		if err := check(part); err != nil {
			return err
		}
	}
	return nil
}

func checkFields(t target) *problem.Error {
	for _, f := range Fields(t.Type()) {
		field := t.field(f)
		// A required number may be zero.
		if f.Required && field.IsZero() && !field.CanFloat() && !field.CanInt() && field.Kind() != reflect.Struct {
			return problem.BadSetting(field.name, "it is missing")
		}
		if f.Optional && field.IsZero() {
			continue
		}
		if err := check(field); err != nil {
			return err
		}
	}
	return nil
}

func checkScalar(t target) *problem.Error {
	var valid bool
	switch {
	case t.Kind() == reflect.String:
		valid = t.rules.Enum == nil || slices.Contains(t.rules.Enum, t.String())
	case t.CanInt() || t.CanUint() || t.CanFloat():
		v := t.Convert(reflect.TypeFor[float64]()).Float()
		valid = t.rules.allows(v) || t.rules.Has(Automatic) && v == Auto
	default:
		return nil
	}
	if valid {
		return nil
	}
	return problem.BadSetting(t.name, "it must be %s, not %s", t.wanted(), problem.Quote(fmt.Sprint(t.Value)))
}

func (f Field) allows(v float64) bool {
	least, err := strconv.ParseFloat(f.Minimum, 64)
	most, err2 := strconv.ParseFloat(f.Maximum, 64)
	return !math.IsNaN(v) && !math.IsInf(v, 0) && (err != nil || v >= least) && (err2 != nil || v <= most)
}

func (f Field) bounds() string {
	switch {
	case f.Minimum != "" && f.Maximum != "":
		return " from " + f.Minimum + " to " + f.Maximum
	case f.Minimum != "":
		return " of at least " + f.Minimum
	case f.Maximum != "":
		return " of at most " + f.Maximum
	}
	return ""
}

// wanted says in words which values a scalar setting takes.
func (t target) wanted() string {
	words := "a whole number" + t.rules.bounds()
	switch {
	case t.rules.Enum != nil:
		words = "one of " + strings.Join(t.rules.Enum, ", ")
	case t.Kind() == reflect.String:
		words = "text"
	case t.Kind() == reflect.Bool:
		words = "true or false"
	case t.CanFloat():
		words = "a number" + t.rules.bounds()
	}
	if t.rules.Has(Automatic) {
		return "auto, or " + words
	}
	return words
}
