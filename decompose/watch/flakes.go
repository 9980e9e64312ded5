package watch

import "math"

// flake is a short stretch of outliers between ordinary runs.
type flake struct {
	start, end int
	peak       float64
}

func flakes(z []float64) (found []flake) {
	const outlier, longest = 5, 3
	for run := 0; run < len(z); run++ {
		if !(math.Abs(z[run]) > outlier) {
			continue
		}
		f := flake{start: run, end: run + 1, peak: z[run]}
		away := func(run int) bool { return missing(z[run]) || z[run]/f.peak > 1.0/3 }
		for f.start > 0 && away(f.start-1) {
			f.start--
		}
		for f.end < len(z) && away(f.end) {
			f.end++
		}
		if run = f.end - 1; f.end < len(z) && len(observed(z[f.start:f.end])) <= longest {
			found = append(found, f)
		}
	}
	return found
}

// scores returns how rare each of a track's residuals is, as a standard normal value. One that resembles the track's
// other flakes is only as rare as they are.
func (p *panel) scores(t *track) []float64 {
	z := t.residuals()
	known := flakes(z)
	for run, v := range z {
		switch {
		case missing(v):
		case t.grain == steady:
			z[run] = max(-highestScore, min(v, highestScore))
		default:
			z[run] = p.tails.score(v)
			if alike := alikeFlakes(known, run, v); alike > 0 {
				z[run] = math.Copysign(min(math.Abs(z[run]), normalLimit(float64(alike)/float64(t.count))), v)
			}
		}
	}
	return z
}

// alikeFlakes counts the flakes of other runs that are of about the size z. A single flake sets no precedent.
func alikeFlakes(known []flake, run int, z float64) (alike int) {
	others := 0
	for _, f := range known {
		if ratio := z / f.peak; (run < f.start || run >= f.end) && ratio > 0 {
			if others++; ratio > 0.4 && ratio < 2.5 {
				alike++
			}
		}
	}
	if others < 2 {
		return 0
	}
	return alike
}
