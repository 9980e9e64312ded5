package console

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
)

// watch adds the regressions and the other recent changes.
func (s *Summary) watch(w *diagnose.WatchSummary, changes []diagnose.Change) {
	const mostRegressions, mostOfAnotherCourse = 15, 4
	s.Line("watch", "%s series tested over %s, up to %s", humanize.Comma(int64(w.Tested)), english.Plural(w.Runs, "run", ""), w.Newest)
	shown, older, lines := 0, 0, map[string]int{}
	for _, c := range changes {
		switch {
		case !c.Recent:
			older++
		case lines[c.Course()] < mostOfAnotherCourse || c.Regression && shown < mostRegressions:
			s.Line(c.Course(), "%s", c.Text)
			lines[c.Course()]++
			shown++
		}
	}
	if more := len(changes) - shown - older; more > 0 {
		s.Line("more", "%s, listed with the results", english.Plural(more, "recent change", ""))
	}
	if older > 0 {
		s.Line("earlier", "%s, listed with the results", english.Plural(older, "change", ""))
	}
}
