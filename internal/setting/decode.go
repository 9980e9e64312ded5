package setting

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// mostValues stops aliases that multiply each other.
const mostValues = 10_000_000

type decoder struct {
	*Document
	places Places
	values int
}

// target is a value to fill, with the rules of the setting that it is, or is part of.
type target struct {
	reflect.Value
	rules Field
	name  string
}

func (t target) child(v reflect.Value, key string) target {
	return target{v, t.rules, strings.TrimPrefix(t.name+"."+key, ".")}
}

// item returns an element of a list. Only a struct has settings of its own, and so needs its position in its name.
func (t target) item(i int) target {
	if t.Type().Elem().Kind() == reflect.Struct {
		return t.child(t.Index(i), strconv.Itoa(i))
	}
	return target{t.Index(i), t.rules, t.name}
}

// Decode fills the struct that into points to. An optional setting that the file leaves out stays zero; see Filled.
func Decode[T any](d *Document, into *T) (Places, error) {
	state := &decoder{Document: d, places: Places{"": d.name}}
	if err := state.decode(d.root, target{Value: reflect.ValueOf(into).Elem()}); err != nil {
		return nil, err
	}
	return state.places, nil
}

func (d *decoder) fault(n *yaml.Node, t target, format string, args ...any) *problem.Error {
	return problem.BadSetting(t.name, format, args...).At(d.place(n))
}

func (d *decoder) mismatch(n *yaml.Node, t target, wanted string) *problem.Error {
	switch {
	case n.Kind == yaml.SequenceNode:
		return d.fault(n, t, "it must be %s, not a list", wanted)
	case n.Kind == yaml.MappingNode:
		return d.fault(n, t, "it must be %s, not keys with values", wanted).
			WithHint("check the indentation, and put quotes around text that holds { or a colon")
	case n.Value == "":
		return d.fault(n, t, "it has no value, and must be %s", wanted)
	}
	return d.fault(n, t, "it must be %s, not %s", wanted, problem.Quote(n.Value))
}

func (d *decoder) decode(n *yaml.Node, t target) *problem.Error {
	d.values++
	if d.values > mostValues {
		return d.fault(n, t, "the pipeline is past the limit of %d values", mostValues)
	}
	n = resolve(n)
	switch t.Kind() {
	case reflect.Pointer:
		t.Set(reflect.New(t.Type().Elem()))
		return d.decode(n, target{t.Elem(), t.rules, t.name})
	case reflect.Struct:
		return d.decodeStruct(n, t)
	case reflect.Slice:
		return d.decodeList(n, t)
	case reflect.Map:
		return d.decodeMap(n, t)
	}
	return d.decodeScalar(n, t)
}

// entries calls visit with each key of a mapping, once.
func (d *decoder) entries(n *yaml.Node, t target, visit func(key, value *yaml.Node) *problem.Error) *problem.Error {
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := resolve(pair[0])
		if key.Kind != yaml.ScalarNode {
			return d.mismatch(key, t, "a plain key")
		}
		if seen[key.Value] {
			return d.fault(key, t, "the key %s is given twice", problem.Quote(key.Value)).WithHint("keep one")
		}
		seen[key.Value] = true
		d.places[t.child(t.Value, key.Value).name] = d.place(key)
		if err := visit(key, resolve(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

func (t target) field(f Field) target {
	child := t.child(t.FieldByIndex(f.Index), f.Key)
	child.rules = f
	return child
}

func keysOf(fields []Field) (keys []string) {
	for _, f := range fields {
		keys = append(keys, f.Key)
	}
	return keys
}

func (d *decoder) decodeStruct(n *yaml.Node, t target) *problem.Error {
	applyDefaults(t.Value, func(f Field) bool { return !f.Optional })
	fields := Fields(t.Type())
	keys := keysOf(fields)
	empty := isNull(n) && n.Value == "" && !slices.ContainsFunc(fields, func(f Field) bool { return f.Has(Bare) })
	if n.Kind != yaml.MappingNode && !empty {
		return d.decodeShort(n, t, fields)
	}
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Has(Bare) && f.Type.Kind() == reflect.Map }); i >= 0 {
		return d.decodeShort(n, t, fields[i:i+1]) // the keys are the map's own
	}
	given := map[string]bool{}
	err := d.entries(n, t, func(key, value *yaml.Node) *problem.Error {
		i := slices.Index(keys, key.Value)
		given[key.Value] = true
		if i < 0 {
			return d.fault(key, t, "unknown key %s; did you mean %q?", problem.Quote(key.Value), problem.Nearest(key.Value, keys)).
				WithHint("the keys here are %s", strings.Join(keys, ", "))
		}
		return d.decode(value, t.field(fields[i]))
	})
	for _, f := range fields {
		if err == nil && f.Required && !given[f.Key] {
			err = d.fault(n, t.field(f), "it is missing")
		}
	}
	return err
}

// decodeShort reads a struct that is written as one of its values, or as one of its keys.
func (d *decoder) decodeShort(n *yaml.Node, t target, fields []Field) *problem.Error {
	var last *problem.Error
	for _, f := range fields {
		switch {
		case f.Has(Word) && n.Value == f.Key:
			return d.decode(&yaml.Node{Kind: yaml.MappingNode, Line: n.Line}, t.field(f))
		case f.Has(Bare):
			if last = d.decode(n, target{t.FieldByIndex(f.Index), f, t.name}); last == nil {
				return nil
			}
		}
	}
	if last != nil {
		return last
	}
	keys := keysOf(fields)
	return d.mismatch(n, t, "keys with values").
		WithHint("write KEY: VALUE, with a space after the colon; the keys here are %s", strings.Join(keys, ", "))
}

func (d *decoder) decodeList(n *yaml.Node, t target) (err *problem.Error) {
	items := n.Content
	if n.Kind != yaml.SequenceNode {
		items = []*yaml.Node{n}
	}
	if len(items) == 0 && t.rules.Has(Bare) {
		return d.fault(n, t, "the list is empty")
	}
	if t.rules.Has(Range) {
		if items, err = d.expandRanges(items, t); err != nil {
			return err
		}
	}
	t.Set(reflect.MakeSlice(t.Type(), len(items), len(items)))
	for i, item := range items {
		element := t.item(i)
		if element.Kind() == reflect.Struct {
			d.places[element.name] = d.place(item)
		}
		if err := d.decode(item, element); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) expandRanges(items []*yaml.Node, t target) (expanded []*yaml.Node, _ *problem.Error) {
	for _, item := range items {
		from, to, found := strings.Cut(strings.ReplaceAll(item.Value, "–", "-"), "-")
		if !found {
			expanded = append(expanded, item)
			continue
		}
		first, err := strconv.Atoi(strings.TrimSpace(from))
		last, err2 := strconv.Atoi(strings.TrimSpace(to))
		if err != nil || err2 != nil || first > last || !t.rules.allows(float64(first)) || !t.rules.allows(float64(last)) {
			return nil, d.mismatch(item, t, "a rising range, such as 1-8, of numbers"+t.rules.bounds())
		}
		for i := first; i <= last; i++ {
			expanded = append(expanded, &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(i), Line: item.Line})
		}
	}
	return expanded, nil
}

func (d *decoder) decodeMap(n *yaml.Node, t target) *problem.Error {
	t.Set(reflect.MakeMap(t.Type()))
	if n.Kind != yaml.MappingNode && t.rules.Has(Keys) {
		var keys []string
		err := d.decode(n, target{reflect.ValueOf(&keys).Elem(), t.rules, t.name})
		for _, key := range keys {
			t.SetMapIndex(reflect.ValueOf(key), reflect.Zero(t.Type().Elem()))
		}
		return err
	}
	if n.Kind != yaml.MappingNode && (!isNull(n) || n.Value != "") {
		return d.mismatch(n, t, "keys with values, as in {name: value}")
	}
	return d.entries(n, t, func(key, value *yaml.Node) *problem.Error {
		element := reflect.New(t.Type().Elem()).Elem()
		err := d.decode(value, t.child(element, key.Value))
		t.SetMapIndex(reflect.ValueOf(key.Value), element)
		return err
	})
}
