package benchmark

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/google/pprof/profile"
	"github.com/klauspost/compress/gzip"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/internal/label"
)

func readProfile(f batch.File) (p *profile.Profile, err error) {
	file, size, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	err = f.Guard(func() error {
		message, err := unpack(file, size)
		if err == nil {
			p, err = profile.ParseUncompressed(message)
		}
		if err != nil {
			return err
		}
		return p.CheckValid()
	})
	return p, err
}

// unpack returns a profile's bytes, which are usually compressed whatever its name.
func unpack(file io.ReaderAt, size int64) ([]byte, error) {
	open := func() io.Reader {
		if in, err := gzip.NewReader(io.NewSectionReader(file, 0, size)); err == nil {
			return in
		}
		return io.NewSectionReader(file, 0, size)
	}
	length, err := textfile.DocumentSize(open())
	if err != nil {
		return nil, err
	}
	message := make([]byte, length)
	_, err = io.ReadFull(open(), message)
	return message, err
}

// IsProfile reports whether a file that starts with some bytes is a pprof profile.
func IsProfile(f batch.File, head []byte) bool {
	if !bytes.ContainsAny(head, "\x00\x08\x10") {
		return false
	}
	p, err := readProfile(f)
	return err == nil && len(p.SampleType) > 0
}

// ScanProfile reads a pprof profile. Each function gets its flat values: what was spent in it, and not in what it calls.
func ScanProfile(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	p, err := readProfile(r.File)
	if err != nil {
		return err
	}
	flat := map[string][]int64{}
	for _, s := range p.Sample {
		name := leaf(s)
		if flat[name] == nil {
			flat[name] = make([]int64, len(p.SampleType))
		}
		for i, v := range s.Value {
			flat[name][i] += v
		}
	}
	var (
		results []result
		columns []batch.Field
	)
	if p.TimeNanos != 0 {
		columns = []batch.Field{{Name: "date", Value: label.FormatDate(time.Unix(0, p.TimeNanos).UTC().Truncate(time.Millisecond))}}
	}
	for i, name := range slices.Sorted(maps.Keys(flat)) {
		function, timed := result{name: name, columns: columns, line: int64(i + 1)}, false
		for j, kind := range p.SampleType {
			s := sample{Measure: batch.Measure{Metric: cmp.Or(kind.Type, "value")}}
			if s.value, s.Unit = number.InBaseUnit(float64(flat[name][j]), kind.Unit); s.Unit == "s" && !timed {
				s.Metric, timed = Time, true
			}
			function.samples = append(function.samples, s)
		}
		results = append(results, function)
	}
	r.File.ByRow = true
	return send(ctx, r, "function", results, visit)
}

// leaf names the innermost function of a sample or, without symbols, its program.
func leaf(s *profile.Sample) string {
	if len(s.Location) == 0 {
		return "<unknown>"
	}
	at := s.Location[0]
	if len(at.Line) > 0 && at.Line[0].Function != nil && at.Line[0].Function.Name != "" {
		return at.Line[0].Function.Name
	}
	if at.Mapping != nil && at.Mapping.File != "" {
		return "[" + path.Base(at.Mapping.File) + "]"
	}
	return "<unknown>"
}
