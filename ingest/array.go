package ingest

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/internal/npy"
)

// Array describes an .npy file, or the chosen array of an .npz.
type Array struct {
	File
	Name   string // in the archive
	Shape  []int
	Axes   []string   // if the archive names them
	Labels [][]string // by mode; nil where the archive has none
}

// Arrays reads the headers of the files, which must all have one shape.
func (s *Source) Arrays() ([]Array, error) {
	arrays := make([]Array, len(s.Files))
	for i, f := range s.Files {
		arrays[i].File = f
		if err := s.withArray(&arrays[i], func(*npy.Reader) error { return nil }); err != nil {
			return nil, err
		}
		a, first := arrays[i], arrays[0]
		if !slices.Equal(a.Shape, first.Shape) {
			return nil, problem.BadData("its shape %v cannot be stacked on %v, that of %s", a.Shape, first.Shape, first.File).At(f.String())
		}
		if !slices.EqualFunc(a.Labels, first.Labels, slices.Equal) || !slices.Equal(a.Axes, first.Axes) {
			return nil, problem.BadData("its labels differ from those of %s, so the two cannot be stacked", first.File).At(f.String()).
				WithHint("tpipe convert turns each into a table, and tables are matched by label")
		}
	}
	return arrays, nil
}

// ReadArray puts the element with index i at dst[Σ i·strides].
func (s *Source) ReadArray(a Array, dst []float64, strides []int) error {
	shape := a.Shape
	return s.withArray(&a, func(r *npy.Reader) error {
		if !slices.Equal(r.Shape, shape) {
			return problem.BadData("it changed while it was being read")
		}
		return r.Read(dst, strides)
	})
}

// Blank puts NaN in the cells that ingest.missing or ingest.missing_mask marks.
func (s *Source) Blank(cells []float64, shape []int) error {
	s.sentinels().blank(cells)
	if s.MissingMask == "" {
		return nil
	}
	return (&Source{}).withArray(&Array{File: File{Path: s.MissingMask}}, func(r *npy.Reader) error {
		if !slices.Equal(r.Shape, shape) {
			return problem.BadData("the mask has shape %v, and the data %v", r.Shape, shape)
		}
		return r.Each(npy.Strides(shape), func(offset int, v float64) error {
			if v == 1 {
				cells[offset] = math.NaN()
			} else if v != 0 {
				return problem.BadData("the mask holds %v, which is neither true nor false", v).
					WithHint("save numpy.isnan(x), or another boolean array")
			}
			return nil
		})
	})
}

// withArray fills in a's description, and calls use while the file is open.
func (s *Source) withArray(a *Array, use func(*npy.Reader) error) error {
	file, size, err := openSized(a.Path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	var r *npy.Reader
	if extension(a.Path) == ".npz" {
		r, err = s.openArchived(a, file, size)
	} else {
		r, err = npy.NewReader(file, size)
	}
	if err == nil && slices.ContainsFunc(r.Shape, func(n int) bool { return n > limit.Labels }) {
		err = problem.BadData("its shape %v is past the limit of %d labels on an axis", r.Shape, limit.Labels)
	}
	if err == nil {
		a.Shape, r.Exact = r.Shape, s.Exact
		err = use(r)
	}
	if err != nil {
		return unreadable(a.File, err)
	}
	return nil
}

func (s *Source) openArchived(a *Array, file io.ReaderAt, size int64) (*npy.Reader, error) {
	archive, err := npy.OpenArchive(file, size)
	if err != nil {
		return nil, err
	}
	if a.Name = s.Array; a.Name == "" {
		if a.Name, err = onlyArray(archive); err != nil {
			return nil, err
		}
	}
	r, err := archive.Open(a.Name)
	if err != nil {
		return nil, err
	}
	optional := func(key string, length int) (texts []string) {
		if err == nil && slices.Contains(archive.Keys(), key) {
			if texts, err = archive.Strings(key); err == nil && len(texts) != length {
				err = problem.BadData("%s has %d entries, and array %s of shape %v needs %d", key, len(texts), a.Name, r.Shape, length)
			}
		}
		return texts
	}
	a.Axes, a.Labels = optional(npy.AxesKey, len(r.Shape)), nil
	for mode, n := range r.Shape {
		a.Labels = append(a.Labels, optional(npy.LabelsKey(mode), n))
	}
	return r, err
}

func onlyArray(archive *npy.Archive) (string, error) {
	keys := slices.DeleteFunc(archive.Keys(), func(key string) bool {
		var mode int
		_, err := fmt.Sscanf(key, "labels_%d", &mode)
		return err == nil || key == npy.AxesKey
	})
	if len(keys) != 1 {
		return "", problem.BadSetting("ingest.array", "the archive has %d arrays: %s", len(keys), problem.List(keys)).
			WithHint("say which to read, with ingest.array in a pipeline or --value in tpipe convert")
	}
	return keys[0], nil
}
