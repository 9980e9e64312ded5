package convert

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape"
)

const defaultName = "value"

// notesKey is where a Parquet or Arrow file that convert wrote keeps its notes.
const notesKey = "tpipe"

// note is what a column's type in a table does not say of the array that it came from.
type note struct {
	Type   npy.Type `json:"dtype,omitempty"`
	Labels []string `json:"labels,omitempty"` // in the array's order; left out for the values, and for 0, 1, 2…
}

func (j Job) read(ctx context.Context) (a array, warnings []problem.Warning, err error) {
	source, err := ingest.Open(ingest.Options{Path: []string{j.In}})
	if err != nil {
		return a, nil, err
	}
	source.Exact = true
	choose := j.chooseColumns
	if source.IsArray() {
		choose = j.chooseArray
	}
	opts, typeOf, err := choose(ctx, source, &a)
	if err == nil {
		a.Grid, warnings, err = reshape.Build(ctx, source, opts, reshape.Side{KeepEmpty: true})
	}
	for mode := 0; err == nil && mode < len(a.Axes); mode++ {
		a.labels = append(a.labels, typeOf(a.Axes[mode].Name))
	}
	return a, warnings, err
}

// chooseArray names the array, and keeps the labels of its axes as they are. It also returns the type of each axis's labels.
func (j Job) chooseArray(ctx context.Context, source *ingest.Source, a *array) (reshape.Options, func(axis string) npy.Type, error) {
	arrays, err := source.Arrays(ctx)
	if err != nil && j.Value != "" { // there may be several to choose from
		source.Array = j.Value
		arrays, err = source.Arrays(ctx)
	}
	if err != nil {
		return reshape.Options{}, nil, err
	}
	first, types := arrays[0], map[string]npy.Type{}
	a.name, a.typ = cmp.Or(j.Value, strings.TrimPrefix(first.Key, "arr_0"), defaultName), first.Type
	opts := reshape.Options{Axes: j.Axes, Types: map[string]label.Kind{}}
	own := slices.DeleteFunc(slices.Clone(j.Axes), func(name string) bool {
		_, inPath := first.Field(name)
		return inPath
	})
	for mode, axis := range first.Axes {
		name := cmp.Or(axis.Name, fmt.Sprint("mode_", mode))
		if len(own) >= len(first.Axes) {
			name = own[len(own)-len(first.Axes)+mode]
		}
		opts.Types[name], types[label.Fold(name)] = label.Verbatim, axis.Type
	}
	return opts, func(axis string) npy.Type { return types[label.Fold(axis)] }, nil
}

// chooseColumns finds the axes and the value. It also returns the type of each column.
func (j Job) chooseColumns(ctx context.Context, source *ingest.Source, a *array) (reshape.Options, func(name string) npy.Type, error) {
	named := slices.Clone(j.Axes)
	if j.Value != "" {
		named = append(named, j.Value)
	}
	head, err := source.ReadTable(ctx, named, func(int) int { return 1 })
	if err != nil {
		return reshape.Options{}, nil, err
	}
	among := func(names ...string) func(string) bool {
		return func(name string) bool {
			return slices.ContainsFunc(names, func(other string) bool { return label.Fold(other) == label.Fold(name) })
		}
	}
	columns := slices.DeleteFunc(slices.Concat(head.Index, slices.DeleteFunc(head.Names, among(head.Index...))), ingest.IsPositional)
	values := slices.DeleteFunc(slices.Clone(columns), among(slices.Concat(j.Axes, head.Index)...))
	if len(values) == 0 && j.Value == "" || len(head.Rows) == 0 {
		return reshape.Options{}, nil, problem.BadData("there are no values: it needs a header, rows, and a column besides the axes").
			At(head.File)
	}
	opts := reshape.Options{Axes: j.Axes, Value: j.Value, Order: map[string][]string{}, Types: map[string]label.Kind{}}
	if opts.Value == "" && !slices.ContainsFunc(values, among(defaultName)) {
		opts.Value = values[len(values)-1]
	}
	if opts.Value = cmp.Or(opts.Value, defaultName); len(opts.Axes) == 0 {
		for _, field := range source.Files[0].Fields {
			opts.Axes = append(opts.Axes, field.Name)
		}
		opts.Axes = append(opts.Axes, slices.DeleteFunc(columns, among(append(opts.Axes, opts.Value)...))...)
	}
	notes := readNotes(head.Stored)
	for _, axis := range opts.Axes {
		if labels := notes[label.Fold(axis)].Labels; labels != nil {
			opts.Order[axis], opts.Types[axis] = labels, label.Verbatim
		}
	}
	a.name, a.typ = opts.Value, cmp.Or(notes[label.Fold(opts.Value)].Type, npy.Float64)
	return opts, func(name string) npy.Type { return notes[label.Fold(name)].Type }, nil
}

// readNotes returns a note for each column, by its folded name: the one that convert left, or else just its type.
func readNotes(schema *arrow.Schema) map[string]note {
	notes, own := map[string]note{}, map[string]note{}
	if schema == nil {
		return notes
	}
	text, _ := schema.Metadata().GetValue(notesKey)
	_ = json.Unmarshal([]byte(text), &own) // a file from another program has none
	for _, field := range schema.Fields() {
		n, ok := own[field.Name]
		if !ok || !npy.Known(n.Type) {
			n.Type = numpyType(field.Type)
		}
		notes[label.Fold(field.Name)] = n
	}
	return notes
}

func numpyType(t arrow.DataType) npy.Type {
	switch t := t.(type) {
	case *arrow.TimestampType:
		return npy.Type("M8[" + t.Unit.String() + "]")
	case *arrow.DurationType:
		return npy.Type("m8[" + t.Unit.String() + "]")
	}
	for typ, same := range arrowTypes {
		if arrow.TypeEqual(t, same) {
			return typ
		}
	}
	return ""
}
