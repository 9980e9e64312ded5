package export

import (
	"cmp"
	"io"
	"math"
	"path"
	"slices"

	"github.com/tpipe-dev/tpipe/reshape"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/export/folder"
	"github.com/tpipe-dev/tpipe/internal/npy"
)

// arrays computes the cells of the arrays that a result can hold for one block.
type arrays struct {
	diagnose.Block
	model *decompose.Labelled // nil if nothing was fitted
}

func arrayFiles(found *diagnose.Findings, names, dirs []string) (files []folder.File) {
	for i, b := range found.Data.Blocks() {
		r := arrays{Block: b}
		if found.Model != nil {
			r.model = found.Model.Block(i)
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			write := func(w io.Writer) error { return npy.WriteFloats(w, b.Tensor.Shape(), r.array(name)) }
			files = append(files, folder.File{Name: path.Join(dirs[i], name+".npy"), Write: write})
		}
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
	impute := cmp.Or(r.Recipe, &reshape.Recipe{}).Imputer(r.Tensor, r.Raw)
	return func(dst []float64, offset int) {
		r.model.Reconstruct(dst, offset)
		impute(dst, offset)
	}
}
