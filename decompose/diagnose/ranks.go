package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/frame"
	"github.com/tpipe-dev/tpipe/internal/top"
)

// ranks compares the ranks that were tried.
func ranks(s *study) (f Finding) {
	if f.Keep = func(all *Findings) { all.RankChoice = rankChoice(s) }; s.Ranks == nil {
		return f
	}
	f.Tables, f.Section = []Table{{Name: "ranks", Table: rankTable(s)}}, rankSection(s)
	if !s.Automatic {
		return f
	}
	if why := s.whyNoChoice(); why != "" {
		f.warn(problem.NoRankChoice, "No rank was chosen, because %s. The model of rank %d only stands in. Set decompose.rank yourself.",
			why, s.Rank)
		return f
	}
	f.cite("Rank %d is the simplest that predicts about as well as any whose components can be read.", s.Rank)
	if better := validate.Simplest(s.Ranks); !better.Readable() && better.Q2X > s.Q2X+max(s.Q2XError, 0.01*(1-s.Q2X)) {
		f.warn(problem.RankPassedOver, "Rank %d predicts better (Q2X %.3f against %.3f), but not all its components can be read. "+
			"If you only need predictions, set decompose.rank: %[1]d.", better.Rank, better.Q2X, s.Q2X)
	}
	if last := s.Ranks[len(s.Ranks)-1]; len(s.Ranks) > 1 && s.Rank == last.Rank && last.Q2X > 0 && last.Q2X < 1-exact {
		f.warn(problem.RankAtLimit, "The largest rank tried, %d, predicts best, so a larger one may do better still. "+
			"To try more, set decompose.ranks: 1-%d.", last.Rank, min(last.Rank+4, decompose.MaxRank))
	}
	return f
}

// whyNoChoice returns what keeps the data from choosing a rank, as a clause, or nothing.
func (s *study) whyNoChoice() string {
	switch {
	case math.IsNaN(s.Q2X):
		return fmt.Sprintf("no %s could be hidden without emptying a slice, so Q2X could not be measured", s.Holdout)
	case s.split != nil:
		return "the values fall into groups that share no label, and at no rank can the components of such data be read"
	case !s.Readable():
		return "no rank has components that can all be read"
	}
	return ""
}

func rankTable(s *study) frame.Table {
	ranks := s.Ranks
	t := frame.Table{Rows: len(ranks), Columns: []frame.Column{
		{Name: "rank", Count: func(row int) int { return ranks[row].Rank }},
		{Name: "r2x", Number: func(row int) float64 { return ranks[row].R2X }},
		{Name: "q2x", Number: func(row int) float64 { return ranks[row].Q2X }},
		{Name: "q2x_se", Number: func(row int) float64 { return ranks[row].Q2XError }},
		{Name: "core_consistency", Number: func(row int) float64 { return s.consistency[ranks[row].Rank] }},
		{Name: "degenerate", Flag: func(row int) (bool, bool) { return ranks[row].Degenerate, true }},
	}}
	if s.Halved != "" {
		t.Columns = append(t.Columns, frame.Column{Name: "stability", Number: func(row int) float64 { return ranks[row].Stability }})
	}
	least := func(row int) float64 { return ranks[row].LeastReproducibility() }
	t.Columns = append(t.Columns, frame.Column{Name: "reproducibility", Number: least},
		frame.Column{Name: "ridge", Number: func(row int) float64 { return ranks[row].Fit.Ridge }})
	return t
}

func rankSection(s *study) figure.Section {
	const floor = -0.2
	fitted := figure.Series{Key: figure.Key{Name: "R2X", Color: figure.Faint}}
	predicted := figure.Series{Key: figure.Key{Name: "Q2X"}}
	unreadable := figure.Series{Key: figure.Key{Name: "cannot be read (×)", Color: figure.Alarm}, Look: figure.Crosses}
	chosen := figure.Series{Key: figure.Key{Name: "this model (○)", Color: figure.Ink}, Look: figure.Rings}
	t := figure.Table{Title: "Each rank's best fit"}
	t.Head = []string{"Rank", "R2X", "Q2X", "Standard error", "Least reproducibility", "Core consistency", "Can be read"}
	for _, score := range s.Ranks {
		at := figure.Point{X: float64(score.Rank), Y: max(score.Q2X, floor)}
		low, high := max(score.Q2X-score.Q2XError, floor), min(max(score.Q2X+score.Q2XError, floor), 1)
		fitted.Points = append(fitted.Points, figure.Point{X: at.X, Y: score.R2X})
		predicted.Points = append(predicted.Points, figure.Point{X: at.X, Y: at.Y, Low: low, High: high})
		row := []string{strconv.Itoa(score.Rank)}
		for _, v := range []float64{score.R2X, score.Q2X, score.Q2XError, score.LeastReproducibility(), s.consistency[score.Rank]} {
			row = append(row, figure.Number(v))
		}
		readable := "yes"
		if !score.Readable() {
			unreadable.Points, readable = append(unreadable.Points, at), "no"
		}
		if score.Rank == s.Rank {
			chosen.Points = []figure.Point{at}
		}
		t.Rows = append(t.Rows, append(row, readable))
	}
	section := figure.Section{Part: figure.Checks, Title: "Ranks", Lead: rankChoice(s) + " " + rankTrend(s), Tables: []figure.Table{t}}
	caption := "The band is one standard error."
	if slices.ContainsFunc(s.Ranks, func(score *validate.RankScore) bool { return score.Q2X < floor }) {
		caption += fmt.Sprintf(" Q2X is cut off at %v.", floor)
	}
	section.Add("ranks", "R2X and Q2X by rank", caption, figure.Curves{
		XTitle: "rank", YTitle: "share explained", XScale: figure.Whole, Series: []figure.Series{fitted, predicted, unreadable, chosen},
	})
	return section
}

func rankChoice(s *study) string {
	switch {
	case s.Earlier != nil:
		return fmt.Sprintf("The rank, %d, is that of the earlier model.", s.Rank)
	case s.Ranks == nil:
		return fmt.Sprintf("The rank, %d, was fixed by hand, and no other was tried.", s.Rank)
	case !s.Automatic:
		return fmt.Sprintf("The rank, %d, was fixed by hand. Others were fitted only for comparison.", s.Rank)
	case s.whyNoChoice() != "":
		return fmt.Sprintf("No rank could be chosen from the data, so the model of rank %d only stands in.", s.Rank)
	}
	return fmt.Sprintf("The rank, %d, was chosen from the data, out of %d that were tried.", s.Rank, len(s.Ranks))
}

// rankTrend says what the curve of Q2X does.
func rankTrend(s *study) string {
	best := top.K(1, len(s.Ranks), func(i int) float64 { return s.Ranks[i].Q2X })
	if len(best) == 0 {
		return "Q2X could not be measured."
	}
	peak := s.Ranks[best[0]]
	text := fmt.Sprintf("Q2X, measured on hidden %s, is highest at rank %d (%s)", s.Holdout, peak.Rank, figure.Number(peak.Q2X))
	if best[0] == len(s.Ranks)-1 {
		text += ", the largest that was tried"
	}
	switch {
	case peak.Rank == s.Rank:
		return text + "."
	case !peak.Readable():
		text += ", but not every component can be read there"
	}
	return text + fmt.Sprintf(". At rank %d it is %s.", s.Rank, figure.Number(s.Q2X))
}
