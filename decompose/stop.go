package decompose

// exact is the loss below which a fit is as close as its arithmetic can tell.
const exact = 1e-14

// stopRule watches the loss of a CP fit.
type stopRule struct {
	Settings
	settling int        // the first sweeps, which minimize something else and so say nothing
	losses   [2]float64 // of the last even and the last odd sweep
}

func newStopRule(s Settings, settling int) stopRule { return stopRule{Settings: s, settling: settling} }

// after returns why to stop after sweep n, or nothing. It looks back two sweeps, since only every other has a line search.
func (s *stopRule) after(n int, loss float64) Stop {
	fall := s.losses[n%2] - loss
	s.losses[n%2] = loss
	switch {
	case s.Tolerance > 0 && (loss < exact || n > s.settling+2 && fall < 2*s.Tolerance*loss):
		return Converged
	case n >= s.MaxSweeps:
		return MaxSweeps
	}
	return ""
}
