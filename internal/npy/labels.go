package npy

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unsafe"

	npyio "github.com/sbinet/npyio/npy"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Strings reads an array of labels, which may be text, numbers, dates or durations.
func (a *Reader) Strings() ([]string, error) {
	if a.Len() > limit.Labels || a.width > 4*limit.LabelBytes {
		return nil, problem.BadData("its labels are past the limit of %d, each of %d bytes", limit.Labels, limit.LabelBytes)
	}
	if a.IsText() {
		return a.texts()
	}
	if a.Type != "f2" && a.Type != "f16" {
		return a.numerals()
	}
	numbers, err := a.Floats()
	labels := make([]string, len(numbers))
	for i, v := range numbers {
		labels[i] = label.FromFloat(v, min(64, 16*a.width))
	}
	return labels, err
}

// numerals has npyio read numbers in their own type, so that an int64 or a float32 keeps exactly its digits.
func (a *Reader) numerals() (labels []string, err error) {
	var (
		vector bytes.Buffer // with a header in the one spelling that npyio takes
		array  npyio.Array
	)
	descr := a.descr
	if a.isTime() { // counts of its unit
		descr = descr[:strings.IndexAny(descr, "Mm")] + "i8"
	}
	if err := writeHeader(&vector, descr, []int{a.Len()}); err != nil {
		return nil, err
	}
	if _, err := io.CopyN(&vector, a.body, int64(a.Len()*a.width)); err != nil {
		return nil, readError(err)
	}
	if err := npyio.Read(&vector, &array); err != nil {
		return nil, readError(err)
	}
	for _, v := range reflect.ValueOf(array.Data()).Seq2() {
		switch {
		case v.CanFloat():
			labels = append(labels, label.FromFloat(v.Float(), v.Type().Bits()))
		case a.isTime():
			labels = append(labels, a.Type.spell(v.Int()))
		default:
			labels = append(labels, fmt.Sprint(v))
		}
	}
	return labels, a.finish()
}

func (a *Reader) texts() (labels []string, err error) {
	raw := make([]byte, a.width)
	for range a.Len() {
		if _, err := io.ReadFull(a.body, raw); err != nil {
			return nil, readError(err)
		}
		text := string(raw)
		if a.kind == 'U' && a.width > 0 {
			if a.big != bigHost {
				swapEach(raw, 4)
			}
			text = string(unsafe.Slice((*rune)(unsafe.Pointer(&raw[0])), a.width/4))
		}
		labels = append(labels, strings.TrimRight(text, "\x00"))
	}
	return labels, a.finish()
}
