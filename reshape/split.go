package reshape

import (
	"fmt"
	"slices"

	"github.com/tpipe-dev/tpipe/internal/pattern"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

// addSplits puts a split that makes a column before one that divides it.
func (p *plan) addSplits() error {
	type split struct {
		of string
		by *pattern.Pattern
	}
	var pending []split
	for _, of := range sortedKeys(p.Split) {
		by, err := pattern.Split(p.Split[of])
		if err != nil || len(by.Names) == 0 {
			if err == nil {
				err = fmt.Errorf("%q names no field", p.Split[of])
			}
			return problem.BadSetting("reshape.split."+of, "%v", err).
				WithHint(`write "{first}_{second}", or '^(?P<first>\D+)(?P<second>\d+)'`)
		}
		pending = append(pending, split{of, by})
	}
	for len(pending) > 0 {
		next := max(0, slices.IndexFunc(pending, func(s split) bool {
			return !slices.ContainsFunc(pending, func(maker split) bool {
				return maker.of != s.of &&
					slices.ContainsFunc(maker.by.Names, func(name string) bool { return label.Fold(name) == label.Fold(s.of) })
			})
		}))
		p.addSplit(pending[next].of, pending[next].by)
		pending = slices.Delete(pending, next, next+1)
	}
	return nil
}

func (p *plan) addSplit(of string, by *pattern.Pattern) {
	whole := p.column(of)
	for field, name := range by.Names {
		part := p.add(name)
		part.follow(whole, func(code int32) int32 {
			if fields, ok := by.Match(whole.labels[code]); ok {
				return part.code(fields[field])
			}
			return undefined
		})
		part.explain = func(entry int) *problem.Error {
			return problem.BadData("column %s: %s does not match %q", problem.Quote(whole.name),
				problem.Quote(whole.at(entry)), p.Split[of]).
				WithHint("a {field} stops at the first separator, so {a}_{b} does not match x_y_z; " +
					"end the pattern with *, write a regular expression, or drop the row with reshape.where")
		}
		p.required = append(p.required, part)
	}
}
