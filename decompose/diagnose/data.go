package diagnose

import (
	"cmp"

	"github.com/tpipe-dev/tpipe/ingest/account"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Data is what was analysed, with what is known of how it was made.
type Data struct {
	Tensor  *tensor.Dense   `json:"-"`
	Raw     *reshape.Grid   `json:"-"` // the values before preprocessing; nil unless an export needs them
	Recipe  *reshape.Recipe // of the preprocessing; may be nil
	Scale   float64         // as in tensor.Block; 0 stands for 1
	Coupled []Block         // the other blocks of a coupled fit

	Sources      []Source // by block; may be nil
	Unit         string   // of the main tensor's values, if the input states it
	LowerIsWorse bool     // the input says so of all those values

	Input    *account.Input     // of the files of all blocks; may be nil
	Imputes  bool               // the export fills in the missing cells
	Changes  []decompose.Change // the labels that differ from those of a model whose preprocessing was replayed
	Warnings []problem.Warning
}

// Block is one tensor of the data. An axis that blocks share has the same labels in each.
type Block struct {
	Name   string
	Tensor *tensor.Dense `json:"-"`
	Raw    *reshape.Grid `json:"-"`
	Recipe *reshape.Recipe
	Scale  float64
}

// Source says what a block's values are, and where they came from.
type Source struct {
	Value, Unit string   // the column that held the values, and their unit, where the input has such
	Files       []string // the first few, without their folders
	MoreFiles   int
}

// Source returns what is known of a block's source.
func (d *Data) Source(block int) Source {
	if block < len(d.Sources) {
		return d.Sources[block]
	}
	return Source{}
}

// Blocks returns the main tensor and then the coupled ones.
func (d *Data) Blocks() []Block {
	return append([]Block{{tensor.MainBlock, d.Tensor, d.Raw, d.Recipe, cmp.Or(d.Scale, 1)}}, d.Coupled...)
}

// SetBlocks is the reverse of Blocks.
func (d *Data) SetBlocks(blocks []Block) {
	main := blocks[0]
	d.Tensor, d.Raw, d.Recipe, d.Scale, d.Coupled = main.Tensor, main.Raw, main.Recipe, main.Scale, append([]Block(nil), blocks[1:]...)
}

// Set implements tensor.Data. Axes of one name are one axis.
func (d *Data) Set() *tensor.Set {
	set := &tensor.Set{}
	for _, b := range d.Blocks() {
		set.Blocks = append(set.Blocks, tensor.Block{Name: b.Name, X: b.Tensor, Modes: set.Axes.Add(b.Tensor.Axes()), Scale: b.Scale})
	}
	return set
}

// InputUnits returns the function that takes a value of the block's tensor, at an index, back through its preprocessing.
func (b Block) InputUnits() func(v float64, index []int) float64 {
	return cmp.Or(b.Recipe, &reshape.Recipe{}).Inverse(b.Tensor.Axes())
}
