package ingest_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// scribe writes one tensor as people and programs might.
type scribe struct {
	*rand.Rand
	t     *testing.T
	truth *reshape.Grid
	wide  bool
	cells int // of values, in the files
}

func (s *scribe) chance(oneIn int) bool { return s.IntN(oneIn) == 0 }

func oneOf[T any](s *scribe, choices ...T) T { return choices[s.IntN(len(choices))] }

func newScribe(t *testing.T, seed int) *scribe {
	s := &scribe{Rand: testkit.Random(seed), t: t}
	s.wide, s.truth = s.chance(2), &reshape.Grid{}
	for _, name := range []string{"a", "b", "c"} {
		axis, form := tensor.Axis{Name: name}, oneOf(s, "%d", "s%d", "Donor %d", "2024-01-1%d", "x, no. %d", "%d.5")
		for i := range 2 + s.IntN(4) {
			axis.Labels = append(axis.Labels, fmt.Sprintf(form, i+1))
		}
		s.truth.Axes = append(s.truth.Axes, axis)
	}
	for i := range s.truth.Axes.Shape().Cells() {
		v := float64(s.IntN(200_000)-20_000) / 100
		if s.chance(12) && i%3 == 1 {
			v = math.NaN()
		}
		s.truth.Cells = append(s.truth.Cells, v)
	}
	return s
}

// rows lays out the slices of a from one to another. A cell is a string or a float64.
func (s *scribe) rows(from, to int) [][]any {
	a, b, c := s.truth.Axes[0].Labels, s.truth.Axes[1].Labels, s.truth.Axes[2].Labels
	header, body := []any{"a", "b", "c", "v", "note"}, [][]any{}
	if s.wide {
		header = []any{"a", "b", "note"}
		for _, name := range c {
			header = append(header, name)
		}
	}
	for i := from * len(b); i < to*len(b); i++ {
		row := []any{a[i/len(b)], b[i%len(b)], oneOf(s, "", "ok", `5" tube`)}
		for k, v := range s.truth.Cells[i*len(c):][:len(c)] {
			if s.cells++; s.wide {
				row = append(row, v)
			} else {
				body = append(body, []any{row[0], row[1], c[k], v, row[2]})
			}
		}
		if s.wide {
			body = append(body, row)
		}
	}
	s.Shuffle(len(body), func(i, j int) { body[i], body[j] = body[j], body[i] })
	rows, order := append([][]any{header}, body...), s.Perm(len(header))
	for i, row := range rows {
		rows[i] = make([]any, len(row))
		for column, cell := range row {
			rows[i][order[column]] = cell
		}
	}
	return rows
}

// decorate adds what is no data. It returns the rows with the position of one of data.
func (s *scribe) decorate(rows [][]any) (_ [][]any, data int) {
	data = 1 + s.IntN(len(rows)-1)
	if s.chance(3) {
		rows = slices.Insert(rows, data+1, oneOf(s, nil, []any{"# checked"}, rows[0]))
	}
	if s.chance(3) {
		rows = append(rows, nil, oneOf(s, []any{"Values are in mg"}, []any{"Operator:", "K"}))
	}
	if s.chance(3) {
		rows, data = append([][]any{{"Export of the week"}, nil}, rows...), data+2
	}
	return rows, data
}

func (s *scribe) asText(rows [][]any) (lines []string, separator string) {
	separator = oneOf(s, ",", ";", "\t", "|", " ")
	comma, quoteAll, padded := separator != "," && s.chance(2), s.chance(4) || separator == " ", separator != " " && s.chance(3)
	missing, width := oneOf(s, "NA", "NaN", "#N/A"), len(slices.MaxFunc(rows, func(a, b []any) int { return len(a) - len(b) }))
	for _, row := range rows {
		var fields []string
		for _, cell := range row {
			text, isText := cell.(string)
			if v, _ := cell.(float64); !isText {
				text = strings.Replace(strconv.FormatFloat(v, 'f', 2, 64), "NaN", missing, 1)
			}
			if _, err := strconv.ParseFloat(text, 64); err == nil && comma {
				text = strings.Replace(text, ".", ",", 1)
			}
			if isText && quoteAll && len(row) > 2 || len(row) > 2 && strings.ContainsAny(text, separator+`"`) {
				text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
			}
			fields = append(fields, text)
		}
		if padded {
			fields = append(fields, make([]string, width-len(fields))...)
		}
		lines = append(lines, strings.Join(fields, separator))
	}
	return lines, separator
}

// damage spoils a line in a way that can be noticed. A lost digit cannot be.
func (s *scribe) damage(lines []string, at int, separator string) []string {
	line := lines[at]
	switch s.IntN(6) {
	case 0: // the file is cut in the line's first field. What is left of #N/A would be a comment
		return append(lines[:at], strings.TrimPrefix(line, "#")[:1])
	case 1:
		lines[at] = strings.ReplaceAll(line, separator, map[bool]string{true: ";", false: ","}[separator == ","])
	case 2:
		lines[at] = "7" + separator + "7" + separator + line + separator + "7"
	case 3:
		lines[at] = line + separator + lines[at-1] + "7" // a line end is lost
	case 4:
		return slices.Insert(lines, at, line)
	case 5:
		return append(lines, "", "Second reading", line)
	}
	return lines
}

func (s *scribe) file(name string, rows [][]any, damaged bool) (_, contents string) {
	rows, data := s.decorate(rows)
	if !damaged && s.chance(6) {
		for _, row := range rows {
			for i, cell := range row {
				if v, ok := cell.(float64); ok && math.IsNaN(v) {
					row[i] = nil
				}
			}
		}
		return name + ".xlsx", readtest.Workbook(s.t, nil, readtest.Sheet{Name: "S", Rows: rows})
	}
	lines, separator := s.asText(rows)
	if lines = append(lines, make([]string, s.IntN(2))...); damaged { // the last line may have an end
		lines = s.damage(lines, data, separator)
	}
	switch contents = strings.Join(lines, oneOf(s, "\n", "\r\n", "\r")); s.IntN(6) {
	case 0:
		return name + ".txt.gz", gzipped(contents)
	case 1:
		contents, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(contents)
	case 2:
		contents = "\ufeff" + contents
	}
	return name + ".csv", contents
}

// write puts the tensor in a folder, and returns the settings that read it.
func (s *scribe) write(damaged bool) (written files, set string) {
	written, set = files{}, "ingest.path=d;"
	if s.wide {
		set += "reshape={wide: {except: note, into: c}, axes: [a, b, c]};"
	}
	for from, n := 0, len(s.truth.Axes[0].Labels); from < n; {
		to := from + 1 + s.IntN(n-from)
		name, contents := s.file(fmt.Sprint("d/", from), s.rows(from, to), damaged && to == n)
		written[name], from = contents, to
	}
	return written, set
}

func TestAnyLayoutGivesTheTensorOrAnError(t *testing.T) {
	t.Parallel()
	refused := 0
	for seed := range seeds(600) {
		s, damaged := newScribe(t, seed), seed%3 == 0
		written, set := s.write(damaged)
		r := read(t, written.In(t, t.TempDir()), set)
		switch {
		case damaged && r.Err != nil && problem.KindOf(r.Err) != problem.System:
			refused++
		case r.Err != nil:
			t.Fatalf("seed %d: %v", seed, r.Err)
		case readtest.Spell(r.Grid) != readtest.Spell(s.truth):
			t.Fatalf("seed %d: the tensor differs; the account is %v", seed, r.Input.LeftOut)
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestValuesUsedAndLeftOutAreAllThereAre(t *testing.T) {
	t.Parallel()
	for seed := range seeds(300) {
		s := newScribe(t, seed)
		written, set := s.write(false)
		dropped := s.IntN(3)
		set += fmt.Sprintf("reshape.where={%s: {not: [%q]}}", s.truth.Axes[dropped].Name, oneOf(s, s.truth.Axes[dropped].Labels...))
		r := read(t, written.In(t, t.TempDir()), set)
		check(t, r.Err)
		total := r.Input.Values
		for _, l := range r.Input.LeftOut {
			if l.Unit == "values" {
				total += l.Count
			}
		}
		if inTensor := len(slices.DeleteFunc(r.Cells, math.IsNaN)); total != int64(s.cells) || r.Input.Values != int64(inTensor) {
			t.Fatalf("seed %d: the files have %d values and the tensor %d; the account is %v, %v", seed, s.cells, inTensor,
				r.Input, r.Input.LeftOut)
		}
	}
}

func seeds(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}
