package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	npyio "github.com/sbinet/npyio/npy"
)

func writeHeader(w io.Writer, descr string, shape []int) error {
	const lead, alignment = 10, 64
	lengths := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	if len(shape) == 1 {
		lengths += ","
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, lengths)
	text += strings.Repeat(" ", alignment-1-(lead+len(text))%alignment) + "\n"
	header := binary.LittleEndian.AppendUint16(append(npyio.Magic[:], 1, 0), uint16(len(text)))
	_, err := w.Write(append(header, text...))
	return err
}

// Source writes len(dst) cells of an array, in row-major order from an offset on.
type Source func(dst []float64, offset int)

// From returns the source of an array that is in memory.
func From(cells []float64) Source {
	return func(dst []float64, offset int) { copy(dst, cells[offset:]) }
}

// WriteFloats writes an array of float64.
func WriteFloats(w io.Writer, shape []int, source Source) error {
	return Write(w, Float64, shape, source)
}

// Write writes an array in a type that holds its values, a block at a time.
func Write(w io.Writer, t Type, shape []int, source Source) error {
	err := writeHeader(w, t.descr(), shape)
	total := (&Reader{Shape: shape}).Len()
	block, narrow := make([]float64, min(blockCells, total)), []byte(nil)
	for done := 0; done < total && err == nil; done += blockCells {
		cells := block[:min(blockCells, total-done)]
		source(cells, done)
		raw := asBytes(cells)
		if t != Float64 || bigHost {
			narrow = t.Append(narrow[:0], cells)
			raw = narrow
		}
		_, err = w.Write(raw)
	}
	return err
}

// writeLabels writes a vector in a type if that holds them all, and otherwise as text.
func writeLabels(w io.Writer, t Type, labels []string) error {
	raw, ok := t.Encode(labels)
	if !ok {
		return WriteStrings(w, labels)
	}
	err := writeHeader(w, t.descr(), []int{len(labels)})
	if err == nil {
		_, err = w.Write(raw)
	}
	return err
}

// WriteStrings writes a vector of text, in the form that loads without pickle.
func WriteStrings(w io.Writer, texts []string) error {
	width := 1
	for _, text := range texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	err := writeHeader(w, fmt.Sprintf("<U%d", width), []int{len(texts)})
	raw := make([]byte, 4*width)
	for i := 0; i < len(texts) && err == nil; i++ {
		clear(raw)
		for j, r := range []rune(texts[i]) {
			binary.LittleEndian.PutUint32(raw[4*j:], uint32(r))
		}
		_, err = w.Write(raw)
	}
	return err
}
