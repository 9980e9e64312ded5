// Package jsonl reads JSON lines: an object on each line, whose keys are the columns. The keys of an inner object are joined to
// its own with a dot, and a list is kept as text.
package jsonl

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"

	"github.com/buger/jsonparser"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Scan passes the rows of the file to visit, in order.
func Scan(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	names, columns, err := keys(ctx, r)
	if err != nil {
		return err
	}
	b, err := r.Start(r.NewHeader(names, nil))
	if err != nil {
		return err
	}
	out, fields := batch.Output{Request: r, Visit: visit}, make([][]byte, len(names))
	set := func(key, value []byte) {
		if column, known := columns[string(key)]; known {
			fields[column] = value
		} else {
			r.LeaveColumn(string(key))
		}
	}
	err = textfile.EachLine(ctx, r.File, r.Encoding, func(text []byte, line int64, share float64) error {
		clear(fields)
		if err := flatten(text, set); err != nil {
			return err.At(r.File.Place(line))
		}
		if len(b.Lines) == 0 {
			b.First = line
		}
		if err := b.Add(fields, line); err != nil {
			return err
		}
		return out.SendIfFull(ctx, b, share)
	})
	if err != nil {
		return err
	}
	return out.Close(ctx, b)
}

// keys returns the columns in the order in which they appear. It reads on only for as long as a later line could matter.
func keys(ctx context.Context, r batch.Request) (names []string, columns map[string]int, err error) {
	const enough = 1000
	columns = map[string]int{}
	listed := r.Query.Values != nil && len(r.Query.Values.Columns) > 0
	err = textfile.EachLine(ctx, r.File, r.Encoding, func(text []byte, line int64, _ float64) error {
		fault := flatten(text, func(key, _ []byte) {
			if _, known := columns[string(key)]; !known {
				columns[string(key)], names = len(names), append(names, string(key))
			}
		})
		switch {
		case fault != nil:
			return fault.At(r.File.Place(line))
		case len(names) > limit.Columns, listed && line%enough == 0 && len(r.NewHeader(names, nil).Lacks(r.Named())) == 0:
			return textfile.ErrEnough
		}
		return nil
	})
	if err == nil && len(names) == 0 {
		err = problem.BadData("the file is empty, so there are no values").At(r.File.String())
	}
	return names, columns, err
}

var notFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?(?:NaN|Infinity)`)

// Mend puts quotes around NaN and Infinity, which Python and C++ write although JSON has neither.
func Mend(text []byte) []byte {
	return notFinite.ReplaceAllFunc(text, func(found []byte) []byte {
		if found[0] == '"' {
			return found
		}
		return []byte(`"` + string(found) + `"`)
	})
}

// flatten visits each key of an object with the text of its value, which is empty for null.
func flatten(text []byte, visit func(key, value []byte)) *problem.Error {
	if !json.Valid(text) {
		if text = Mend(text); !json.Valid(text) {
			text = nil
		}
	}
	if !bytes.HasPrefix(text, []byte("{")) || walk(text, nil, 0, visit) != nil {
		return problem.BadData("the line is not one whole JSON object, nested at most %d deep", limit.JSONDepth).
			WithHint("if it is the last line, the file may be cut short")
	}
	return nil
}

func walk(object, prefix []byte, depth int, visit func(key, value []byte)) error {
	if depth == limit.JSONDepth {
		return jsonparser.MalformedObjectError
	}
	return jsonparser.ObjectEach(object, func(key, value []byte, kind jsonparser.ValueType, _ int) (err error) {
		if len(prefix) > 0 {
			key = append(prefix[:len(prefix):len(prefix)], key...)
		}
		switch kind {
		case jsonparser.Object:
			return walk(value, append(key[:len(key):len(key)], '.'), depth+1, visit)
		case jsonparser.String:
			value, err = jsonparser.Unescape(value, nil)
		case jsonparser.Null:
			value = nil
		}
		visit(key, value)
		return err
	})
}
