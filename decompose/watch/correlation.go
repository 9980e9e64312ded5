package watch

import "math"

// correlation sums the products of pairs of normal scores.
type correlation struct{ products, squares, pairs float64 }

func (c *correlation) add(other correlation) {
	c.products, c.squares, c.pairs = c.products+other.products, c.squares+other.squares, c.pairs+other.pairs
}

// atLeast returns the correlation, less some standard errors, and never a negative one.
func (c correlation) atLeast(errors float64) float64 {
	if c.squares == 0 {
		return 0
	}
	return max(0, c.products/c.squares-errors/math.Sqrt(c.pairs))
}

// measureCorrelations finds how far noise carries over from run to run, and between the tracks of a group. Either makes a sum of
// scores vary more. A subject takes the figure of all subjects, unless its own is clearly higher.
func (p *panel) measureCorrelations() {
	const clearly, mostSerial = 2, 0.8
	own := make([][]correlation, p.subjects()) // for each family of groups, and then the serial one
	p.pool.each(len(own), p.large(), func(_, b int) { own[b] = p.correlationsOf(p.block(b)) })
	all := make([]correlation, families+1)
	for _, block := range own {
		for i, c := range block {
			all[i].add(c)
		}
	}
	p.correlations = make([]correlations, len(own))
	for b, block := range own {
		for f := range families {
			p.correlations[b].within[f] = max(all[f].atLeast(0), block[f].atLeast(clearly))
		}
		p.correlations[b].serial = min(max(all[families].atLeast(0), block[families].atLeast(clearly)), mostSerial)
	}
}

func (p *panel) correlationsOf(block []track) []correlation {
	const clip = 2.5
	found, scores := make([]correlation, families+1), make([][]float64, len(block))
	for f := range block {
		if t := &block[f]; t.testable() && t.grain == noisy {
			scores[f] = t.residuals()
		}
		last := math.NaN()
		for run, v := range scores[f] {
			if missing(v) {
				continue
			}
			if v = max(-clip, min(v, clip)); !missing(last) {
				found[families].add(correlation{v * last, (v*v + last*last) / 2, 1})
			}
			scores[f][run], last = v, v
		}
	}
	for _, g := range p.groups {
		for run := 0; run < p.runs && len(g.setups) > 1; run++ {
			var sum, squares, n float64
			for _, f := range g.setups {
				if scores[f] != nil && !missing(scores[f][run]) {
					sum, squares, n = sum+scores[f][run], squares+scores[f][run]*scores[f][run], n+1
				}
			}
			found[g.family].add(correlation{sum*sum - squares, (n - 1) * squares, n * (n - 1) / 2})
		}
	}
	return found
}
