package parquet

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"

	"github.com/apache/arrow-go/v18/parquet/file"
)

// columnDecoder reads the next rows of a Parquet column into a batch. It returns the values that are no bare numbers.
type columnDecoder func(r file.ColumnChunkReader, rows int) ([]batch.Fault, error)

// pages reads a column whose physical type is T.
type pages[T any] struct {
	values []T
	levels []int16
}

type pageReader[T any] interface {
	ReadBatchInPage(rows int64, values []T, definitions, repetitions []int16) (int64, int, error)
}

// read passes on the values of each page while they are valid. Where some are null, present says in which
// rows the others lie; otherwise it is nil.
func (p *pages[T]) read(r file.ColumnChunkReader, rows int, take func(first int, values []T, present []int16)) error {
	p.values = slices.Grow(p.values[:0], rows)[:rows]
	p.levels = slices.Grow(p.levels[:0], rows)[:rows]
	for done := 0; done < rows; {
		got, n, err := r.(pageReader[T]).ReadBatchInPage(int64(rows-done), p.values, p.levels, nil)
		if err != nil || got == 0 {
			return cmp.Or(err, r.Err(), errors.New("a column has fewer rows than the footer promises"))
		}
		var present []int16
		if n < int(got) {
			present = p.levels[:got]
			for i, level := range present {
				present[i] = level / r.Descriptor().MaxDefinitionLevel()
			}
		}
		take(done, p.values[:n], present)
		done += int(got)
	}
	return nil
}

// spread moves the entries of dst that stand for the present rows to those rows, and fills in the others.
func spread[T any](dst []T, count int, present []int16, null func() T) {
	for row, is := range slices.Backward(present) {
		if is == 0 {
			dst[row] = null()
		} else {
			count--
			dst[row] = dst[count]
		}
	}
}

// labelDecoder reads a column as labels. code writes the code of each value.
func labelDecoder[T any](c *batch.Labels, null func() int32, code func(dst []int32, values []T)) columnDecoder {
	var p pages[T]
	return func(r file.ColumnChunkReader, rows int) ([]batch.Fault, error) {
		c.Codes = slices.Grow(c.Codes[:0], rows)[:rows]
		return nil, p.read(r, rows, func(first int, values []T, present []int16) {
			code(c.Codes[first:][:len(values)], values)
			spread(c.Codes[first:], len(values), present, null)
		})
	}
}

// bytesAsLabels reads a column of byte strings.
func bytesAsLabels[T ~[]byte](c *batch.Labels, spell func(string) string) columnDecoder {
	n := batch.NewInterner(c, func(raw string) string {
		if raw == "" {
			return ""
		}
		return spell(raw)
	})
	return labelDecoder(c, func() int32 { return n.Code(nil) }, func(dst []int32, values []T) {
		for i, v := range values {
			dst[i] = n.Code(v)
		}
	})
}

// scalarsAsLabels reads a column of a fixed size.
func scalarsAsLabels[T comparable](c *batch.Labels, spell func(T) string) columnDecoder {
	known, empty := map[T]int32{}, c.Define("")
	return labelDecoder(c, func() int32 { return empty }, func(dst []int32, values []T) {
		for i, v := range values {
			if i > 0 && v == values[i-1] {
				dst[i] = dst[i-1]
				continue
			}
			code, ok := known[v]
			if !ok && v == v { //nolint:gocritic // NaN is no label
				code = c.Define(spell(v))
				known[v] = code
			}
			dst[i] = code
		}
	})
}

// target is the column of a batch that a decoder fills: one of labels or, if that is nil, one of its values.
type target struct {
	labels *batch.Labels
	rows   *batch.Builder
	column int
}

// asValues reads a column as numbers. plain is the quick way, for a type that is a number as it stands;
// otherwise, or to check exactness, each value is spelled and parsed.
func asValues[T any](t target, plain func(dst []float64, values []T), spell func(T) string) columnDecoder {
	var (
		p      pages[T]
		column []float64
	)
	return func(r file.ColumnChunkReader, rows int) (faults []batch.Fault, err error) {
		width := len(t.rows.ValueColumns)
		column = slices.Grow(column[:0], rows)[:rows]
		err = p.read(r, rows, func(first int, values []T, present []int16) {
			if plain != nil {
				plain(column[first:], values)
			} else {
				faults = append(faults, parseEach(t, column, first, values, present, spell)...)
			}
			spread(column[first:], len(values), present, math.NaN)
		})
		for row, v := range column {
			t.rows.Cells[row*width+t.column] = v
		}
		return faults, err
	}
}

func parseEach[T any](t target, dst []float64, first int, values []T, present []int16, spell func(T) string) (faults []batch.Fault) {
	row := 0
	for i, v := range values {
		for present != nil && present[row] == 0 {
			row++
		}
		text := spell(v)
		var cause *number.Cause
		if dst[first+i], cause = t.rows.Numbers.Parse([]byte(text)); cause != nil {
			index := (first+row)*len(t.rows.ValueColumns) + t.column
			faults = append(faults, batch.Fault{Index: index, Text: text, Cause: *cause})
		}
		row++
	}
	return faults
}

func widen[T int32 | int64 | float32 | float64](dst []float64, values []T) {
	for i, v := range values {
		dst[i] = float64(v)
	}
}
