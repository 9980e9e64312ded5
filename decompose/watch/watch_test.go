package watch_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/decompose/watch"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	trial "github.com/tpipe-dev/tpipe/internal/watchtrial"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

const (
	nights = 40
	all    = trial.All
)

// history has benchmarks whose own noise is 1%, on hosts that shift by 3% a night times each benchmark's sensitivity.
func history(seed uint64, benchmarks, hosts int) trial.History {
	random := rand.New(rand.NewPCG(seed, 7))
	h := trial.History{Nights: nights, Benchmarks: benchmarks, Hosts: hosts, Cells: make([]float64, nights*benchmarks*hosts)}
	for night := range nights {
		for host := range hosts {
			shift := 0.03 * random.NormFloat64()
			for b := range benchmarks {
				*h.At(night, b, host) = float64(10*(b+1)*(host+1)) * math.Exp(shift*(0.6+0.2*float64(b%5))+0.01*random.NormFloat64())
			}
		}
	}
	return h
}

func from(night int, factor float64) func(int) float64 { return trial.During(night, nights, factor) }

func set(h trial.History, benchmark int, value func(night int) float64) {
	for night := range nights {
		for host := range h.Hosts {
			*h.At(night, benchmark, host) = value(night)
		}
	}
}

func run(t *testing.T, x *tensor.Dense, change func(*watch.Options)) *watch.Result {
	t.Helper()
	opts := watch.Options{Settings: watch.DefaultSettings("night")}
	if change != nil {
		change(&opts)
	}
	r, err := watch.Run(t.Context(), x, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// told spells the changes as "kind labels start", with ! for a regression. A drift's start is too uncertain to be spelled.
func told(r *watch.Result) string {
	var lines []string
	for _, c := range r.Changes {
		line := fmt.Sprint(c.Kind, " ", strings.Trim(strings.Join(c.Labels, "/"), "/"))
		if c.Kind != watch.Drift {
			line += fmt.Sprint("@", c.Start)
		}
		if c.Regression {
			line += "!"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

var scenarios = []struct {
	name, want string
	plant      func(h trial.History)
}{
	{"nothing", "", func(trial.History) {}},
	{"all hosts", "step b3@36!", func(h trial.History) { h.Scale(3, all, from(36, 1.13)) }},
	{"newest run", "step b3@39!", func(h trial.History) { h.Scale(3, all, from(39, 1.2)) }},
	{"one host", "step b3/h1@37!", func(h trial.History) { h.Scale(3, 1, from(37, 1.2)) }},
	{"two hosts of three", "step b3/h0@35!, step b3/h2@35!", func(h trial.History) {
		h.Scale(3, 0, from(35, 1.2))
		h.Scale(3, 2, from(35, 1.2))
	}},
	{"unequal on the hosts", "step b3@35!", func(h trial.History) {
		for host, factor := range []float64{1.2, 1.3, 1.5} {
			h.Scale(3, host, from(35, factor))
		}
	}},
	{"faster", "step b3@39", func(h trial.History) { h.Scale(3, all, from(39, 0.7)) }},
	{"tenth run", "step b3@30!", func(h trial.History) { h.Scale(3, all, from(30, 1.2)) }},
	{"eleventh run", "step b3@29", func(h trial.History) { h.Scale(3, all, from(29, 1.2)) }},
	{"too small", "", func(h trial.History) { h.Scale(3, all, from(20, 1.01)) }},
	{"spike", "spike b3/h1@36", func(h trial.History) { h.Scale(3, 1, trial.During(36, 37, 1.6)) }},
	{"mended", "spike b3@34", func(h trial.History) { h.Scale(3, all, trial.During(34, 39, 1.3)) }},
	{"mended late", "step b3@15, step b3@35", func(h trial.History) { h.Scale(3, all, trial.During(15, 35, 1.3)) }},
	{"twice", "step b3@33!, step b3@38!", func(h trial.History) {
		h.Scale(3, all, from(33, 1.3))
		h.Scale(3, all, from(38, 1.3))
	}},
	{"a thousandfold", "step b3@38!", func(h trial.History) { h.Scale(3, all, from(38, 1000)) }},
	{"drift", "drift b3!", func(h trial.History) { h.Scale(3, all, trial.Drifting(15, 0.005)) }},
	{"drift that ended", "drift b3", func(h trial.History) {
		h.Scale(3, all, func(night int) float64 { return trial.Drifting(8, 0.02)(min(night, 22)) })
	}},
	{"whole host", "step h2@36!", func(h trial.History) { h.Scale(all, 2, from(36, 1.25)) }},
	{"whole suite", "step @37!", func(h trial.History) { h.Scale(all, all, from(37, 1.2)) }},
	{"whole suite drifts", "drift !", func(h trial.History) { h.Scale(all, all, trial.Drifting(10, 0.01)) }},
	{"suite and one more", "step @36!, step b3@36!", func(h trial.History) {
		h.Scale(all, all, from(36, 1.2))
		h.Scale(3, all, from(36, 1.3))
	}},
	{"suite faster but for one", "step @36", func(h trial.History) {
		h.Scale(all, all, from(36, 0.7))
		h.Scale(3, all, from(36, 1/0.7))
	}},
	{"bad night", "spike @33, step b3@38!", func(h trial.History) {
		for b := range h.Benchmarks {
			h.Scale(b, all, trial.During(33, 34, 1.5+0.3*float64(b%7)))
		}
		h.Scale(3, all, from(38, 1.1))
	}},
	{"flaky benchmark", "step b3@39!", func(h trial.History) {
		for i, night := range []int{4, 9, 17, 22, 26, 31, 35, 39} {
			h.Scale(5, 0, trial.During(night, night+1, 1.6+0.05*float64(i)))
		}
		h.Scale(3, all, from(39, 1.1))
	}},
	{"a quarter of the suite", "step b0@37!, step b1@37!, step b2@37!, step b3@37!", func(h trial.History) {
		for b := range 4 {
			h.Scale(b, all, from(37, 1.3))
		}
	}},
	{"constant and zero", "", func(h trial.History) {
		set(h, 1, func(int) float64 { return 3 })
		set(h, 2, func(int) float64 { return 0 })
	}},
	{"constant moves", "step b1@39!, step b2@39!", func(h trial.History) {
		set(h, 1, func(night int) float64 { return 100 * from(39, 1.03)(night) })
		set(h, 2, func(night int) float64 { return from(39, 2)(night) - 1 })
	}},
	{"rounded count", "", func(h trial.History) {
		set(h, 1, func(night int) float64 { return float64(3 + max(0, night%8-6)) })
	}},
	{"come and go", "gone b4@36, new b5@38, new h2@10", func(h trial.History) {
		h.Scale(4, all, from(36, math.NaN()))
		h.Scale(5, all, trial.During(0, 38, math.NaN()))
		h.Scale(all, 2, trial.During(0, 10, math.NaN()))
	}},
	{"scattered gaps", "step b3@35!", func(h trial.History) {
		for at := 5; at < len(h.Cells); at += 11 {
			h.Cells[at] = math.NaN()
		}
		h.Scale(3, all, from(35, 1.2))
	}},
}

// Each scenario is told exactly, but for the rare false alarm.
func TestScenarios(t *testing.T) {
	seeds := uint64(4)
	if testing.Short() {
		seeds = 2
	}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			var wrong []string
			for seed := range seeds {
				h := history(seed, 16, 3)
				s.plant(h)
				if got := told(run(t, h.Tensor(), nil)); got != s.want {
					wrong = append(wrong, fmt.Sprintf("seed %d: %s", seed, got))
				}
			}
			if len(wrong) > 1 {
				t.Errorf("want %q, got\n%s", s.want, strings.Join(wrong, "\n"))
			}
		})
	}
}

func TestLevelsAreInTheInputsUnits(t *testing.T) {
	h := history(1, 16, 3)
	h.Scale(3, all, from(34, 1.13))
	set(h, 1, func(night int) float64 { return 3 * (from(39, 2)(night) - 1) })
	r := run(t, h.Tensor(), nil)
	if got := told(r); got != "step b1@39!, step b3@34!" {
		t.Fatal(got)
	}
	if c := r.Changes[0]; c.Before != 0 || c.After != 3 || !math.IsInf(c.Change, 1) {
		t.Errorf("from 0 to 3 is told as %v to %v, by %v", c.Before, c.After, c.Change)
	}
	c := r.Changes[1]
	if math.Abs(c.Change-0.13) > 0.015 || c.Runs != 6 || math.Abs(c.After/c.Before-1-c.Change) > 1e-12 {
		t.Errorf("%v to %v is a change of %v over %d runs", c.Before, c.After, c.Change, c.Runs)
	}
	for host, s := range c.Series {
		if want := 40 * float64(host+1); math.Abs(s.Before/want-1) > 0.02 {
			t.Errorf("%v was at %v, not %v", s.Labels, s.Before, want)
		}
		var measured, cleaned float64
		for night, level := range s.Level {
			measured, cleaned = measured+math.Abs(s.Measured[night]-level), cleaned+math.Abs(s.Cleaned[night]-level)
		}
		if cleaned > measured/2 {
			t.Errorf("cleaning %v left %v of %v", s.Labels, cleaned, measured)
		}
	}
	if math.Abs(r.OwnNoise-0.01) > 0.003 || r.Noise < 0.02 || r.Rank < 3 {
		t.Errorf("noise %v, own noise %v, rank %d", r.Noise, r.OwnNoise, r.Rank)
	}
}

func TestSettings(t *testing.T) {
	h := history(2, 16, 3)
	h.Scale(3, all, from(35, 1.3))
	h.Scale(4, all, from(37, 0.8))
	for want, change := range map[string]func(*watch.Options){
		"step b3@35!, step b4@37": nil,
		"step b3@35, step b4@37!": func(o *watch.Options) { o.Worse.All = watch.Lower },
		"step b3@35!, step b4@37!": func(o *watch.Options) {
			o.Worse.ByLabel = map[string]map[string]watch.Direction{"benchmark": {"b4": watch.Lower}}
		},
		"step b3@35, step b4@37": func(o *watch.Options) { o.Accept = []string{"n35"} },
		"step b3@35!":            func(o *watch.Options) { o.MinChange = 0.25 },
		"step b3@15, step b4@17": func(o *watch.Options) { o.Window, o.Recent = 20, 4 },
		"step b3@15, step b4@17!": func(o *watch.Options) {
			o.Window, o.Worse.All = 20, watch.Lower
			o.Worse.ByLabel = map[string]map[string]watch.Direction{"Benchmark": {"b5": watch.Higher}}
		},
	} {
		if got := told(run(t, h.Tensor(), change)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	known := h.Tensor()
	known.Axes()[1].LowerIsWorse = []string{"b3", "b4"}
	if got := told(run(t, known, nil)); got != "step b3@35, step b4@37!" {
		t.Errorf("where the axis knows that lower is worse: %s", got)
	}
	r := run(t, h.Tensor(), func(o *watch.Options) { o.Window, o.Accept = 20, []string{"n1", "n99"} })
	if !slices.Equal(r.Unknown, []string{"n99"}) {
		t.Errorf("the unknown runs are %v", r.Unknown)
	}
}

func TestBadSettings(t *testing.T) {
	x := history(0, 4, 2).Tensor()
	for key, change := range map[string]func(*watch.Options){
		"watch.axis":       func(o *watch.Options) { o.Axis = "day" },
		"watch.window":     func(o *watch.Options) { o.Window = 0 },
		"watch.min_change": func(o *watch.Options) { o.MinChange = -1 },
		"watch.worse.all":  func(o *watch.Options) { o.Worse.All = "up" },
		"watch.worse.host": func(o *watch.Options) {
			o.Worse.ByLabel = map[string]map[string]watch.Direction{"host": {"h9": watch.Lower}}
		},
		"watch.worse.cpu": func(o *watch.Options) {
			o.Worse.ByLabel = map[string]map[string]watch.Direction{"cpu": {"h0": watch.Lower}}
		},
	} {
		opts := watch.Options{Settings: watch.DefaultSettings("night")}
		change(&opts)
		_, err := watch.Run(t.Context(), x, opts)
		if e, ok := errors.AsType[*problem.Error](err); !ok || e.Setting != key {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

// rearranged returns a tensor with other axes, whose cell at each index comes from a function.
func rearranged(t *testing.T, names []string, shape tensor.Shape, cell func(index []int) float64) *tensor.Dense {
	t.Helper()
	axes, cells, index := tensor.Numbered(shape...), make([]float64, shape.Cells()), make([]int, len(shape))
	for mode, name := range names {
		axes[mode].Name = name
	}
	for at := range cells {
		shape.Index(index, at)
		cells[at] = cell(index)
	}
	x, err := tensor.New(axes, cells)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestTwoToFourAxesInAnyOrder(t *testing.T) {
	h, other := history(3, 16, 3), history(4, 16, 3)
	h.Scale(7, all, from(36, 1.2))
	two := rearranged(t, []string{"benchmark", "night"}, tensor.Shape{16, nights}, func(i []int) float64 { return *h.At(i[1], i[0], 0) })
	if got := told(run(t, two, nil)); got != "step 7@36!" {
		t.Errorf("two axes: %s", got)
	}
	four := func(name string, second trial.History) string {
		x := rearranged(t, []string{"host", name, "night", "benchmark"}, tensor.Shape{3, 2, nights, 16}, func(i []int) float64 {
			return *[]trial.History{h, second}[i[1]].At(i[2], i[3], i[0])
		})
		return told(run(t, x, nil))
	}
	if got := four("compiler", other); got != "step 0//7@36!" {
		t.Errorf("one compiler: %s", got)
	}
	other.Scale(7, all, from(36, 1.2))
	if got := four("compiler", other); got != "step 7@36!" {
		t.Errorf("both compilers: %s", got)
	}
	if got := four("metric", other); got != "step 0//7@36!, step 1//7@36!" {
		t.Errorf("metrics have units of their own, and are told apart: %s", got)
	}
}

// Benchmarks that are noisy together can also slow down together, which looks like more of their noise.
func TestFamily(t *testing.T) {
	h, random := history(5, 24, 1), rand.New(rand.NewPCG(5, 5))
	for night := range nights {
		shift := math.Exp(0.03 * random.NormFloat64())
		for b := range 8 {
			*h.At(night, b, 0) *= shift * from(36, 1.2)(night)
		}
	}
	r := run(t, h.Tensor(), nil)
	outside := func(c watch.Change) bool { return len(c.Labels[1]) != 2 || c.Labels[1] > "b7" }
	if r.Regressions() != 8 || slices.ContainsFunc(r.Changes, outside) {
		t.Error(told(r))
	}
}

func TestManyHosts(t *testing.T) {
	h := history(7, 12, 20)
	h.Scale(3, 17, from(36, 1.08))
	h.Scale(5, all, from(39, 1.04))
	if r := run(t, h.Tensor(), nil); told(r) != "step b3/h17@36!, step b5@39!" || r.OwnNoise > 0.013 {
		t.Errorf("%s, with an own noise of %v", told(r), r.OwnNoise)
	}
}

// With too few runs to learn the shared noise from, a host's change shows in each of its benchmarks. It is still one finding.
func TestAHostInAShortHistory(t *testing.T) {
	for seed := range uint64(10) {
		h := history(seed, 30, 2)
		h.Scale(all, 1, from(37, 1.25))
		if got := told(run(t, h.Tensor(), func(o *watch.Options) { o.Window = 10 })); got != "step h1@7!" && got != "" {
			t.Errorf("seed %d: %s", seed, got)
		}
	}
}

// On these hosts a night's noise is half as large as the change, and may run against it in the more sensitive benchmarks.
func TestANoisyHostIsToldOnce(t *testing.T) {
	for _, seed := range []uint64{5, 9, 13, 31} {
		h := trial.Simulation{Nights: 50, Benchmarks: 40, Hosts: 4, Sensitive: true}.Draw(seed)
		h.Scale(all, 1, trial.During(45, 50, 1.15))
		if r := trial.Watch(h.Tensor()); told(r) != "step h1@45!" || math.Abs(r.Changes[0].Change-0.15) > 0.03 {
			t.Errorf("seed %d: %s", seed, told(r))
		}
	}
}

func TestCoverage(t *testing.T) {
	h := history(6, 16, 3)
	h.Scale(0, all, from(10, math.NaN()))
	h.Scale(1, all, trial.During(0, 37, math.NaN()))
	h.Scale(all, 2, from(39, math.NaN()))
	if got, want := run(t, h.Tensor(), nil).Coverage, (watch.Coverage{Expected: 45, Measured: 30, Usual: 42, Tested: 28}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	h := trial.Simulation{Nights: nights, Benchmarks: 120, Hosts: 3, Sensitive: true}.Draw(1)
	h.Scale(3, all, from(35, 1.3))
	h.Scale(all, 1, from(20, 1.5))
	spell := func(threads int) string {
		return fmt.Sprint(*run(t, h.Tensor(), func(o *watch.Options) { o.Threads = threads }))
	}
	if spell(1) != spell(0) {
		t.Error("the results differ")
	}
}

// countdown is a context that ends after it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyPoint(t *testing.T) {
	h := history(0, 12, 2)
	h.Scale(all, 1, from(30, 1.5))
	for left := 0; ; left += 1 + left/6 {
		ctx := &countdown{t.Context(), left}
		_, err := watch.Run(ctx, h.Tensor(), watch.Options{Settings: watch.DefaultSettings("night"), Threads: 1})
		if ctx.left >= 0 && err == nil {
			return
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("after %d checks: %v", left, err)
		}
	}
}

// Whatever the shape and the values, a watch ends with changes that make sense.
func TestOddHistories(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 3))
		shape := tensor.Shape{1 + random.IntN(30), 1 + random.IntN(14), 1 + random.IntN(3), 1 + random.IntN(2)}[:2+random.IntN(3)]
		gaps, unit, kind := []float64{0, 0.1, 0.7}[random.IntN(3)], []float64{1, 1e-300, 1e290, -1}[random.IntN(4)], random.IntN(4)
		x := rearranged(t, []string{"night"}, shape, func(i []int) float64 {
			if i[0]+i[1] > 0 && random.Float64() < gaps {
				return math.NaN()
			}
			saw := math.Exp(float64(i[0]%9) + random.Float64()/9)
			values := []float64{float64(random.IntN(2)), random.NormFloat64(), float64(i[0] / 7 * i[1]), saw}
			return unit * values[(kind+i[1]/5)%4]
		})
		for _, c := range run(t, x, nil).Changes {
			moved := c.Kind != watch.New && c.Kind != watch.Gone
			if c.Runs < 1 || c.Start+c.Runs > shape[0] || moved && !(math.Abs(c.Change) >= 0.0199) || c.Regression && !c.Worse {
				t.Fatalf("seed %d: %+v", seed, c)
			}
		}
	}
}

// The full trial is `go run ./cmd/bench watch`. These bounds are its rates, less three standard errors of this shorter one.
func TestSimulatedRates(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes several seconds")
	}
	usual := trial.Simulation{Nights: 50, Benchmarks: 40, Hosts: 4}
	if r := (trial.Plant{}).Simulated(trial.Simulation{Nights: 50, Benchmarks: 8, Hosts: 4}, 0, 100); r.Alarms > 0.04 {
		t.Errorf("%.3f of unchanged histories alarm", r.Alarms)
	}
	for plant, least := range map[trial.Plant]float64{
		{Size: 0.1, Runs: 1}: 0.64, {Size: 0.1, Runs: 3, OneHost: true}: 0.48, {Size: 0.005, Runs: 20, Drift: true}: 0.85,
	} {
		if r := plant.Simulated(usual, 0, 24); r.Found < least {
			t.Errorf("%+v is found in %.2f of histories", plant, r.Found)
		}
	}
}
