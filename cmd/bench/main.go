// Command bench times tpipe beside its peers, in one run, and prints the ratios as Markdown.
//
//	go run ./cmd/bench [-shared DIR] [GROUP...]
//
// It needs a python with NumPy, TensorLy, polars, pandas and openpyxl. The shared folder holds the BLAS baseline, as
// reference/baseline.py, and the real data; without it, the rows that need them are left out.
package main

import (
	"cmp"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tpipe-dev/tpipe/decompose"
)

//go:embed peers.py
var peersScript string

type bench struct {
	shared, python, scratch string
}

type group struct {
	name string
	run  func(*bench)
}

// answers reports whether a name chooses the group. The part before a hyphen chooses all that share it.
func (g group) answers(name string) bool { return strings.HasPrefix(g.name+"-", name+"-") }

var groups = []group{
	{"machine", (*bench).machine},
	{"answer", (*bench).answer},
	{"sweep", (*bench).sweeps},
	{"odd", (*bench).oddSweeps},
	{"start", (*bench).starts},
	{"power", (*bench).power},
	{"missing", (*bench).missing},
	{"nonnegative", (*bench).nonnegative},
	{"many", (*bench).many},
	{"anderson", (*bench).anderson},
	{"coupled", (*bench).coupled},
	{"read-tables", (*bench).readTables},
	{"read-workbooks", (*bench).readWorkbooks},
	{"read-long", (*bench).readLinearly},
	{"process", (*bench).process},
	{"study", (*bench).study},
	{"scale", (*bench).scale},
	{"memory", (*bench).memory},
	{"watch-alarms", (*bench).watchAlarms},
	{"watch-rates", (*bench).watchRates},
	{"watch-real", (*bench).watchReal},
	{"watch-speed", (*bench).watchSpeed},
	{"cluster", (*bench).cluster},
}

func main() {
	b := &bench{}
	flag.StringVar(&b.shared, "shared", "../shared", "the folder with reference/ and data/")
	flag.StringVar(&b.python, "python", "python", "the interpreter of the peers")
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(groups, func(g group) bool { return g.answers(name) }) {
			log.Fatalf("there is no group %q", name)
		}
	}
	b.scratch = must(os.MkdirTemp("", "tpipe-bench"))
	b.shared = must(filepath.Abs(b.shared))
	defer os.RemoveAll(b.scratch) //nolint:errcheck // it is temporary
	fmt.Printf("%s/%s, %d threads, kernel %s\n", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), must(decompose.Kernel()))
	for _, g := range groups {
		if flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), g.answers) {
			fmt.Printf("\n## %s\n\n", g.name)
			g.run(b)
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err) // a benchmark that lacks a figure is of no use
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) hasShared() bool {
	_, err := os.Stat(filepath.Join(b.shared, "reference", "baseline.py"))
	return err == nil
}

// peer returns the seconds of a job of peers.py, or NaN if it needs the baseline and there is none.
func (b *bench) peer(job string, args ...any) float64 {
	if strings.HasPrefix(job, "baseline") && !b.hasShared() {
		return math.NaN()
	}
	command := exec.Command(b.python, "-B", "-c", peersScript, job)
	for _, arg := range args {
		command.Args = append(command.Args, fmt.Sprint(arg))
	}
	// These would keep OpenBLAS from its best kernels.
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "OPENBLAS_CORETYPE=") || strings.HasPrefix(v, "OPENBLAS_L2_SIZE=")
	})
	command.Env = append(command.Env, "PYTHONPATH="+filepath.Join(b.shared, "reference"))
	command.Stderr = os.Stderr
	return must(strconv.ParseFloat(strings.TrimSpace(string(must(command.Output()))), 64))
}

// best returns the least of three measurements, as the peers do.
func best(measure func() float64) float64 { return min(measure(), measure(), measure()) }

func timed(work func()) func() float64 {
	return func() float64 {
		runtime.GC()
		began := time.Now()
		work()
		return time.Since(began).Seconds()
	}
}

func header(names ...string) {
	row(names...)
	fmt.Println(strings.Repeat("|---", len(names)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func figure(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(must(strconv.ParseFloat(fmt.Sprintf("%.2g", v), 64)), 'f', -1, 64)
}

func ms(seconds float64) string { return figure(1000 * seconds) }

func ratio(v float64) string { return cmp.Or(figure(v), "–") + "x" }

// versus prints a row that sets tpipe against one peer.
func versus(name string, own, peer float64) { row(name, ms(own), ms(peer), ratio(peer/own)) }
