package npy

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/x448/float16"

	"github.com/tpipe-dev/tpipe/internal/label"
)

// Type is NumPy's code for the type of an element, without the byte order: f4, i8, U12, M8[D].
type Type string

// Float64 is the type in which tpipe computes.
const Float64 Type = "f8"

// Float32 is the type in which it holds large arrays that fit into it.
const Float32 Type = "f4"

// Kind returns NumPy's letter for the type: b, i, u, f, M for a date, m for a duration, or else U for text.
func (t Type) Kind() byte {
	if t == "" || t[0] == 'S' {
		return 'U'
	}
	return t[0]
}

// Width returns the bytes of an element that is not text.
func (t Type) Width() int {
	digits, _, _ := strings.Cut(string(t[1:]), "[")
	width, _ := strconv.Atoi(digits)
	return width
}

// Unit returns what a date or a duration counts, such as D or ns.
func (t Type) Unit() string {
	_, unit, _ := strings.Cut(strings.TrimSuffix(string(t), "]"), "[")
	return unit
}

func (t Type) descr() string {
	if t.Width() == 1 {
		return "|" + string(t)
	}
	return "<" + string(t)
}

// Holds reports whether a type of number can hold all of some values exactly.
func (t Type) Holds(cells []float64) bool {
	if t == Float64 {
		return true
	}
	r := Reader{Type: t}
	widen, back := r.decoder(), make([]float64, min(len(cells), blockCells))
	if widen == nil || t == "f16" {
		return false
	}
	var raw []byte
	for done := 0; done < len(cells); done += len(back) {
		block := cells[done:min(done+len(back), len(cells))]
		if raw = t.Append(raw[:0], block); bigHost {
			swapEach(raw, t.Width())
		}
		widen(back[:len(block)], raw)
		for i, v := range block {
			if back[i] != v && (!math.IsNaN(v) || !math.IsNaN(back[i])) || t.Kind() == 'b' && v > 1 {
				return false
			}
		}
	}
	return true
}

// Append adds numbers to some bytes as little-endian elements of the type.
func (t Type) Append(raw []byte, cells []float64) []byte {
	kind, width := t.Kind(), t.Width()
	for _, v := range cells {
		bits := uint64(int64(v))
		switch {
		case kind == 'u':
			bits = uint64(v)
		case kind == 'f' && width == 8:
			bits = math.Float64bits(v)
		case kind == 'f' && width == 4:
			bits = uint64(math.Float32bits(float32(v)))
		case kind == 'f':
			bits = uint64(float16.Fromfloat32(float32(v)).Bits())
		}
		raw = appendBits(raw, bits, width)
	}
	return raw
}

func appendBits(raw []byte, bits uint64, width int) []byte {
	return binary.LittleEndian.AppendUint64(raw, bits)[:len(raw)+width]
}

// Encode returns labels as little-endian elements of a type other than text, if each reads back as itself.
func (t Type) Encode(labels []string) (raw []byte, ok bool) {
	if t.Kind() == 'U' || t == "f16" {
		return nil, false
	}
	for _, text := range labels {
		number, _ := strconv.ParseFloat(text, 64)
		signed, _ := strconv.ParseInt(text, 10, 64)
		unsigned, _ := strconv.ParseUint(text, 10, 64)
		switch t.Kind() {
		case 'f':
			raw = t.Append(raw, []float64{number})
			continue
		case 'u':
			signed = int64(unsigned)
		case 'b':
			signed = int64(strings.Count(text, "true"))
		case 'M', 'm':
			signed = t.count(text)
		}
		raw = appendBits(raw, uint64(signed), t.Width())
	}
	r := &Reader{Shape: []int{len(labels)}, Type: t, body: bytes.NewReader(raw), descr: t.descr(), kind: t.Kind(), width: t.Width()}
	back, err := r.Strings()
	return raw, err == nil && slices.Equal(back, labels)
}

var ticks = map[string]time.Duration{
	"W": 7 * 24 * time.Hour, "D": 24 * time.Hour, "h": time.Hour, "m": time.Minute,
	"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond,
}

// spell returns a date in ISO 8601, and a duration in seconds. Months and years have no length in seconds, and stay counts.
func (t Type) spell(count int64) string {
	tick, months := ticks[t.Unit()], map[string]int{"M": 1, "Y": 12}[t.Unit()]
	switch {
	case count == math.MinInt64: // NumPy's "not a time"
		return ""
	case t.Kind() == 'm' && tick == 0:
		return strconv.FormatInt(count, 10)
	case t.Kind() == 'm' && tick < time.Second:
		return label.FromFloat(float64(count)/float64(time.Second/tick), 64)
	case t.Kind() == 'm':
		return label.FromFloat(float64(count)*tick.Seconds(), 64)
	case tick == 0:
		return label.FormatDate(time.Unix(0, 0).UTC().AddDate(0, int(count)*months, 0))
	case tick < time.Second:
		perSecond := int64(time.Second / tick)
		return label.FormatDate(time.Unix(count/perSecond, count%perSecond*int64(tick)).UTC())
	}
	return label.FormatDate(time.Unix(count*int64(tick/time.Second), 0).UTC())
}

// count is the inverse of spell.
func (t Type) count(text string) int64 {
	tick := ticks[t.Unit()]
	seconds, _ := label.Number(text)
	moment, _ := label.Date(text, "")
	switch {
	case t.Kind() == 'm' && tick == 0:
		return int64(seconds)
	case t.Kind() == 'm':
		return int64(math.Round(seconds / tick.Seconds()))
	case t.Unit() == "Y":
		return int64(moment.Year() - 1970)
	case tick == 0:
		return int64(12*(moment.Year()-1970) + int(moment.Month()) - 1)
	case tick < time.Second:
		return moment.Unix()*int64(time.Second/tick) + int64(moment.Nanosecond())/int64(tick)
	}
	return moment.Unix() / int64(tick/time.Second)
}

// Narrow reports whether a float32 holds every value of the type exactly.
func (t Type) Narrow() bool { return t == Float32 || t.Kind() != 'U' && t.Width() <= 2 }
