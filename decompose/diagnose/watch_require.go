package diagnose

import (
	"fmt"
	"slices"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// gapShare is the share of missing cells that require.missing judges.
type gapShare struct {
	share float64
	of    string
}

// emptiestSlice has require.missing judge the slice of a mode that lacks most.
func emptiestSlice(x *tensor.Set, mode int) Finding {
	counts, axis := x.Observed()[mode], x.Axes[mode]
	fewest, cells := slices.Min(counts), 0
	for _, b := range x.Blocks {
		if slices.Contains(b.Modes, mode) {
			cells += b.X.Len() / len(counts)
		}
	}
	where := fmt.Sprintf("the cells of %s %q", axis.Name, axis.Labels[slices.Index(counts, fewest)])
	return Finding{Record: func(d *Diagnostics) { d.gaps = &gapShare{float64(cells-fewest) / float64(cells), where} }}
}

func judgeMissing(d *Diagnostics, most float64) Requirement {
	gaps := d.gaps
	if gaps == nil {
		gaps = &gapShare{float64(d.Tensor.Missing) / float64(d.Tensor.Shape.Cells()), "the cells"}
	}
	return Requirement{"missing", gaps.share <= most,
		fmt.Sprintf("%s of %s are missing, and at most %s may be", figure.Percent(gaps.share), gaps.of, figure.Percent(most))}
}

func judgeRegressions(d *Diagnostics, most int) Requirement {
	if d.Watch == nil {
		return Requirement{"regressions", false, "only a watch can test it"}
	}
	n := d.Watch.Regressions
	r := Requirement{"regressions", n <= most && d.unwatched == "", fmt.Sprintf("%d found, and %d allowed", n, most)}
	switch {
	case n <= most && d.unwatched != "":
		r.Message = "it could not be tested, since " + d.unwatched
	case n == 1:
		r.Message += ": " + d.Changes[0].Text
	case n > 1:
		r.Message += "; the newest is that " + d.Changes[0].Text
	}
	return r
}
