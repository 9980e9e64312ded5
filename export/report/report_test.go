package report_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/tpipe-dev/tpipe/decompose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/export/report"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

var check = testkit.Check

func relabelled(t *testing.T, x *tensor.Dense, scale float64, change func(tensor.Axes)) *tensor.Dense {
	axes, cells := tensor.Numbered(x.Shape()...), make([]float64, x.Len())
	for i := range cells {
		cells[i] = scale * x.Cell(i)
	}
	change(axes)
	x, err := tensor.New(axes, cells)
	check(t, err)
	return x
}

// drawn returns the page, having checked that each figure is well-formed and has only finite numbers.
func drawn(t *testing.T, x *tensor.Dense, opts validate.Options) string {
	t.Helper()
	study, err := validate.Fit(t.Context(), x, opts, nil, 0)
	check(t, err)
	var result diagnose.Result = diagnose.CP{Result: study}
	if opts.Solver != nil {
		result = diagnose.Power{Result: study}
	}
	found, err := diagnose.All(t.Context(), &diagnose.Data{Tensor: x}, result, diagnose.Require{}, 0)
	check(t, err)
	stem := func(axis string) string { return strconv.Itoa(x.Axes().Mode(axis)) }
	page, plots, err := report.Draw(report.Input{Findings: found, Stem: stem, Settings: x.Axes()[0].Name})
	check(t, err)
	for _, plot := range plots {
		if text := string(plot.SVG); strings.Contains(text, "NaN,") || strings.Contains(text, `"NaN`) || strings.Contains(text, "Inf,") {
			t.Errorf("%s has a number that is not finite", plot.Name)
		}
		for in := xml.NewDecoder(strings.NewReader(string(plot.SVG))); err == nil; {
			_, err = in.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("%s: %v", plot.Name, err)
		}
		err = nil
	}
	return string(page)
}

func options(rank validate.Count) validate.Options {
	opts := validate.DefaultOptions()
	opts.Rank, opts.MaxSweeps, opts.Starts, opts.Ridge = rank, 15, 1, 0
	return opts
}

func TestOddFitsCanBeDrawn(t *testing.T) {
	for seed := range 40 {
		random, opts := testkit.Random(seed), options(validate.Count(1+seed%6))
		shape := []int{1 + random.IntN(60), 1 + random.IntN(4), 1 + random.IntN(12), 2}[:3+seed%2]
		missing := 0.2 * float64(seed%3)
		if missing == 0 && seed%2 == 0 {
			opts.Solver, opts.Rank = decompose.PowerIteration{}, 1
		}
		x := testkit.Observe(t, random, testkit.Plant(random, shape, 1, 0), float64(seed%5/2), missing)
		drawn(t, relabelled(t, x, math.Pow(10, float64(150*(seed%4-2))), func(axes tensor.Axes) { axes[0].Kind = tensor.Number }), opts)
	}
}

func TestALargeReportStaysSmall(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	x := relabelled(t, testkit.Noisy(t, 1, 20, 0.05, 10_000, 2, 40), 1, func(axes tensor.Axes) {
		axes[0].Kind = tensor.Number
		for n := range 30 {
			a := tensor.Annotation{Name: fmt.Sprint(n)}
			for i := range 10_000 {
				a.Values = append(a.Values, fmt.Sprint("group", i%(20+n)))
			}
			axes[0].Annotations = append(axes[0].Annotations, a)
		}
	})
	if size := len(drawn(t, x, options(20))); size > 5e6 {
		t.Errorf("the page has %d bytes", size)
	}
}

func TestInABrowser(t *testing.T) {
	browser := testkit.Tool(t, "chromium")
	hostile := []string{
		`<script>console.error(1)</script>`,
		`"><img src=x.png onerror=console.error(2)>`,
		`</svg></style><b>&amp;`,
		"東京 القاهرة",
		"bell\a",
	}
	x := relabelled(t, testkit.Noisy(t, 1, 2, 0.1, 5, 14, 6), 1, func(axes tensor.Axes) {
		axes[0] = tensor.Axis{Name: hostile[0], Labels: hostile, Annotations: []tensor.Annotation{{Name: hostile[1], Values: hostile}}}
	})
	opts := options(validate.Auto)
	opts.Ranks = []int{1, 2}
	opts.Validate = &validate.Checks{Bootstrap: &validate.Bootstrap{Axis: "mode_1", Samples: 20}}
	address := "file://" + filepath.Join(testkit.Files{"report.html": drawn(t, x, opts)}.In(t, t.TempDir()), "report.html")

	flags := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Getuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(t.Context(), flags...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	var (
		faults sync.Map
		loaded atomic.Bool
	)
	check(t, chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; url == address {
				loaded.Store(true)
			} else if !strings.HasPrefix(url, "data:") {
				faults.Store("a request for "+url, true)
			}
		case *cdplog.EventEntryAdded:
			faults.Store(e.Entry.Text, true)
		case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
			faults.Store("a script ran", true)
		}
	}))
	type findings struct {
		Text                 string
		Foreign, Cut, Widest int
	}
	check(t, chromedp.Do(ctx, chromedp.EmulateViewport(375, 800), chromedp.Navigate(address)))
	page, err := chromedp.Run(ctx, chromedp.Evaluate[findings](`({
		Text: [...document.querySelectorAll("svg text")].map(e => e.textContent).join("\n"),
		Foreign: document.querySelectorAll("script, img, b").length,
		Cut: [...document.querySelectorAll("svg text")].filter(e => {
			const a = e.getBoundingClientRect(), b = e.ownerSVGElement.getBoundingClientRect()
			return a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1
		}).length,
		Widest: document.documentElement.scrollWidth})`))
	check(t, err)
	if !loaded.Load() {
		t.Error("requests are not being seen")
	}
	for fault := range faults.Range {
		t.Error(fault)
	}
	for _, label := range hostile[:4] {
		if !strings.Contains(page.Text, label) {
			t.Errorf("%s is not shown as text", label)
		}
	}
	if page.Foreign > 0 || page.Cut > 0 || page.Widest > 375 {
		t.Errorf("%d labels became elements, %d are cut, and the page is %d wide", page.Foreign, page.Cut, page.Widest)
	}
}
