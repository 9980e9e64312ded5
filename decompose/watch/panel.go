package watch

// panel is a set of tracks whose noise is measured together: one for each subject in each setup.
type panel struct {
	*layout
	pool    workers
	fitters []*fitter // by worker
	tracks  []track   // those of a subject lie together, as its block

	fitted       float64 // parameters of the shared noise that each track has paid for
	tails        tails
	correlations []correlations // by subject
}

type correlations struct {
	within [families]float64 // between the tracks of a group
	serial float64           // between a run and the next
}

// newPanel takes over the values of each track, and measures their noise about a running median.
func (w *watcher) newPanel(l *layout, values [][]float64) *panel {
	p := &panel{layout: l, pool: w.pool, fitters: w.fitters, tracks: make([]track, len(values))}
	for i, y := range values {
		p.tracks[i] = newTrack(y)
	}
	p.eachTrack(func(_, _ int, t *track) {
		t.setGrain(w.settings.MinChange)
		t.smooth()
	})
	p.calibrate(nil)
	return p
}

func (p *panel) subjects() int { return len(p.tracks) / p.setups }

func (p *panel) block(subject int) []track { return p.tracks[subject*p.setups:][:p.setups] }

// large reports whether the panel's loops are worth sharing among threads.
func (p *panel) large() bool { return len(p.tracks)*p.runs > 1<<12 }

// eachTrack visits the tracks that can be tested, side by side.
func (p *panel) eachTrack(visit func(worker, i int, t *track)) {
	p.pool.each(p.subjects(), p.large(), func(worker, subject int) {
		for i := subject * p.setups; i < (subject+1)*p.setups; i++ {
			if p.tracks[i].testable() {
				visit(worker, i, &p.tracks[i])
			}
		}
	})
}
