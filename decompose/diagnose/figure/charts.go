package figure

import (
	"math"
	"slices"
	"strconv"

	"github.com/tpipe-dev/tpipe/internal/top"
)

// Chart is Curves, Marks or Heat.
type Chart interface{ isChart() }

func (Curves) isChart() {}
func (Marks) isChart()  {}
func (Heat) isChart()   {}

// Color is a color's role. The numbers from 0 to Colors − 1 tell series apart.
type Color int

// The colors that mean the same in every figure.
const (
	Ink   Color = -1
	Faint Color = -2
	Alarm Color = -3
	// Signed is red for a bar above zero and blue for one below, as in a heat map.
	Signed Color = -4
	// Ramp is the first of Steps colors that run from low to high.
	Ramp Color = 100
)

// Colors is the number of colors that tell groups apart. The first Palette of them also do so as thin lines.
const (
	Colors  = 10
	Palette = 5
)

// Steps is the number of colors in the Ramp.
const Steps = 9

// Key is an entry of a legend.
type Key struct {
	Name  string
	Color Color
}

// Scale is how an axis spaces and spells its values.
type Scale int

// The scales.
const (
	Linear Scale = iota
	Whole        // linear, with ticks on whole numbers only
	Log          // values that are not positive are left out
	Time         // Unix seconds
)

// Point is a value, with an interval if Low < High.
type Point struct {
	X, Y, Low, High float64
	Label           string // names it; if it is empty, X does
}

// Look is how a series is drawn.
type Look int

// The looks.
const (
	Line Look = iota // with dots if there are few, and a band for the intervals
	Dashed
	Dots
	Crosses
	Rings
	Captions // dots with their labels written out
)

// Series is points that belong together. One with no name stays out of the legend.
type Series struct {
	Key
	Look   Look
	Points []Point
}

// Curves is series over two numeric axes.
type Curves struct {
	XTitle, YTitle string
	XScale, YScale Scale
	Zero           bool // the vertical axis reaches 0
	Series         []Series
}

// Mark is a value beside a label: a dot, on a thin line and a thick one where those have a length.
type Mark struct {
	Value       float64
	Thin, Thick [2]float64
	Note        string   // written at the right edge
	Samples     []Sample // that it sums up, drawn as a swarm of dots behind it
}

// Sample is the value of one label.
type Sample struct {
	Label string
	Value float64
}

// Lane is one mark for each label. A mark whose value is NaN is left out.
type Lane struct {
	Key
	Look  Look // Dots, Crosses, or Line for a bar from zero
	Marks []Mark
}

// Marks is a row for each label, from the top down, over a numeric axis that reaches zero.
type Marks struct {
	Title      string // of the values
	LabelTitle string
	Labels     []string
	Lanes      []Lane
	Overlay    bool // the lanes share a line
}

// MostRows is the most rows of a heat map that all get their label.
const MostRows = 100

// MostCells is the most cells that a heat map has along a side. Beyond it, neighbors share one.
const MostCells = 480

// Heat is a heat map. Its colors run from blue through white to red, or from white to red for shares.
type Heat struct {
	Rows, Columns                     []string
	RowTitle, ColumnTitle, ValueTitle string
	Shares                            bool    // the values lie between 0 and 1
	Pixels                            bool    // each panel is an image, which the page can fill with other values
	Panels                            []Panel // side by side, on one scale
	Strip                             *Strip  // may be nil
}

// Panel is one set of cells of a heat map.
type Panel struct {
	Title  string // if there are several
	Values *Cells
	Told   []float64 // what the cells say when they are pointed at, if not their Values
}

// Strip shows the group of each row of a heat map.
type Strip struct {
	Title  string
	Keys   []Key
	Groups []int // by row, a position in Keys
}

// Cells are the values of a heat map, from the top left.
type Cells struct {
	Rows, Columns int
	Values        []float64
}

// NewCells returns zeros for so many labels.
func NewCells(rows, columns int) *Cells {
	rows, columns = min(rows, MostCells), min(columns, MostCells)
	return &Cells{rows, columns, make([]float64, rows*columns)}
}

// ByComponent returns a bar for each component, with its value written beside it.
func ByComponent(title string, values []float64, spell func(float64) string) Marks {
	f := Marks{Title: title, LabelTitle: "component", Lanes: []Lane{{}}}
	for c, v := range values {
		f.Labels, f.Lanes[0].Marks = append(f.Labels, strconv.Itoa(c+1)), append(f.Lanes[0].Marks, Mark{Value: v, Note: spell(v)})
	}
	return f
}

// MostPoints is the most points of a series that are drawn.
const MostPoints = 500

// Thin returns the positions of the values that a figure has room for: all of them, or else the lowest and the highest
// of each run that shares a pixel or two. It passes over NaN.
func Thin(n int, value func(i int) float64) (kept []int) {
	runs := n
	if n > MostPoints {
		runs = MostPoints / 3
	}
	for run := range runs {
		lowest, highest, low, high := -1, -1, math.Inf(1), math.Inf(-1)
		for i := run * n / runs; i < (run+1)*n/runs; i++ {
			v := value(i)
			if v <= low {
				lowest, low = i, v
			}
			if v >= high {
				highest, high = i, v
			}
		}
		if lowest >= 0 {
			kept = append(kept, min(lowest, highest), max(lowest, highest))
		}
	}
	return slices.Compact(kept)
}

// Spread returns at most so many of the numbers below n, evenly spaced, with the first and the last.
func Spread(most, n int) []int {
	picked := top.Count(min(most, n))
	for i := 1; n > most && i < most; i++ {
		picked[i] = i * (n - 1) / (most - 1)
	}
	return picked
}
