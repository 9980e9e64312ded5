package console

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
)

// watch adds the regressions and the other recent changes.
func (s *Summary) watch(w *diagnose.WatchSummary, changes []diagnose.Change) {
	const mostLines = 15
	s.Line("watch", "%s series tested over %s, up to %s", humanize.Comma(int64(w.Tested)), english.Plural(w.Runs, "run", ""), w.Newest)
	shown, older := 0, 0
	for _, c := range changes {
		switch {
		case !c.Recent:
			older++
		case shown < mostLines:
			s.Line(c.Course(), "%s", c.Text)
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
