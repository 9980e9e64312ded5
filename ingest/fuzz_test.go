package ingest_test

import (
	"path/filepath"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines/convert"
)

const asWide = "reshape={wide: {into: f}, axes: [a, f], duplicates: mean};"

func FuzzText(f *testing.F) {
	seed := readtest.NewSeed
	readtest.Fuzz(f, nil,
		seed("d.csv", "", "a,b,c,v\nx,\"p \"\"\",1/2/2024,1\n007,p,13/2/2024,2.5e3\n\nNote: it, was\n"),
		seed("d.csv", "reshape.where={c: {last: 1}, a: {min: 1}}", "title\r\na;b;c;v\r\n;;;ms\r\n1.0;p;2024-01-02 03:04+01:00;1.234,5\r\n"),
		seed("d.csv", "ingest.below_limit=half;reshape.round.b=2", "\"a\" \"b\" c v\n1 \"x\\\"\" 2 1:30 <2ms\n# 2 y 3 1h 4%\n"),
		seed("d.csv", "", "\xff\xfea\x00\t\x00b\x00"),
		seed("d.csv", asWide+"reshape.fill_down=a;reshape.absent=0", "G,,M,\na,y,a,y,\n1,2,1,3\n,4,,5\nTotal,6,Total,8\n"),
		seed("d.csv", asWide+"ingest.header_rows=2", "t\n,G,,M,\na,S,N,S,\nx,1,2,3,4\n"),
		seed("d.csv", asWide+"ingest.after=B;reshape.wide={from: u, to: w, into: f}", "A\na,u,w\nx,1,2\n\nB\na,u,,w\nx,3,,4\n\nC\n"),
		seed("d.jsonl", asWide, `{"a": "x", "m": {"u": 1, "w": NaN}, "l": null}`+"\n"+`{"a": "\u0079", "k": "2 s"}`),
	)
}

func FuzzBinary(f *testing.F) {
	dir := files{"x.npy": readtest.LittleNPY("<f4", "2, 1, 1", []float32{1, 2})}.In(f, f.TempDir())
	for _, name := range []string{"x.npz", "x.parquet", "x.arrow"} {
		job := convert.Job{In: filepath.Join(dir, "x.npy"), Out: filepath.Join(dir, name), Axes: []string{"a", "b", "c"}, Value: "v"}
		_, err := job.Run(f.Context())
		check(f, err)
	}
	written, seed := testkit.Read(f, dir), readtest.NewSeed
	readtest.Fuzz(f, nil,
		seed("x.npy", "reshape.value=", written["x.npy"]), seed("x.npz", "reshape.value=", written["x.npz"]),
		seed("x.parquet", "", written["x.parquet"]), seed("x.arrow", "", written["x.arrow"]),
		seed("x.xlsx", "", readtest.Workbook(f, nil, readtest.LongSheet("S", "x", 1))),
	)
}
