package npy

import (
	"archive/zip"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// A labelled archive names its axes in one array, and has another with the labels of each.
const axesKey = "axes"

func labelsKey(mode int) string { return "labels_" + strconv.Itoa(mode) }

var axisKeys = regexp.MustCompile(`^(axes|labels_\d+)$`)

// DescribesAxes reports whether a key is one of those that hold the axes' names and labels.
func DescribesAxes(key string) bool { return axisKeys.MatchString(key) }

// Axis is what an archive says of one axis.
type Axis struct {
	Name   string
	Labels []string
	Type   Type // of the labels
}

// Archive is an .npz file.
type Archive struct{ zip *zip.Reader }

// OpenArchive reads the directory of an .npz file.
func OpenArchive(r io.ReaderAt, size int64) (*Archive, error) {
	z, err := zip.NewReader(r, size)
	if err != nil {
		return nil, readError(err)
	}
	return &Archive{z}, nil
}

// Keys returns the names of the arrays.
func (a *Archive) Keys() (keys []string) {
	for _, f := range a.zip.File {
		keys = append(keys, strings.TrimSuffix(f.Name, ".npy"))
	}
	return keys
}

// Open reads the header of one array.
func (a *Archive) Open(key string) (*Reader, error) {
	const deflateRatio = 1032 // the most that the format can reach
	for _, f := range a.zip.File {
		if strings.TrimSuffix(f.Name, ".npy") != key {
			continue
		}
		body, err := f.Open()
		if err != nil {
			return nil, readError(err)
		}
		return NewReader(body, int64(min(f.UncompressedSize64, deflateRatio*(f.CompressedSize64+1), math.MaxInt64)))
	}
	return nil, problem.BadData("it has no array %s, only %s", problem.Quote(key), problem.List(a.Keys()))
}

// Axes reads the names and the labels that the archive has for an array of some shape. With no shape,
// the names say how many axes there are.
func (a *Archive) Axes(shape []int) ([]Axis, error) {
	names, err := a.vector(axesKey)
	if err != nil {
		return nil, err
	}
	if shape == nil {
		shape = slices.Repeat([]int{anyLength}, len(names.Labels))
	}
	axes := make([]Axis, len(shape))
	err = names.checkLength(axesKey, len(shape), shape)
	for mode := 0; mode < len(shape) && err == nil; mode++ {
		if axes[mode], err = a.vector(labelsKey(mode)); err == nil {
			err = axes[mode].checkLength(labelsKey(mode), shape[mode], shape)
		}
		if names.Labels != nil {
			axes[mode].Name = names.Labels[mode]
		}
	}
	return axes, err
}

const anyLength = -1

// vector reads an array as labels, if the archive has it.
func (a *Archive) vector(key string) (Axis, error) {
	if !slices.Contains(a.Keys(), key) {
		return Axis{}, nil
	}
	r, err := a.Open(key)
	if err != nil {
		return Axis{}, err
	}
	labels, err := r.Strings()
	return Axis{Labels: labels, Type: r.Type}, err
}

func (a Axis) checkLength(key string, length int, shape []int) error {
	if a.Type != "" && length != anyLength && len(a.Labels) != length {
		return problem.BadData("%s has %d entries, and an array of shape %v needs %d", key, len(a.Labels), shape, length)
	}
	return nil
}

// ArchiveWriter writes an .npz file whose bytes depend on its arrays alone. Close returns the first error.
type ArchiveWriter struct {
	zip   *zip.Writer
	names []string // of the axes so far
	err   error
}

// NewArchiveWriter starts an .npz file.
func NewArchiveWriter(w io.Writer) *ArchiveWriter { return &ArchiveWriter{zip: zip.NewWriter(w)} }

// Floats adds an array of float64.
func (a *ArchiveWriter) Floats(key string, shape []int, source Source) {
	a.Array(key, Float64, shape, source)
}

// Array adds an array in a type that holds its values.
func (a *ArchiveWriter) Array(key string, t Type, shape []int, source Source) {
	a.add(key, func(w io.Writer) error { return Write(w, t, shape, source) })
}

// Axis adds the labels of the next axis.
func (a *ArchiveWriter) Axis(axis Axis) {
	a.add(labelsKey(len(a.names)), func(w io.Writer) error { return writeLabels(w, axis.Type, axis.Labels) })
	a.names = append(a.names, axis.Name)
}

func (a *ArchiveWriter) add(key string, write func(io.Writer) error) {
	if a.err != nil {
		return
	}
	var w io.Writer
	header := &zip.FileHeader{Name: key + ".npy", Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
	if w, a.err = a.zip.CreateHeader(header); a.err == nil {
		a.err = write(w)
	}
}

// Close adds the names of the axes, and ends the file.
func (a *ArchiveWriter) Close() error {
	if len(a.names) > 0 {
		a.add(axesKey, func(w io.Writer) error { return WriteStrings(w, a.names) })
	}
	if a.err != nil {
		return a.err
	}
	return a.zip.Close()
}
