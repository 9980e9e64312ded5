package watch

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// Settings are the choices that a pipeline file makes for a watch. Start from DefaultSettings.
type Settings struct {
	// The axis that holds the runs, from the oldest to the newest.
	Axis string `json:"axis" jsonschema:"required"`
	// How many of the newest runs are studied.
	Window int `json:"window" jsonschema:"minimum=6,maximum=1000,default=60"`
	// A change for the worse is a regression if it began within so many runs and still holds. So is a drift that goes on.
	Recent int `json:"recent" jsonschema:"minimum=1,default=10"`
	// Which way is worse: `higher` or `lower`, or by label, as in `{metric: {throughput: lower}}`. By default higher is
	// worse, except where a benchmark format knows otherwise.
	Worse Worse `json:"worse,omitzero"`
	// Smaller relative changes are not reported: 0.02 is 2%.
	MinChange float64 `json:"min_change" jsonschema:"minimum=0,default=0.02"`
	// A run, or a list of runs. Changes that began there are the new normal, and no longer count as regressions.
	Accept []string `json:"accept,omitempty"`
}

// DefaultSettings returns the settings of a pipeline that names only the axis.
func DefaultSettings(axis string) Settings {
	s := setting.Default[Settings]()
	s.Axis = axis
	return s
}

// Worse says in which direction a change is for the worse.
type Worse struct {
	// The direction by axis, and then by label.
	ByLabel map[string]map[string]Direction `json:"by_label,omitempty" jsonschema:"enum=higher,enum=lower" form:"bare"`
	// The direction for every series.
	All Direction `json:"all,omitempty" jsonschema:"enum=higher,enum=lower" form:"bare"`
}

// MarshalJSON writes the setting as a pipeline does.
func (w Worse) MarshalJSON() ([]byte, error) {
	if w.ByLabel == nil {
		return json.Marshal(w.All)
	}
	return json.Marshal(w.ByLabel)
}

// UnmarshalJSON is the reverse.
func (w *Worse) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &w.All) == nil {
		return nil
	}
	return json.Unmarshal(text, &w.ByLabel)
}

// Direction is a way in which a value can move.
type Direction string

// The directions.
const (
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

// Options configure a watch.
type Options struct {
	Settings

	// Threads limits the cores that the watch uses; 0 is all of them. It never changes the result.
	Threads int
}

// Check refuses settings that do not suit a tensor with these axes.
func (o Options) Check(axes tensor.Axes) error {
	if err := setting.Check("watch", o.Settings); err != nil {
		return err
	}
	if fault := CheckOrder(len(axes)); fault != nil {
		return fault
	}
	if axes.Mode(o.Axis) < 0 {
		return reshape.NoSuchAxis("watch.axis", o.Axis, axes.Names())
	}
	_, err := o.lowerIsWorse(axes)
	return err
}

// CheckOrder refuses a number of axes that a watch cannot work with.
func CheckOrder(axes int) *problem.Error {
	if axes < 2 || axes > 4 {
		return problem.BadData("a watch needs two to four axes, not %d", axes)
	}
	return nil
}

// directions holds, by mode and then by slice, the direction that is set for a label. Most labels have none.
type directions [][]Direction

// lowerIsWorse returns a test for the series at an index. The settings override what the axes know.
func (o Options) lowerIsWorse(axes tensor.Axes) (func(index []int) bool, error) {
	known, chosen := make(directions, len(axes)), make(directions, len(axes))
	for mode, axis := range axes {
		known[mode], chosen[mode] = make([]Direction, len(axis.Labels)), make([]Direction, len(axis.Labels))
		for _, i := range axis.Find(axis.LowerIsWorse) {
			if i >= 0 {
				known[mode][i] = Lower
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Worse.ByLabel)) {
		key, mode := "watch.worse."+name, axes.Mode(name)
		if mode < 0 {
			return nil, reshape.NoSuchAxis(key, name, axes.Names())
		}
		if mode == axes.Mode(o.Axis) {
			return nil, problem.BadSetting(key, "the direction cannot differ from run to run").WithHint("name another axis")
		}
		for _, text := range slices.Sorted(maps.Keys(o.Worse.ByLabel[name])) {
			i := find(axes[mode], text)
			if i < 0 {
				return nil, problem.BadSetting(key, "axis %q has no label %q", name, text).
					WithHint("its labels are %s", problem.List(axes[mode].Labels))
			}
			chosen[mode][i] = o.Worse.ByLabel[name][text]
		}
	}
	return func(index []int) bool { return cmp.Or(chosen.at(index), o.Worse.All, known.at(index)) == Lower }, nil
}

func (d directions) at(index []int) (found Direction) {
	for mode, i := range index {
		found = cmp.Or(found, d[mode][i])
	}
	return found
}

// find returns the position of a label, however its number or date is spelled, or -1.
func find(axis tensor.Axis, text string) int {
	if i := slices.Index(axis.Labels, text); i >= 0 {
		return i
	}
	key := label.Key(text)
	return slices.IndexFunc(axis.Labels, func(l string) bool { return label.Key(l) == key })
}
