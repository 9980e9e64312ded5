// Package npy reads and writes NumPy's array format in bulk, checking every size before it allocates.
package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	npyio "github.com/sbinet/npyio/npy"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Reader reads one array.
type Reader struct {
	Shape []int
	Type  Type
	// Exact refuses a value that a float64 cannot hold.
	Exact bool

	body    io.Reader
	descr   string
	kind    byte // NumPy's letter for the type
	width   int  // of an element, in bytes
	big     bool // endian
	fortran bool
	long    longDoubles
}

var (
	descrField = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\dL, ]*)\)`)
	simpleType = regexp.MustCompile(`^([<>|=]?)([biufSUMm])(\d{1,5})(\[(?:[YMWDhms]|[mun]s)\])?$`)
)

// NewReader reads the header of an array that is stored in size bytes.
func NewReader(r io.Reader, size int64) (*Reader, error) {
	text, used, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	// npyio's parser takes only the key order and spacing of today's NumPy, and panics on others.
	descr := descrField.FindSubmatch(text)
	order := orderField.FindSubmatch(text)
	shape := shapeField.FindSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return nil, damaged("its header cannot be read")
	}
	a := &Reader{body: r, descr: string(descr[1]), fortran: string(order[1]) == "True"}
	if err := a.parseType(); err != nil {
		return nil, err
	}
	needed := float64(a.width)
	for field := range strings.FieldsFuncSeq(string(shape[1]), func(r rune) bool { return r < '0' || r > '9' }) {
		n, err := strconv.Atoi(field)
		if err != nil || len(a.Shape) == limit.ArrayOrder {
			return nil, problem.BadData("the shape %s is past the limit of %d axes of ordinary length", problem.Quote(string(shape[1])),
				limit.ArrayOrder)
		}
		a.Shape, needed = append(a.Shape, n), needed*float64(n)
	}
	if held := float64(size - used); needed > held {
		return nil, damaged("its header promises %s for shape %v, but it holds %s", limit.Size(needed), a.Shape, limit.Size(held))
	}
	return a, nil
}

func readHeader(r io.Reader) (text []byte, used int64, err error) {
	var lead [12]byte
	if _, err := io.ReadFull(r, lead[:8]); err != nil || !bytes.Equal(lead[:6], npyio.Magic[:]) {
		return nil, 0, problem.BadData("this is not a NumPy array").WithHint("write it with numpy.save")
	}
	used = 10
	if lead[6] > 1 {
		used = 12
	}
	if _, err = io.ReadFull(r, lead[8:used]); err != nil {
		return nil, 0, damaged("its header is cut short")
	}
	length := int64(binary.LittleEndian.Uint32(lead[8:]))
	if length > limit.ArrayHeaderBytes {
		return nil, 0, problem.BadData("its header of %d bytes is past the limit of %d", length, limit.ArrayHeaderBytes)
	}
	text = make([]byte, length)
	if _, err = io.ReadFull(r, text); err != nil {
		return nil, 0, damaged("its header is cut short")
	}
	return text, used + length, nil
}

func (a *Reader) parseType() error {
	if parts := simpleType.FindStringSubmatch(a.descr); parts != nil {
		a.big, a.kind, a.Type = parts[1] == ">", parts[2][0], Type(parts[2]+parts[3]+parts[4])
		a.width, _ = strconv.Atoi(parts[3])
		if a.kind == 'U' {
			a.width *= 4
		}
		if a.IsText() && parts[4] == "" || a.decoder() != nil || a.isTime() && a.width == 8 && parts[4] != "" {
			return nil
		}
	}
	return a.notNumbers()
}

func (a *Reader) notNumbers() error {
	what := "values of type " + problem.Quote(a.descr)
	hint := "save it with numpy.save(path, numpy.asarray(x, dtype=float)); save labels with dtype=str"
	switch kind := strings.TrimLeft(a.descr, "<>|="); {
	case kind == "":
		what = "records"
	case kind[0] == 'O':
		what = "Python objects"
	case kind[0] == 'c':
		what = "complex numbers"
		hint = "give the two parts an axis of their own: numpy.save(path, numpy.stack([x.real, x.imag], axis=-1))"
	}
	return problem.BadData("the array holds %s, not real numbers", what).WithHint("%s", hint)
}

// IsText reports whether the array holds strings.
func (a *Reader) IsText() bool { return a.kind == 'U' || a.kind == 'S' }

// Len returns the number of elements.
func (a *Reader) Len() int {
	n := 1
	for _, length := range a.Shape {
		n *= length
	}
	return n
}

func damaged(format string, args ...any) error {
	return problem.BadData("the array is damaged: %s", fmt.Sprintf(format, args...)).WithHint("copy or save it again")
}

func (a *Reader) isTime() bool { return a.kind == 'M' || a.kind == 'm' }

// Known reports whether arrays of a type can be read, as values or as labels.
func Known(t Type) bool { return (&Reader{descr: string(t)}).parseType() == nil }
