package reshape_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// build reads a table in memory, with semicolons between its rows and commas between its cells.
func build(t *testing.T, rows, settings string) readtest.Result {
	t.Helper()
	var table [][]string
	for row := range strings.SplitSeq(rows, ";") {
		table = append(table, strings.Split(row, ","))
	}
	return readtest.Sections{Reshape: options(t, settings)}.Build(t, ingest.FromRows(table[0], table[1:]...))
}

// labelled builds one axis a from labels with bars between, whose values are 1, 2, 3….
func labelled(t *testing.T, labels, settings string) readtest.Result {
	t.Helper()
	var rows [][]string
	for i, text := range strings.Split(labels, "|") {
		rows = append(rows, []string{text, fmt.Sprint(i + 1)})
	}
	return readtest.Sections{Reshape: options(t, "axes: a, value: v, "+settings)}.Build(t, ingest.FromRows([]string{"a", "v"}, rows...))
}

func expectLabels(t *testing.T, cases ...[3]string) {
	for _, c := range cases {
		t.Run(c[0]+" "+c[1], func(t *testing.T) { labelled(t, c[0], c[1]).Expect(t, c[2]) })
	}
}

type of = [3]string

func TestAColumnHasOneType(t *testing.T) {
	expectLabels(t,
		of{"NA|EU|None", "", "EU=2 NA=1 None=3"},
		of{"1|1.0|2", "duplicates: sum", "1=3 2=3"},
		of{"10|-2.5|9|ctrl", "", "-2.5=2 9=3 10=1 ctrl=4"},
		of{"s10|s2|S3", "", "s2=2 S3=3 s10=1"},
		of{"day 1|day\u00a01|day 2", "duplicates: sum", "day 1=3 day 2=3"},
		of{"'=1+1|x", "", "=1+1=1 x=2"},
		of{"0.7|0.7000000000000001|0.699999988079071|0.1", "duplicates: sum", "0.1=4 0.7=6"},
		of{"1697528163.000001|1697528163.000002", "", "1697528163.000001=1 1697528163.000002=2"},
		of{"2024-03-01|2024/03/01|2023-12-31 00:00:00", "duplicates: sum", "2023-12-31=3 2024-03-01=3"},
		of{"01/02/2024|13/01/2024", "", "2024-01-13=2 2024-02-01=1"},
		of{"01/02/2024|03/01/2024", "dates: month_first", "2024-01-02=1 2024-03-01=2"},
		of{"03.04.2024|04.03.2024", "", "2024-03-04=2 2024-04-03=1"},
		of{"03.04.2024|04.03.2024", "dates: month_first", "2024-03-04=1 2024-04-03=2"},
		of{"01/02/2024|03/02/2024", "", "data:01/02/2024|reshape.dates"},
		of{"13/02/2024|02/14/2024", "", "data:day-first or month-first"},
		of{"01/02/2024|03/02/2024", "types: {a: text}", "01/02/2024=1 03/02/2024=2"},
		of{"10/15/75|25/25/50", "", "10/15/75=1 25/25/50=2"},
		of{"1002-3-4|1002-3-5", "", "1002-3-4=1 1002-3-5=2"},
		of{"1.10.12|1.9.11", "", "1.9.11=2 1.10.12=1"},
		of{"01.03.24|28.02.24|blank", "where: {a: {not: blank}}", "2024-02-28=2 2024-03-01=1"},
		of{"Feb 2024|Dec 2023|Jan 2024", "", "Dec 2023=2 Jan 2024=3 Feb 2024=1"},
		of{"March|January|February", "", "January=2 February=3 March=1"},
		of{"Q1 2025|Q4 2024", "", "Q4 2024=2 Q1 2025=1"},
		of{"2:00 PM|9:15 AM|12:05 AM|12:30 PM", "", "12:05 AM=3 9:15 AM=2 12:30 PM=4 2:00 PM=1"},
		of{"1.01:00:00|23:00:00|0 days 04:00:00", "", "0 days 04:00:00=3 23:00:00=2 1.01:00:00=1"},
		of{"1:00:00|59:30|0:30", "", "0:30=3 59:30=2 1:00:00=1"},
		of{"2 h|30 min|1 day|0", "", "0=4 30 min=2 2 h=1 1 day=3"},
		of{"3.12|3.9", "", "3.12=1 3.9=2 !order_in_doubt"},
		of{"3.12|3.9|3.10|3.1", "types: {a: version}", "3.1=4 3.9=2 3.10=3 3.12=1"},
		of{"0.5|0.25|0.125|1.5|1.25", "", "0.125=3 0.25=2 0.5=1 1.25=5 1.5=4"},
		of{"high|low|mid", "order: {a: [low, mid, high]}", "low=2 mid=3 high=1"},
		of{"x", "types: {z: text}", `pipeline:reshape.types.z`},
	)
	for labels, want := range map[string]tensor.Kind{"2|1e3": tensor.Number, "1 Feb 2024": tensor.Date, "1|x": tensor.Category} {
		if got := labelled(t, labels, "").Axes[0].Kind; got != want {
			t.Errorf("%s are of kind %d", labels, got)
		}
	}
}

func TestLabelsFollowTheirOwnClock(t *testing.T) {
	const days = "2024-06-01 00:00:00+09:00|2024-06-02 00:00:00+09:00|2024-06-03 00:00:00+09:00"
	const hours = "2024-06-01T23:30:00-05:00|2024-06-02T00:30:00-05:00"
	expectLabels(t,
		of{days, "where: {a: {min: 2024-06-01, max: 2024-06-02}}", "2024-06-01=1 2024-06-02=2"},
		of{days, "where: {a: 2024-06-03}", "=3"},
		of{hours, "", "2024-06-01T23:30:00-05:00=1 2024-06-02T00:30:00-05:00=2"},
		of{hours, "where: {a: {max: 2024-06-01}}", "=1"},
		of{hours, "where: {a: {min: '2024-06-02 00:15'}}", "=2"},
		of{hours, "where: {a: {max: '2024-06-02T05:00:00Z'}}", "=1"},
		of{hours, "where: {a: '2024-06-02 00:30'}", "=2"},
		of{"2024-06-01 10:00:00 +0200|2024-06-01T08:00:00Z|2024-06-01T11:00:00+02:00", "duplicates: sum",
			"2024-06-01T10:00:00+02:00=3 2024-06-01T11:00:00+02:00=3"},
		of{"2024-10-27T02:10:00+01:00|2024-10-27T02:50:00+02:00", "where: {a: {last: 1}}", "=1"},
	)
}

func TestLookalikes(t *testing.T) {
	expectLabels(t,
		of{"wt|WT", "", `data:"wt"|"WT"|rename|order`},
		of{"wt|WT|ko", "rename: {a: {WT: wt}}, duplicates: sum", "ko=3 wt=3"},
		of{"2.5|2.50", "", `data:"2.5"|"2.50"|rename|order`},
		of{"1.1|1.10", "order: {a: [1.1, 1.10]}", "1.1=1 1.10=2"},
		of{"2024/03/01|2024-03-01|baseline", "", "data:spell one date|rename"},
		of{"2024/03/01|baseline", "where: {a: [2024-03-01, baseline]}", "data:spell one date|rename"},
		of{"8:30|08:30", "", "data:spell one time"},
		of{"B7|B07", "", "B07=2 B7=1 !similar_labels"},
		of{"7|007", "order: {a: [7, 007]}", "7=1 007=2"},
		of{"A01|A02|A10", "", "A01=1 A02=2 A10=3"},
		of{"bad|BAD|good", "where: {a: {not: bad}}", `data:"bad"|"BAD"|rename`},
		of{"BAD|good", "where: {a: {not: bad}}", `data:"bad"|"BAD"`},
		of{"bad|BAD|good", "where: {a: {not: [bad, BAD]}}", "=3"},
		of{"2.5|2.50|3", "where: {a: [2.5, 3]}", `data:"2.5"|"2.50"`},
		of{"2.50|3.25", "where: {a: 2.5}", "=1"},
	)
}

func TestWhere(t *testing.T) {
	expectLabels(t,
		of{"1|2|3|10", "where: {a: [1, 10]}", "1=1 10=4"},
		of{"1|2|3|10", "where: {a: {not: [1, 3]}}", "2=2 10=4"},
		of{"1|2|3|10", "where: {a: {min: 2, max: 9}}", "2=2 3=3"},
		of{"1|2|10|3", "where: {a: {last: 2}}", "3=4 10=3"},
		of{"1|2|x", "where: {a: {min: 2}}", `data:row 3|"x"`},
		of{"1|2", "where: {a: {min: soon}}", "pipeline:soon"},
		of{"x|y", "where: {a: [x, typo]}", "=1 !unknown_label"},
		of{"29.11.23|01.12.23|30.11.23", "where: {a: {last: 1}}", "=2"},
		of{"29.11.23|01.12.23|31.11.23", "where: {a: {last: 1}}", `data:"31.11.23"|order`},
		of{"Dec 2022|Feb 2023|Apr 2023", "where: {a: {min: Jan 2023}}", "Feb 2023=2 Apr 2023=3"},
		of{"Dec|Jan", "where: {a: {last: 1}}", "data:no year"},
		of{"11:00 AM|1:00 PM", "where: {a: {max: '12:00'}}", "=1"},
		of{"1.9|1.21", "where: {a: {last: 1}}", "data:version|reshape.types"},
		of{"1.9|1.21", "where: {a: {min: 1.20}}", "data:version"},
		of{"1.9|1.21", "where: {a: {min: 1.20}}, types: {a: version}", "=2"},
		of{"1.9|1.21", "where: {a: {last: 1}}, types: {a: number}", "=1"},
		of{"1.9|1.21", "where: {a: {last: 1}}, order: {a: [1.9, 1.21]}", "=2"},
		of{"f3a9c1e|0b12d44", "where: {a: {last: 1}}", "data:order of time|reshape.order"},
		of{"f3a9c1e|0b12d44", "where: {a: {last: 1}}, order: {a: [f3a9c1e, 0b12d44]}", "=2"},
		of{"Wed|Thu", "where: {a: {last: 1}}", "data:order of time"},
		of{"Okt 2023|Mär 2024", "where: {a: {last: 1}}", "data:order of time"},
		of{"run_31_01_2024|run_01_02_2024", "where: {a: {last: 1}}", "data:order of time"},
		of{"31012024|01022024", "where: {a: {last: 1}}", "data:order of time"},
		of{"31012024|01022024", "where: {a: {last: 1}}, types: {a: text}", "=1"},
		of{"20240201|20231231", "where: {a: {last: 1}}", "=1"},
		of{"build 2000|build 1999", "where: {a: {last: 1}}", "=1"},
		of{"low|mid|high", "where: {a: {min: mid}}, order: {a: [low, mid, high]}", "mid=2 high=3"},
	)
	build(t, "a,v;x,1;,2;z,oops;y,3", `axes: a, value: v, where: {a: {not: ["", z]}}`).Expect(t, "x=1 y=3")
	build(t, "a,v;x,1;y,NA", "axes: a, value: v").Expect(t, "=1 !empty_label")
	build(t, "a,v;,1;y,2", "axes: a, value: v").Expect(t, "data:row 1|empty|fill_down")
}

func TestTheNewestLabelCountsWithoutValues(t *testing.T) {
	const nights, settings = "n,b,v;8,p,1;9,p,2;10,p,;10,r,", "value: v, absent: 0, "
	r := build(t, nights, settings+"axes: [n, b], where: {n: {last: 2}}")
	if r.Expect(t, "9=2 !empty_label"); !slices.Equal(r.Axes[0].Labels, []string{"9", "10"}) {
		t.Errorf("the nights are %v", r.Axes[0].Labels)
	}
	build(t, nights, settings+"axes: [n, b], where: {n: {last: 1}}").Expect(t, `data:"10"|no values`)
	build(t, nights, settings+"axes: b, duplicates: mean, where: {n: {last: 2}}").Expect(t, `data:"10"|no values`)
	readtest.Run(t, readtest.New("a file with no rows", testkit.Files{"1.csv": "b,c,v\np,q,1\n", "2.csv": "b,c,v\n"},
		"ingest.path={a}.csv;reshape.where={a: {last: 1}, b: p}", `data:"2"|no values`))

	source := ingest.FromRows([]string{"n", "v"}, []string{"1", "5"}, []string{"2", ""})
	g, _, err := reshape.Build(t.Context(), source, options(t, "axes: n, value: v"), reshape.Side{Runs: "n"})
	if check(t, err); len(g.Cells) != 2 {
		t.Errorf("the runs are %v", g.Axes[0].Labels)
	}
}

// The first batch says that these labels are dates with the day first, and the last row that they are not.
func TestALateLabelChangesTheType(t *testing.T) {
	rows := "a,b,c,v\n" + strings.Repeat("13/02/24,p,q,1\n", 40_000)
	const sum = "reshape.duplicates=sum;"
	readtest.Run(t,
		readtest.New("to text", readtest.Text(rows+"40/40/20,p,q,2\n"), sum, "13/02/24=40000 40/40/20=2"),
		readtest.New("to dates", readtest.Text(strings.ReplaceAll(rows, "13/", "01/")+"02/13/24,p,q,2\n"),
			sum+"reshape.where.a={min: 2024-01-01}", "2024-01-02=40000 2024-02-13=2"),
	)
}

func TestLabelsInTheFilesNumberStyle(t *testing.T) {
	german := func(labels ...string) testkit.Files {
		return readtest.Text("a;b;c;v\n" + strings.Join(labels, ";p;q;0,5\n") + ";p;q;0,5\n")
	}
	readtest.Run(t,
		readtest.New("thousands", german("2", "2.000", "0,2"), "", "0.2=0.5 2=0.5 2000=0.5"),
		readtest.New("points in spite of the file", german("2.000", "2.5"), "", "2=0.5 2.5=0.5"),
		readtest.New("whole values", readtest.Text("a;b;c;v\n0,5;p;q;1\n1.000;p;q;2\n1;p;q;3\n"), "", "0.5=1 1=3 1000=2"),
		readtest.New("in doubt", readtest.Text("a;b;c;v\n1.000;p;q;2\n1;p;q;3\n"), "", `data:"1"|"1.000"`),
		readtest.New("English thousands", readtest.Table(`"1,000"`, "1.5", "20", "2"), "", "20=2 1000=1.5"),
		readtest.New("French thousands", german("2\u202f000", "10 000", "0,2"), "", "0.2=0.5 2000=0.5 10000=0.5"),
		readtest.New("ids in two parts", german("1 001", "2 001"), "", "1 001=0.5 2 001=0.5"),
		readtest.New("no numbers", readtest.Table(`"1,000"`, "1.5", `"1,2"`, "2"), "", "1,000=1.5 1,2=2"),
	)
}

func TestDuplicates(t *testing.T) {
	for way, want := range map[string]string{"mean": "5", "median": "3", "min": "2", "max": "10", "sum": "15", "last": "3"} {
		build(t, "a,v;x,2;x,10;y,1;x,3;x,", "axes: a, value: v, duplicates: "+way).Expect(t, "x="+want+" y=1")
	}
	build(t, "a,v;x,2;y,1;x,10", "axes: a, value: v").Expect(t, "data:row 1|row 3|duplicates")
	_, _, err := reshape.Build(t.Context(), ingest.FromRows(nil), reshape.Options{Duplicates: "average"}, reshape.Side{})
	if !strings.Contains(fmt.Sprint(err), "reshape.duplicates: it must be one of") {
		t.Errorf("a setting from Go gives %v", err)
	}
}

func TestReshaping(t *testing.T) {
	const wide, melt = "a,note,G_S,G_N,M_S;x,hi,1,2,3;y,ho,4,,6", "axes: [a, b, c], split: {f: '{b}_{c}'}, wide: "
	const melted = "x/G/N=2 x/G/S=1 x/M/S=3 y/G/S=4 y/M/S=6"
	for _, c := range []of{
		{wide, melt + "{from: G_S, to: M_S, into: f}", melted},
		{wide, melt + "{except: note, into: f}", melted},
		{wide, melt + "{columns: [M_S, G_N, G_S], into: f}", melted},
		{"id,v;x_1_z,1;y_2,2", "axes: a, value: v, split: {id: '{a}_*'}", "x=1 y=2"},
		{"id,v;x1,1;x20,2", `axes: a, value: v, split: {id: '^x(?P<a>\d+)$'}`, "1=1 20=2"},
		{"id,v;x_1,1;y,2", "axes: a, value: v, split: {id: '{a}_{n}'}", `data:row 2|"y"`},
		{"u,w;5,6;7,8", "axes: [row_number, f], wide: {into: f}", "1/u=5 1/w=6 2/u=7 2/w=8"},
		{"row_number,v;9,1;4,2", "axes: row_number, value: v", "4=2 9=1"},
		{"a,b,v;x,p,1;,r,2;y,p,3;,r,4", "axes: [a, b], value: v, fill_down: a", "x/p=1 x/r=2 y/p=3 y/r=4"},
		{"a,v;300.3,1;301.7,2;303,3;-1,4", "axes: a, value: v, round: {a: 2}", "0=4 300=1 302=2 304=3"},
		{"a,v;0.29,1;0.65,2", "axes: a, value: v, round: {a: 0.1}, where: {a: {max: 0.7}}", "0.3=1 0.7=2"},
		{"a,v;1,1;x,2", "axes: a, value: v, round: {a: 1}", `data:row 2|"x"|round`},
		{"a,b,v;x,p,1;y,r,2;y,s,;x,s,3", "axes: [a, b], value: v, absent: 0", "x/p=1 x/r=0 x/s=3 y/p=0 y/r=2"},
		{"a,b,v,s;x,p,1,ill;x,r,2,well", "axes: [a, b], value: v, annotate: {a: s}", "data:ill|well"},
	} {
		t.Run(c[1], func(t *testing.T) { build(t, c[0], c[1]).Expect(t, c[2]) })
	}
	two := testkit.Files{"1.csv": "a,b,v\nx,p,1\n,r,2\n", "2.csv": "a,b,v\n,p,3\n"}
	readtest.Run(t, readtest.New("fill_down stops with its file", two, "ingest.path={c}.csv;reshape.fill_down=a", "data:2.csv:2|empty"))
}

func TestJoins(t *testing.T) {
	join := func(name, keys, lookup, more, want string) readtest.Case {
		first, second, _ := strings.Cut(keys, "|")
		return readtest.New(name, testkit.Files{"d.csv": "id,b,c,v\n" + first + ",p,q,1\n" + second + ",p,q,2\n", "l.csv": lookup},
			"reshape.join={path: l.csv, by: id"+more+"}", want)
	}
	readtest.Run(t,
		join("by number", "1|0.5", "id;a\n0,50;x\n1,0;y\n", "", "x=2 y=1"),
		join("by date", "2024-02-01|2024-02-13", "id,a\n13/02/2024,x\n01/02/2024,y\n", "", "x=2 y=1"),
		join("no match", "1|2", "id,a\n1,x\n", "", `data:d.csv:3|"2"|l.csv|optional`),
		join("two matches", "1|2", "id,a\n1,x\n2,y\n2,z\n", ", optional: true", "data:l.csv:3|l.csv:4"),
		join("optional", "1|2", "id,a\n1,x\n", `, optional: true};reshape.rename={a: {"": none}`, "none=2 x=1"),
		join("optional hides no look-alike", "s1|s2", "id,a\ns1,x\nS02,y\n", ", optional: true", `data:"s2"|"S02"`),
		readtest.New("by position", testkit.Files{"d.csv": "b,c,v\np,q,1\np,q,2\n", "l.csv": "a\ny\nx\n"},
			"reshape.join={path: l.csv, by: row_number}", "x=2 y=1"),
	)
}

func TestSummariesDoNotPassForSlices(t *testing.T) {
	const rows, settings = "a,u,w;x,1,12;y,2,15;z,7,11;", "axes: [a, f], wide: {into: f}"
	for summary, want := range map[string]string{
		"Total,10,38":                       `data:"Total"|where|order`,
		"Average,3.3,12.7":                  `data:"Average"`,
		"Mean,3.333,12.667;SD,3.215,2.082":  `data:not: ["Mean", "SD"]`,
		"Sum,10,38;Mean (n=3),3.333,12.667": `data:not: ["Mean (n=3)", "Sum"]`,
		"All,10,38":                         `data:"All"`,
		"Gesamtergebnis,10,38":              `data:"Gesamtergebnis"`,
		"Mean of all,3.33,12.67":            `data:"Mean of all"`,
		"Geomean,2.41,12.56":                `data:"Geomean"`,
		"SEM,1.856,1.202":                   `data:"SEM"`,
		"Total,4,5":                         "Total/u=4 Total/w=5 x/u=1 x/w=12 y/u=2 y/w=15 z/u=7 z/w=11",
	} {
		build(t, rows+summary, settings).Expect(t, want)
	}
	const doses, byDose = "a,dose,u,w;x,1,1,2;x,10,3,4;y,1,5,6;y,10,7,9;", "axes: [a, dose, f], wide: {into: f}"
	build(t, doses+"Total,22,16,21", byDose).Expect(t, `data:a "Total"`)
	build(t, doses+"Mean,any,4,5.25", byDose).Expect(t, `data:a "Mean"`)
	build(t, doses+"y Total,11,12,15", byDose).Expect(t, `data:a "y Total"`)
	build(t, doses+"y Total,,12,15", byDose).Expect(t, `data:sums up|not: ["y Total"]`)
	build(t, "a,dose,u;x,1,1;y,1,2;x,2,4;Total,2,9", byDose).Expect(t, "Total/2=9 x/1=1 x/2=4 y/1=2")
	build(t, "a,S,N,Total;x,1,2,3;y,4,5,9", settings).Expect(t, `data:f "Total"|not: ["Total"]`)
	build(t, "a,u,w,Total;x,1,2,3;y,4,5,9", settings).Expect(t, `data:f "Total"|not: ["Total"]`)
	build(t, "a,u,w,Total;x,1,2,3", "axes: [a, f], wide: {columns: [u, w, Total], into: f}").Expect(t, "Total=3 u=1 w=2")
	build(t, "a,v;x,1;y,2;Total,3", "axes: a, value: v, order: {a: [x, y, Total]}").Expect(t, "x=1 y=2 Total=3")
	build(t, "a,v;p5,1000;mean,1001;p95,1003", "axes: a, value: v").Expect(t, "mean=1001 p5=1000 p95=1003")
}

func TestIdsAsAxesAreRefused(t *testing.T) {
	var rows strings.Builder
	for i := range 1 << 16 {
		fmt.Fprintf(&rows, ";%d,%[1]d,%[1]d,%[1]d,1", i)
	}
	build(t, "a,b,c,d,v"+rows.String(), "axes: [a, b, c, d], value: v").Expect(t, "data:65536 a × 65536 b|memory")
}
