package starter_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines/starter"
)

// rows writes a header, and then n rows in which each % is a measurement.
func rows(header string, n int, row func(i int) string) string {
	random, text := testkit.Random(n), header+"\n"
	for i := range n {
		line := row(i)
		for strings.Contains(line, "%") {
			line = strings.Replace(line, "%", fmt.Sprintf("%.2f", 100*random.Float64()), 1)
		}
		text += line + "\n"
	}
	return text
}

// outcome spells the tensor or the fault, the notices and the pipeline.
func outcome(t *testing.T, r starter.Request) string {
	p, err := r.Guess(t.Context())
	if err != nil {
		return err.Error()
	}
	result := fmt.Sprint(p.Fault)
	if p.Fault == nil {
		result = limit.Lengths(p.Survey.Tensor.Axes, p.Survey.Tensor.Shape)
	}
	return fmt.Sprintf("%s\n%s\n%s", result, strings.Join(p.Notices, "\n"), p.Text)
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	for word := range strings.SplitSeq(want, "|") {
		if !strings.Contains(got, word) || strings.Contains(got, "\n  duplicates: mean") && !strings.Contains(want, "duplicates: mean") {
			t.Fatalf("want %q, and no mean of rows, in\n%s", word, got)
		}
	}
}

func TestGuesses(t *testing.T) {
	serology := func(id func(i int) string) string {
		return rows("Subject,sex,age,G_S,G_N,M_S,M_N", 10, func(i int) string {
			return fmt.Sprint(id(i), ",", "FM"[i%2:][:1], ",", 30+3*i, ",%,%,%,%")
		})
	}
	numbered := serology(func(i int) string { return fmt.Sprint(i + 1) })
	long := func(extra func(i int) string) string {
		return rows("who,visit,marker,conc,more", 48, func(i int) string {
			return fmt.Sprintf("s%d,v%d,m%d,", i/6%8, i/3%2, i%3) + extra(i)
		})
	}
	twice := rows("who,visit,marker,site,arm,conc", 64, func(i int) string {
		return fmt.Sprintf("s%d,v%d,m%d,%d,a%d,", i/16, i/8%2, i/4%2, i/2%2, i%2) + "%"
	})
	matrix := func(n int) string {
		return rows("nm,250,260,270", n, func(i int) string { return fmt.Sprint(300+2*i, ".5,%,%,%") })
	}
	for name, c := range map[string]struct {
		files   testkit.Files
		request starter.Request
		want    string
	}{
		"ids that count": {files: d(numbered), want: "10 Subject × 2 prefix × 2 suffix|Subject: [sex, age]|rank: auto"},
		"names for the axes": {d(numbered), starter.Request{Axes: []string{"Subject", "isotype", "antigen"}},
			`10 Subject × 2 isotype × 2 antigen|"{isotype}_{antigen}"`},
		"ids that repeat": {files: d(strings.NewReplacer(",33,", ",30,", ",M,", ",F,").
			Replace(serology(func(i int) string { return fmt.Sprint("p", i/2) }))),
			want: "10 row_number × 2 prefix × 2 suffix|[Subject, age]|left out: \"sex\""},
		"no ids": {files: d(rows("G_S,G_N,M_S,M_N", 5, func(int) string { return "%,%,%,%" })), want: "5 row_number × 2 prefix × 2 suffix"},
		"separators inside labels": {files: d(rows("id,G.p.1,G.p.2,G.q,R.x.p.1,R.x.p.2,R.x.q,R.y.p.1,R.y.p.2,R.y.q", 4,
			func(i int) string { return fmt.Sprint("s", i, strings.Repeat(",%", 9)) })), want: "4 id × 3 prefix × 3 suffix"},
		"a value below its limit": {files: d(long(func(i int) string { return []string{"%,50", "%,100", "<0.5,50"}[i%2+i/47] })),
			want: `8 who × 2 visit × 3 marker|value: conc|below_limit: missing|left out: "more"`},
		"a value that is named": {d(long(func(int) string { return "%,%" })), starter.Request{Value: "more"},
			`value: more|left out: "conc"`},
		"it asks":         {files: d(twice), want: "are these rows replicates?|differ in|# duplicates: mean"},
		"and is answered": {d(twice), starter.Request{Overrides: []string{"reshape.duplicates=mean"}}, "4 who × |duplicates: mean"},
		"replicates in columns": {files: d(rows("who,visit,G,,M,", 8,
			func(i int) string { return fmt.Sprintf("s%d,v%d", i/2, i%2) + ",%,%,%,%" })),
			want: "replicates?|header_rows: 1"},
		"two rows of names": {files: d(rows(",G,,M,\nid,S,N,S,N", 4, func(i int) string { return fmt.Sprint("s", i, ",%,%,%,%") })),
			want: "4 id × 2 prefix × 2 suffix|header_rows: 2"},
		"a pivot table of pandas": {files: d(rows("Ig,,G,G,M,M\nAg,,S,N,S,N\nwho,day,,,,", 8,
			func(i int) string { return fmt.Sprint(101+i/2, ",", 7*(i%2), ",%,%,%,%") })),
			want: "4 Ig_Ag_who × 2 Ig_Ag_day × 2 prefix × 2 suffix|header_rows: 3"},
		"scores that repeat": {files: d(rows("judge,wine,age,sweet,sour,body", 24, func(i int) string {
			return fmt.Sprintf("%d,w%d,%d,%d,%d,%d", 1+i/6, i%6, 30+i/6, i%5, i*i%7, i%4)
		})), want: "4 judge × 6 wine × 3 variable|judge: [age]"},
		"replicates are what is left over": {files: d(strings.Replace(twice, "site", "rep", 1)),
			want: `differ in "rep"|axes: [who, visit, marker, arm]`},
		"merged labels": {files: d(rows("who,visit,G,M", 8,
			func(i int) string { return []string{fmt.Sprint("s", i, ",v0"), ",v1"}[i%2] + ",%,%" })),
			want: "4 who × 2 visit × 2 variable|fill_down: [who]"},
		"a file for each sample": {files: testkit.Files{"d/a.txt": matrix(5), "d/b.txt": matrix(6)},
			want: `2 file × 6 nm × 3 variable|"d/{file}.txt"`},
		"wavelengths that differ": {want: "2 file × 7 nm × 3 variable",
			files: testkit.Files{"d/a.txt": matrix(5), "d/b.txt": "nm,250,260,270\n300.4,1.5,2.5,3.5\n302.6,4.5,5.5,6.5\n"}},
		"a dash in a short column": {files: d("id,G_S,G_N,M_S,M_N\na,20,22,18,25\nb,90,45,30,-\nc,52,31,80,42\n"),
			want: `3 id × 2 prefix × 2 suffix|missing: ["-"]`},
		"files of different widths": {files: testkit.Files{"d/1.csv": "a,b\nx,1\n", "d/2.csv": "a,b,c\nx,y,1\n"}, want: "no column"},
		"several tables":            {files: d("A\n" + numbered + "\nB\n" + numbered), want: "--set ingest.after="},
		"one of them": {d("A\n" + numbered + "\nB\n" + numbered), starter.Request{Overrides: []string{"ingest.after=B"}},
			"10 Subject|after: B"},
		"a history of benchmarks": {files: history("d/2024-03-%02d/arm.txt", "d/2024-03-%02d/x86.txt"),
			want: "12 folder × 2 benchmark × 2 file|format: go|where: {metric: time}|duplicates: median|axis: folder|left out: \"B/op\""},
		"one run":         {files: testkit.Files{"d/1.txt": "BenchmarkA-2 1 5 ns/op\n"}, want: "history of runs"},
		"too few columns": {files: d("who,level\na,1.5\nb,2.5\n"), want: "do not give three axes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(c.files.In(t, t.TempDir()))
			c.request.Paths = []string{"d"}
			expect(t, outcome(t, c.request), c.want)
		})
	}
}

func d(contents string) testkit.Files { return testkit.Files{"d/1.csv": contents} }

func TestRealTables(t *testing.T) {
	for name, want := range map[string]string{
		"zohar/ZoharCovData.csv":                      "446 sample_ID × 17 prefix × 9 suffix|group",
		"../studies/alter/data-luminex.csv":           "181 subject × 21 prefix × 41 suffix",
		"kaplonek_mgh/MGH_Sero.Neut.WHO124.log10.csv": "579 column1 × 9 prefix × 10 suffix",
		"jones_ra/RA_DataFrame.csv":                   "4 Stimulant × 6 Inhibitor × 7 Donor × 51 Cytokine|Donor: [Status]",
		"dbbench/time.csv":                            "are these rows replicates?",
	} {
		expect(t, outcome(t, starter.Request{Paths: []string{testkit.Shared(t, name)}}), want)
	}
}

func TestAVeryWideTableTakesLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector, which runs the short tests, empties the pools of regexp and so multiplies what is allocated")
	}
	const columns = 20_000
	var header strings.Builder
	for i := range columns {
		fmt.Fprintf(&header, ",g%d_t%d", i/50, i%50)
	}
	t.Chdir(d(rows("id"+header.String(), 12, func(i int) string {
		return fmt.Sprint("s", i, strings.Repeat(fmt.Sprint(",1.", i), columns))
	})).In(t, t.TempDir()))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	expect(t, outcome(t, starter.Request{Paths: []string{"d"}}), "12 id × 400 prefix × 50 suffix")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 15_000*columns {
		t.Errorf("it allocated %d bytes for each column", (after.TotalAlloc-before.TotalAlloc)/columns)
	}
}

func FuzzGuess(f *testing.F) {
	for _, contents := range []string{
		"id,g,a_x,a_y,b_x,b_y\n1,f,1.5,2,3,4\n2,,<1,-,5,6\n", ",a,b,c,v\n0,x,p,1,1\n1,y,q,2,2\n", ",G,,M,\nid,S,N,S,N\nx,1,2,3,4\n",
		"nm,y,nm,y\n1,2,1,3\n", "BenchmarkA-2 1 5 ns/op\n", "a b c v\nx y z 1\n",
	} {
		f.Add([]byte(contents), []byte(contents))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, first, second []byte) {
		paths := []string{dir + "/1.txt", dir + "/2.txt"}[:1+min(len(second), 1)]
		testkit.Check(t, errors.Join(os.WriteFile(dir+"/1.txt", first, 0o666), os.WriteFile(dir+"/2.txt", second, 0o666)))
		p, err := starter.Request{Paths: paths}.Guess(t.Context())
		if err == nil {
			err = p.Fault
		}
		if err != nil && (problem.KindOf(err) == problem.System || strings.Contains(err.Error(), "not valid YAML")) {
			t.Fatal(err)
		}
	})
}

// history has twelve runs of go test -bench under each name.
func history(names ...string) testkit.Files {
	files := testkit.Files{}
	for _, name := range names {
		for night := range 12 {
			files[fmt.Sprintf(name, night+1)] = rows("goos: linux", 4, func(i int) string {
				return fmt.Sprint("BenchmarkN", i%2, "-2 9 % ns/op 8 B/op")
			})
		}
	}
	return files
}
