package benchmark_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

type files = testkit.Files

var c = readtest.New

// The files in testdata are what Google Benchmark 1.9.5, pytest-benchmark 5.3.0 and hyperfine 1.15.0 wrote for small programs.

func recorded(t testing.TB, name string) string {
	contents, err := os.ReadFile(filepath.Join("testdata", name))
	testkit.Check(t, err)
	return string(contents)
}

func history(format string) string {
	return "ingest={path: run, format: " + format + "};reshape={axes: [benchmark, metric], value: value, duplicates: median};"
}

const goRun = `goos: linux
goarch: amd64
pkg: example.com/join
cpu: Some CPU
Unit hits/op better=higher
BenchmarkHash/rows=10-8   	1000	      2000 ns/op	 50.00 MB/s	 16 B/op	 3 hits/op
BenchmarkHash/rows=10-8   	1000	      4000 ns/op	 25.00 MB/s	 16 B/op	 3 hits/op
BenchmarkMerge-8          	--- FAIL: BenchmarkMerge-8
BenchmarkSort-8           	  10	 1500000 ns/op
PASS
ok  	example.com/join	1.2s
`

const jmhRun = `[
{"benchmark": "a.B.fill", "mode": "thrpt", "threads": 1, "params": {"size": "10"},
 "primaryMetric": {"score": 3, "scoreError": "NaN", "scoreUnit": "ops/ms", "rawData": [[1, 4], [4]]},
 "secondaryMetrics": {"gc.alloc.rate.norm": {"score": 56, "scoreUnit": "B/op", "rawData": [[56, 56]]}}},
{"benchmark": "a.B.scan", "mode": "avgt", "threads": 1, "primaryMetric": {"score": 2, "scoreUnit": "us/op", "rawData": [[2]]}},
{"benchmark": "a.B.scan", "mode": "sample", "threads": 1,
 "primaryMetric": {"score": 3, "scoreUnit": "us/op", "rawDataHistogram": [[[[3, 9]]]]}}
]`

const actionRuns = `window.BENCHMARK_DATA = {"lastUpdate": 2, "repoUrl": "", "entries": {"Suite": [
{"commit": {"id": "aa"}, "date": 1700000000000, "tool": "pytest", "benches": [{"name": "parse", "value": 250, "unit": "iter/sec"}]},
{"commit": {"id": "bb"}, "date": 1700086400500, "tool": "cargo", "benches": [{"name": "parse", "value": 5e6, "unit": "ns/iter"}]}],
"Quality": [
{"commit": {"id": "bb"}, "date": 1700086400500, "tool": "customBiggerIsBetter", "benches": [{"name": "cover", "value": 80, "unit": "%"}]}
]}}`

func TestBenchmarkFormats(t *testing.T) {
	tool := func(format, contents, set, want string) readtest.Case {
		return c(format+" "+set, files{"run": contents}, history(format)+set, want)
	}
	const times = "reshape.where.metric=time;"
	events := `{"Action":"output","Output":"BenchmarkA\t"}` + "\n" + `{"Action":"output","Output":" 5\t 7 ns/op\n"}` + "\n"
	readtest.Run(t,
		tool("go", goRun, "",
			"Hash/rows=10/B/op=16 Hash/rows=10/hits/op=3 Hash/rows=10/MB/s=37.5 Hash/rows=10/time=3e-06 Sort/time=0.0015"),
		tool("go", goRun, "reshape.axes=[family, cpu, procs];reshape.where={metric: time, rows: 10}", "=3e-06"),
		tool("go", goRun, "reshape.axes=benchmark", `pipeline:"time", "MB/s"|where`),
		tool("go", "BenchmarkA 1 8 ns/op\nBenchmarkA-2 1 5 ns/op\n", "", "A=8e-09 A-2=5e-09"),
		tool("go", "pkg: x\nBenchmarkA-2 1 8 ns/op\npkg: y\nBenchmarkA-2 1 5 ns/op\n", "", "A (x)=8e-09 A (y)=5e-09"),
		tool("go", events, "", "=7e-09"),
		tool("jmh", jmhRun, "", "a.B.fill/size=10/gc.alloc.rate.norm=56 a.B.fill/size=10/time=0.00025 "+
			"a.B.scan (avgt 1)/time=2e-06 a.B.scan (sample 1)/time=3e-06"),
		tool("github-action-benchmark", actionRuns, "reshape.axes=[date, benchmark]",
			"2023-11-14T22:13:20/parse=0.004 2023-11-15T22:13:20.5/cover=80 2023-11-15T22:13:20.5/parse=0.005"),
		tool("github-action-benchmark", strings.ReplaceAll(actionRuns, `"parse"`, `""`), times, "=0.0045 !unnamed_benchmark"),
		tool("hyperfine", recorded(t, "hyperfine.json"), "reshape.axes=n;reshape.duplicates=max", "0.001=0.005643988 0.002=0.004703166"),
		tool("pytest-benchmark", recorded(t, "pytest.json"), "reshape.where={n: 10, name: 'test_sorted[10]'}", "=1.843599966e-07"),
		tool("pytest-benchmark", strings.ReplaceAll(recorded(t, "pytest.json"), `"data"`, `"other"`),
			"reshape.where.n=10;reshape.duplicates=error", "=1.843599966e-07"),
		tool("google-benchmark", recorded(t, "google.json"), "reshape.where.benchmark=BM_Sum;reshape.duplicates=max",
			"cpu_time=3.214004729e-07 items_per_second=3152125733 time=3.214040757e-07"),
		tool("google-benchmark", recorded(t, "google.json"),
			"reshape.where={family: [BM_Broken, BM_Sum], metric: time};reshape.duplicates=max",
			"=3.214040757e-07 !empty_label"),
		tool("google-benchmark", strings.ReplaceAll(recorded(t, "google.json"), `"run_type": "iteration"`, `"aggregate_name": "other"`),
			"reshape.where={benchmark: BM_Sum, metric: time};reshape.duplicates=error", "=3.193195226e-07"),
		tool("hyperfine", jmhRun, "", "pipeline:ingest.format|jmh"),
		tool("jmh", jmhRun[:200], "", "data:run|cut short"),
		c("the format is not named", files{"d.json": recorded(t, "hyperfine.json")}, "ingest.path=d.json",
			"pipeline:ingest.format|hyperfine"),
		c("a night that failed", files{"1": goRun, "2": "FAIL\texample.com/join [build failed]\n"},
			history("go")+"ingest.path='{n}';reshape.axes=[n, cpu];reshape.where={n: {last: 1}, metric: time}", `data:"2"|no values`),
	)
}

func TestFormatsKnowWhatIsWorse(t *testing.T) {
	dir := files{"run": goRun, "action": actionRuns}.In(t, t.TempDir())
	for set, want := range map[string]string{
		"": `"" false [[] [MB/s hits/op]]`,
		"reshape.axes=benchmark;reshape.where.metric=time":                                      `"s" false [[]]`,
		"reshape.axes=goos;reshape.where.metric=MB/s":                                           `"MB/s" true [[]]`,
		"reshape.axes=benchmark;reshape.where.metric=MB/s":                                      `"MB/s" true [[]]`,
		"ingest={path: action, format: github-action-benchmark};reshape.axes=[date, benchmark]": `"" false [[] [cover]]`,
	} {
		r := readtest.Read(t, dir, history("go")+set)
		testkit.Check(t, r.Err)
		var lower [][]string
		for _, axis := range r.Axes {
			lower = append(lower, axis.LowerIsWorse)
		}
		if got := fmt.Sprintf("%q %v %v", r.Unit, r.LowerIsWorse, lower); got != want {
			t.Errorf("%s gives %s, want %s", set, got, want)
		}
	}
}

func TestWhatGoItselfWrites(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("it builds a test")
	}
	dir := files{"go.mod": "module spin\n\ngo 1.22\n", "spin_test.go": `package spin
import "testing"
var sum int
//go:noinline
func spin() { for i := range 1000000 { sum += i * i } }
func BenchmarkSpin(b *testing.B) { b.SetBytes(1e6); for range b.N { spin() } }
`}.In(t, t.TempDir())
	goTool := func(args ...string) string {
		command := exec.Command(testkit.Tool(t, "go"), args...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	out := goTool("test", "-bench=.", "-benchtime=300x", "-benchmem", "-cpuprofile=cpu.prof")
	files{"run": out}.In(t, dir)
	r := readtest.Read(t, dir, history("go"))
	testkit.Check(t, r.Err)
	words := strings.Fields(out)
	nanoseconds, _ := strconv.ParseFloat(words[slices.Index(words, "ns/op")-1], 64)
	if got := fmt.Sprint(r.Axes[0].Labels, r.Axes[1].Labels); got != "[Spin] [allocs/op B/op MB/s time]" || r.Cells[3] != nanoseconds/1e9 {
		t.Errorf("got %s from\n%s", readtest.Spell(r.Grid), out)
	}

	r = readtest.Read(t, dir,
		"ingest={path: cpu.prof, format: pprof};reshape={axes: function, value: value, where: {metric: time, function: spin.spin}}")
	testkit.Check(t, r.Err)
	words = strings.Fields(goTool("tool", "pprof", "-top", "-unit=ms", "cpu.prof"))
	flat, _ := strconv.ParseFloat(strings.TrimSuffix(words[slices.Index(words, "spin.spin")-5], "ms"), 64)
	if flat == 0 || math.Abs(r.Cells[0]-flat/1e3) > 1e-9 {
		t.Errorf("spin took %v s, and pprof says %v ms", r.Cells[0], flat)
	}
	for name, want := range map[string]string{"run": "go", "cpu.prof": "pprof", "spin_test.go": ""} {
		if got := new(ingest.Source).Recognize(ingest.File{Path: filepath.Join(dir, name)}); got != want {
			t.Errorf("%s is taken for %q", name, got)
		}
	}
}

func TestRealStudies(t *testing.T) {
	for name, want := range map[string][]int{"boa": {215, 35}, "pyo3": {275, 67}} {
		path := testkit.Shared(t, "../studies/histories/"+name+".js")
		r := readtest.Read(t, ".", history("github-action-benchmark")+"reshape.axes=[date, benchmark];ingest.path="+path)
		if testkit.Check(t, r.Err); !slices.Equal(r.Axes.Shape(), want) || r.Unit != "s" {
			t.Errorf("%s has the shape %v, in %q", name, r.Axes.Shape(), r.Unit)
		}
	}
}

func FuzzBenchmarks(f *testing.F) {
	function := &profile.Function{ID: 1, Name: "f"}
	at := []*profile.Location{{ID: 1, Line: []profile.Line{{Function: function}}}}
	var packed bytes.Buffer
	testkit.Check(f, (&profile.Profile{
		SampleType: []*profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}}, Sample: []*profile.Sample{{Location: at, Value: []int64{1}}},
		Location: at, Function: []*profile.Function{function},
	}).WriteUncompressed(&packed))
	seeds := []readtest.Seed{readtest.NewSeed("run", history("pprof")+"reshape.axes=function", packed.String())}
	for _, s := range [][2]string{
		{"go", goRun}, {"jmh", jmhRun}, {"github-action-benchmark", actionRuns}, {"hyperfine", recorded(f, "hyperfine.json")},
		{"pytest-benchmark", recorded(f, "pytest.json")}, {"google-benchmark", recorded(f, "google.json")},
	} {
		seeds = append(seeds, readtest.NewSeed("run", history(s[0]), s[1]))
	}
	readtest.Fuzz(f, nil, seeds...)
}

func TestAFileThatUnpacksPastTheLimitTakesNoMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it unpacks 256 MiB twice")
	}
	dir := files{"run.gz": strings.Repeat(readtest.Gzip(strings.Repeat(" ", 1<<20)), 257)}.In(t, t.TempDir())
	for _, format := range []string{"jmh", "pprof"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		readtest.Read(t, dir, history(format)+"ingest.path=run.gz").Expect(t, "data:run.gz|past the limit")
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 20<<20 {
			t.Errorf("as %s, it takes %d bytes", format, after.TotalAlloc-before.TotalAlloc)
		}
	}
}
