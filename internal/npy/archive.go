package npy

import (
	"archive/zip"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// AxesKey is the array of an archive that names the axes.
const AxesKey = "axes"

// LabelsKey is the array of an archive that labels an axis.
func LabelsKey(mode int) string { return "labels_" + strconv.Itoa(mode) }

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

// Strings reads one array as labels.
func (a *Archive) Strings(key string) ([]string, error) {
	r, err := a.Open(key)
	if err != nil {
		return nil, err
	}
	return r.Strings()
}

// ArchiveWriter writes an .npz file whose bytes depend on its arrays alone. Close returns the first error.
type ArchiveWriter struct {
	zip *zip.Writer
	err error
}

// NewArchiveWriter starts an .npz file.
func NewArchiveWriter(w io.Writer) *ArchiveWriter { return &ArchiveWriter{zip: zip.NewWriter(w)} }

// Floats adds an array of numbers.
func (a *ArchiveWriter) Floats(key string, shape []int, source Source) {
	a.add(key, func(w io.Writer) error { return WriteFloats(w, shape, source) })
}

// Strings adds a vector of text.
func (a *ArchiveWriter) Strings(key string, texts []string) {
	a.add(key, func(w io.Writer) error { return WriteStrings(w, texts) })
}

func (a *ArchiveWriter) add(key string, write func(io.Writer) error) {
	if a.err != nil {
		return
	}
	var w io.Writer
	if w, a.err = a.zip.CreateHeader(
		&zip.FileHeader{Name: key + ".npy", Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)},
	); a.err == nil {
		a.err = write(w)
	}
}

// Close ends the file.
func (a *ArchiveWriter) Close() error {
	if a.err != nil {
		return a.err
	}
	return a.zip.Close()
}
