package jsonl_test

import (
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

type files = testkit.Files

const cleanCells = readtest.CleanCells

var c = readtest.New

func TestJSONLines(t *testing.T) {
	lines := func(name, contents, set, want string) readtest.Case {
		return c(name, files{"d.jsonl": contents}, "ingest.path=d.jsonl;"+set, want)
	}
	const x = `{"a": "x", "b": 1, "c": true, "v": 1}` + "\n"
	readtest.Run(t,
		lines("keys in any order", x+"\n"+`{"v": 2.5, "c": true, "b": 1.0, "a": "\u0079", "more": [1]}`, "", cleanCells),
		lines("null, NaN and no key", x+`{"a":"x","b":1,"c":true,"v":null}`+"\n"+`{"a":"x","b":1,"c":true,"v":NaN}`+"\n"+
			`{"a":"x","b":1,"c":true}`, "", "=1"),
		lines("inner objects", `{"id": {"a": "x"}, "m": {"u": 1, "w": "2"}}`, "reshape={wide: {into: f}, axes: [id.a, f]}", "m.u=1 m.w=2"),
		lines("cut short", x+`{"a": "y", "b": 1, "c": true, "v": 2`, "", "data:d.jsonl:2|cut short"),
		lines("too deep", x+strings.Repeat(`{"a":`, 50)+"1"+strings.Repeat("}", 50), "", "data:d.jsonl:2|32"),
		c("compressed", files{"d.ndjson.gz": readtest.Gzip(x)}, "ingest.path=d.ndjson.gz", "=1"),
	)
}
