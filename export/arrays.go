package export

import (
	"io"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape"
)

// arrays computes the cells of the arrays that a result can hold.
type arrays struct {
	*diagnose.Data
	model *diagnose.Model
}

func arrayFiles(found *diagnose.Findings, names []string) (files []folder.File) {
	r := arrays{found.Data, found.Model}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		files = append(files, folder.File{Name: name + ".npy", Write: func(w io.Writer) error {
			return npy.WriteFloats(w, r.Tensor.Shape(), r.array(name))
		}})
	}
	return files
}

func (r arrays) array(name string) npy.Source {
	switch name {
	case "reconstruction":
		return r.model.Reconstruct
	case "residuals":
		return r.againstModel(func(value, model float64) float64 { return value - model })
	case "imputed":
		return r.imputed()
	}
	return r.Tensor.Read
}

func (r arrays) againstModel(combine func(value, model float64) float64) npy.Source {
	return func(dst []float64, offset int) {
		r.model.Reconstruct(dst, offset)
		for i, model := range dst {
			dst[i] = combine(r.Tensor.Cell(offset+i), model)
		}
	}
}

func observedOr(value, model float64) float64 {
	if math.IsNaN(value) {
		return model
	}
	return value
}

func (r arrays) imputed() npy.Source {
	if r.Raw == nil {
		return r.againstModel(observedOr)
	}
	g := &reshape.Grid{Axes: r.Tensor.Axes(), Cells: make([]float64, r.Tensor.Len())}
	r.model.Reconstruct(g.Cells, 0)
	r.Recipe.Undo(g)
	for i, value := range r.Raw.Align(g.Axes).Cells {
		g.Cells[i] = observedOr(value, g.Cells[i])
	}
	return npy.From(g.Cells)
}
