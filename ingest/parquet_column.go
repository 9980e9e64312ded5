package ingest

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/file"
)

// columnDecoder reads the next rows of a Parquet column into a batch.
type columnDecoder func(r file.ColumnChunkReader, rows int) ([]Fault, error)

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
func labelDecoder[T any](c *labelColumn, null func() int32, code func(dst []int32, values []T)) columnDecoder {
	var p pages[T]
	return func(r file.ColumnChunkReader, rows int) ([]Fault, error) {
		c.codes = slices.Grow(c.codes[:0], rows)[:rows]
		return nil, p.read(r, rows, func(first int, values []T, present []int16) {
			code(c.codes[first:][:len(values)], values)
			spread(c.codes[first:], len(values), present, null)
		})
	}
}

// bytesAsLabels reads a column of byte strings.
func bytesAsLabels[T ~[]byte](c *labelColumn, spell func(string) string) columnDecoder {
	n := newInterner(c, func(raw string) string {
		if raw == "" {
			return ""
		}
		return spell(raw)
	})
	return labelDecoder(c, func() int32 { return n.code(nil) }, func(dst []int32, values []T) {
		for i, v := range values {
			dst[i] = n.code(v)
		}
	})
}

// scalarsAsLabels reads a column of a fixed size.
func scalarsAsLabels[T comparable](c *labelColumn, spell func(T) string) columnDecoder {
	known, empty := map[T]int32{}, c.define("")
	return labelDecoder(c, func() int32 { return empty }, func(dst []int32, values []T) {
		for i, v := range values {
			if i > 0 && v == values[i-1] {
				dst[i] = dst[i-1]
				continue
			}
			code, ok := known[v]
			if !ok && v == v { //nolint:gocritic // NaN is no label
				code = c.define(spell(v))
				known[v] = code
			}
			dst[i] = code
		}
	})
}

// valueTarget is one column of a batch's values.
type valueTarget struct {
	rows    *rows
	column  int
	numbers *numbers
}

// asValues reads a column as numbers. plain is the quick way, for a type that is a number as it stands;
// otherwise, or to check exactness, each value is spelled and parsed.
func asValues[T any](t *valueTarget, plain func(dst []float64, values []T), spell func(T) string) columnDecoder {
	var (
		p      pages[T]
		column []float64
	)
	return func(r file.ColumnChunkReader, rows int) (faults []Fault, err error) {
		width := len(t.rows.values)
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
			t.rows.cells[row*width+t.column] = v
		}
		return faults, err
	}
}

func parseEach[T any](t *valueTarget, dst []float64, first int, values []T, present []int16, spell func(T) string) (faults []Fault) {
	row := 0
	for i, v := range values {
		for present != nil && present[row] == 0 {
			row++
		}
		text := spell(v)
		var cause *Cause
		if dst[first+i], cause = t.numbers.parse([]byte(text)); cause != nil {
			faults = append(faults, Fault{(first+row)*len(t.rows.values) + t.column, text, *cause})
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
