package pipelines

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Block is one tensor or matrix of a coupled fit.
type Block struct {
	// Its files, with the keys of the ingest section.
	Ingest ingest.Options `json:"ingest" jsonschema:"required"`
	// How they become a matrix or a tensor, with the keys of the reshape section.
	Reshape reshape.Options `json:"reshape"`
	// How much it counts. Every block is scaled to a root mean square of 1, and then by this; the main one has 1.
	Weight float64 `json:"weight" jsonschema:"minimum=0,default=1"`
}

// namedBlock is the main tensor's settings, or a coupled one's.
type namedBlock struct {
	Block
	name   string
	prefix string // of its settings' names
}

// blocks returns the main block, and then the others by name.
func (p *Pipeline) blocks() []namedBlock {
	blocks := []namedBlock{{Block{p.Ingest, p.Reshape, 1}, tensor.MainBlock, ""}}
	for _, name := range slices.Sorted(maps.Keys(p.Couple)) {
		blocks = append(blocks, namedBlock{p.Couple[name], name, "couple." + name + "."})
	}
	return blocks
}

// own makes an error about a setting of ingest or reshape one about the block's.
func (b namedBlock) own(err error) error {
	if fault, ok := errors.AsType[*problem.Error](err); ok && fault.Setting != "" && !strings.HasPrefix(fault.Setting, "decompose") {
		fault.Setting = b.prefix + fault.Setting
	} else if ok && fault.Where == "" && b.prefix != "" {
		fault.Setting = strings.TrimSuffix(b.prefix, ".")
	}
	return err
}

// ownWarnings says which block some warnings are about, unless it is the main one.
func (b namedBlock) ownWarnings(warnings []problem.Warning) []problem.Warning {
	for i := 0; b.prefix != "" && i < len(warnings); i++ {
		warnings[i].Message = fmt.Sprintf("In block %s: %s", problem.Quote(b.name), warnings[i].Message)
	}
	return warnings
}

func (p *Pipeline) checkBlocks() error {
	for _, b := range p.blocks() {
		switch axes := len(b.Reshape.Axes); {
		case b.prefix != "" && strings.EqualFold(b.name, tensor.MainBlock):
			return problem.BadSetting("couple."+b.name, "that name is the main tensor's").WithHint("choose another")
		case b.Weight == 0:
			return problem.BadSetting(b.prefix+"weight", "it must be above 0").WithHint("to leave the block out, remove it")
		case axes > 0 && p.checkOrder(axes) != nil:
			return problem.BadSetting(b.prefix+"reshape.axes", "%s", p.checkOrder(axes).Message).
				WithHint("list them as in [patient, cell, marker]")
		}
	}
	return nil
}

// scale returns what a block's values are multiplied by: its weight, over their root mean square.
func (b namedBlock) scale(x *tensor.Dense) float64 {
	x, unit := x.Rescaled()
	return b.Weight / unit / math.Sqrt(x.Summary().SumSquares/float64(x.Len()-x.Summary().Missing))
}
