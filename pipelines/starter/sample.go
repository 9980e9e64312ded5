package starter

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/pattern"
)

// sample is the first rows of a table.
type sample struct {
	source  *ingest.Source
	paths   []string // as they were given, before any were given fields
	columns []*column
	rows    int
	cut     bool // there are more rows
}

// readSample reads the first rows, under the settings that the files turn out to need.
func readSample(ctx context.Context, source *ingest.Source) (*sample, error) {
	paths := source.Path
	nameFiles(source)
	s, err := sampleOf(ctx, source)
	if fault, ok := errors.AsType[*problem.Error](err); ok && fault.Setting == "ingest.sheet" && source.Sheet == "" {
		source.Sheet = "{sheet}"
		if s, _ = sampleOf(ctx, source); s == nil || slices.ContainsFunc(s.columns, s.lacksInSomeSheet) {
			return nil, err
		}
	} else if err != nil {
		return nil, err
	}
	if source.HeaderRows == 0 && source.Format == "" {
		s = s.withWholeHeader(ctx)
	}
	s.paths = paths
	return s, nil
}

func sampleOf(ctx context.Context, source *ingest.Source) (*sample, error) {
	const mostCells, fewestRows = 2_000_000, 20
	var fields []string
	for _, field := range source.Files[0].Fields {
		fields = append(fields, field.Name)
	}
	if sheet, err := pattern.Glob(source.Sheet); err == nil {
		fields = append(fields, sheet.Names...)
	}
	t, err := source.ReadTable(ctx, fields, func(columns int) int { return max(mostCells/max(columns, 8), fewestRows) })
	if err != nil {
		return nil, err
	}
	if len(t.Rows) == 0 {
		return nil, problem.BadData("there are no values").At(t.File).WithHint("the table needs a header and rows")
	}
	read := source.CellReader()
	isNumber := func(text string) bool { c := read(text); return !math.IsNaN(c.Value) || c.Limit != "" }
	// Rows that only pad a sheet would make its labels look incomplete. The first row stays, for it may belong to the header.
	rest := slices.DeleteFunc(t.Rows[1:], func(row []string) bool { return !slices.ContainsFunc(row[len(fields):], isNumber) })
	t.Rows = t.Rows[:1+len(rest)]
	s, d := &sample{source: source, rows: len(t.Rows), cut: t.Cut}, describer{table: t, read: read}
	for i := range t.Names {
		c := d.describe(i)
		c.position, c.declared = i-len(fields), slices.Contains(t.Index, c.name) || i == len(fields) && isCorner(t.Names[i:])
		s.columns = append(s.columns, c)
	}
	return s, nil
}

// isCorner reports whether the first of some names stands in the corner of a matrix, whose other columns are numbered
// as a spectrum's wavelengths are. Its column then labels the rows.
func isCorner(names []string) bool {
	isText := func(name string) bool { _, ok := label.Number(name); return !ok }
	return len(names) > 2 && isText(names[0]) && !slices.ContainsFunc(names[1:], isText)
}

// lacksInSomeSheet reports whether a column is empty throughout one of the sheets, which then hold different tables.
func (s *sample) lacksInSomeSheet(c *column) bool {
	sheets := s.column("sheet")
	filled := make([]bool, sheets.levels)
	for row, code := range c.codes {
		filled[sheets.codes[row]] = filled[sheets.codes[row]] || code != c.blankCode
	}
	return slices.Contains(filled, false) && slices.Contains(filled, true)
}

// withWholeHeader reads the sample again if the header has merged cells, or a second row.
func (s *sample) withWholeHeader(ctx context.Context) *sample {
	named, secondRow, numeric, merged, paired := map[string]bool{}, 0, 0, false, false
	for i, c := range s.columns {
		if c.numeric || c.textOnTop {
			numeric++
		}
		if c.textOnTop {
			secondRow++
		}
		merged = merged || i > 0 && c.numeric && ingest.IsPositional(c.name) && s.columns[i-1].numeric && s.columns[i-1].position >= 0
		named[c.name] = true
		paired = paired || c.position > 0 && c.name == s.columns[i-c.position].name
	}
	tall := 2*secondRow > numeric
	for _, try := range []struct {
		rows   int
		worthy bool
	}{{2, tall || len(named) < len(s.columns) && !paired}, {1, merged}} {
		if !try.worthy {
			continue
		}
		s.source.HeaderRows = try.rows
		if again, err := sampleOf(ctx, s.source); err == nil && (again.rows == s.rows || tall) {
			return again.withIndexNames(ctx)
		}
	}
	s.source.HeaderRows = 0
	return s
}

// withIndexNames takes one more row into a header of two if it has text and no value. pandas puts the names of its index there.
func (s *sample) withIndexNames(ctx context.Context) *sample {
	stored := filter(s.columns, func(c *column) bool { return c.position >= 0 })
	filled := filter(stored, func(c *column) bool { return c.codes[0] != c.blankCode })
	isLabel := func(c *column) bool { return c.numeric && !c.textOnTop || slices.Contains(c.codes[1:], c.codes[0]) }
	if s.source.HeaderRows != 2 || len(filled) == 0 || len(filled) == len(stored) || !slices.Equal(filled, stored[:len(filled)]) ||
		len(s.source.Files) == 1 && slices.ContainsFunc(filled, isLabel) {
		return s
	}
	s.source.HeaderRows++
	if again, err := sampleOf(ctx, s.source); err == nil {
		return again
	}
	s.source.HeaderRows--
	return s
}

func (s *sample) column(name string) *column {
	if i := slices.IndexFunc(s.columns, func(c *column) bool { return label.Fold(c.name) == label.Fold(name) }); i >= 0 {
		return s.columns[i]
	}
	return nil
}

// The fields that nameFiles adds are called file and folder, folder2….
var (
	addedField = regexp.MustCompile(`^(file|folder\d*)$`)
	stem       = regexp.MustCompile(`^(.*?)((?:\.[A-Za-z]\w*)*)$`)
)

// nameFiles gives fields to the paths of several files that have none, since what tells the files apart may be an axis.
func nameFiles(source *ingest.Source) {
	if len(source.Files) < 2 || len(source.Files[0].Fields) > 0 {
		return
	}
	parts := strings.Split(filepath.ToSlash(source.Files[0].Path), "/")
	varies := make([]bool, len(parts))
	for _, f := range source.Files {
		own := strings.Split(filepath.ToSlash(f.Path), "/")
		for i := 0; i < len(parts) && len(own) == len(parts); i++ {
			varies[i] = varies[i] || own[i] != parts[i]
		}
	}
	for i, folders := 0, 0; i < len(parts); i++ {
		if varies[i] && i == len(parts)-1 {
			parts[i] = "{file}" + stem.FindStringSubmatch(parts[i])[2]
		} else if varies[i] {
			folders++
			parts[i] = strings.Replace(fmt.Sprintf("{folder%d}", folders), "r1}", "r}", 1)
		}
	}
	opts := source.Options
	opts.Path = []string{strings.Join(parts, "/")}
	samePath := func(a, b ingest.File) bool { return a.Path == b.Path }
	byPath := func(a, b ingest.File) int { return label.Compare(a.Path, b.Path) }
	sorted := slices.SortedFunc(slices.Values(source.Files), byPath)
	if named, err := open(opts); err == nil && slices.EqualFunc(named.Files, sorted, samePath) {
		*source = *named
	}
}
