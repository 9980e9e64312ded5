package figure

// Chart is Curves, Marks or Heat.
type Chart interface{ isChart() }

func (Curves) isChart() {}
func (Marks) isChart()  {}
func (Heat) isChart()   {}

// Color is a color's role. The numbers from 0 to Palette − 1 tell series apart.
type Color int

// The colors that mean the same in every figure.
const (
	Ink   Color = -1
	Faint Color = -2
	Alarm Color = -3
)

// Palette is the number of colors that tell series apart.
const Palette = 5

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
type Point struct{ X, Y, Low, High float64 }

// Look is how a series is drawn.
type Look int

// The looks.
const (
	Line Look = iota // with dots if there are few, and a band for the intervals
	Dashed
	Dots
	Crosses
	Rings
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
}

// Lane is one mark for each label. A mark whose value is NaN is left out.
type Lane struct {
	Key
	Look  Look // Dots, Crosses, or Line for a bar from zero
	Marks []Mark
}

// Marks is a row for each label, from the top down, over a numeric axis that reaches zero.
type Marks struct {
	Title   string
	Labels  []string
	Lanes   []Lane
	Overlay bool // the lanes share a line
}

// MostRows is the most rows of a heat map that all get their label.
const MostRows = 100

// MostCells is the most cells that a heat map has along a side. Beyond it, neighbors share one.
const MostCells = 480

// Heat is a heat map. Its colors run from blue through white to red, or from white to red for shares.
type Heat struct {
	Rows, Columns []string
	ColumnTitle   string
	ValueTitle    string
	Shares        bool // the values lie between 0 and 1
	Values        *Cells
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

// Bars returns a bar for each value.
func Bars(title string, values []float64, name func(c int) string) Marks {
	f := Marks{Title: title, Lanes: []Lane{{Key: Key{}}}}
	for c, v := range values {
		f.Labels = append(f.Labels, name(c))
		f.Lanes[0].Marks = append(f.Lanes[0].Marks, Mark{Value: v})
	}
	return f
}
