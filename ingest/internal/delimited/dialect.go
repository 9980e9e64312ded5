package delimited

import (
	"bytes"
	"context"

	"github.com/tpipe-dev/tpipe/internal/limit"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/freeform"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

const separators = ",;\t| "

// openTable finds the header, and leaves the stream at the row after it.
func openTable(ctx context.Context, r batch.Request, in *textfile.Stream) (*freeform.Table, error) {
	if r.After != "" {
		if err := skipToMarker(ctx, r, in); err != nil {
			return nil, err
		}
	}
	text, err := readHead(in)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(text[:min(len(text), 256)], 0) >= 0 {
		return nil, problem.BadData("this is not UTF-8 text").At(r.File.String()).WithHint("for UTF-16 set ingest.encoding to utf-16le; " +
			"other formats need their extension: .xlsx, .parquet, .arrow, .npy, .npz, .gz or .zst")
	}
	t, err := freeform.Open(r, heads(text, in.Line)...)
	if err != nil {
		return nil, err
	}
	rest := records{splitter: splitter{separator: t.Separator}}
	for rest.reset(text, in.Line); rest.row.Line < t.Line; {
		rest.next()
	}
	in.Take(len(text)-len(rest.text), nil)
	return t, nil
}

// readHead returns the first megabyte of whole lines, or more if that holds only a few.
func readHead(in *textfile.Stream) ([]byte, error) {
	const headBytes, fewestLines, mostBytes = 1 << 20, 4, limit.LineBytes / 2
	for want := int(min(headBytes, 16*in.Size+1)); ; want *= 2 {
		n, err := in.Whole(want, textfile.LastLineEnd)
		if err != nil || in.Ended || want >= mostBytes || n >= headBytes/2 && bytes.Count(in.Pending[:n], newline) >= fewestLines {
			return in.Pending[:n], err
		}
	}
}

// heads divides some text in each way that it may be meant.
func heads(text []byte, linesBefore int64) (all []freeform.Head) {
	for i, separator := range []byte(separators) {
		if i > 0 && bytes.IndexByte(text, separator) < 0 {
			continue
		}
		all = append(all, freeform.Head{Separator: separator, Rows: func(yield func(freeform.Row) bool) {
			r := records{splitter: splitter{separator: separator}}
			for r.reset(text, linesBefore); len(r.text) > 0; {
				if r.next(); !yield(r.row) {
					return
				}
			}
		}})
	}
	return all
}

// skipToMarker leaves the stream at the line that ingest.after names, since that line may be the header itself.
func skipToMarker(ctx context.Context, r batch.Request, in *textfile.Stream) error {
	marker := freeform.NewMarker(r.After)
	err := textfile.EachLine(ctx, r.File, r.Encoding, func(text []byte, line int64, _ float64) error {
		if marker.See(text, line) {
			return textfile.ErrEnough
		}
		return nil
	})
	if err != nil {
		return err
	}
	found, fault := marker.Line()
	if fault != nil {
		return fault.At(r.File.String())
	}
	for in.Line < found-1 && !in.Done() {
		n, err := in.Whole(textfile.ChunkBytes, textfile.LastLineEnd)
		if err != nil {
			return err
		}
		skipped, line := 0, in.Line
		for text := range bytes.Lines(in.Pending[:n]) {
			if line++; line == found {
				break
			}
			if skipped += len(text); len(bytes.Trim(text, separators+"\r\n")) > 0 {
				r.Leave(account.Title, 1, line)
			}
		}
		in.Take(skipped, nil)
	}
	return nil
}

// HoldsTable reports whether a text file of unknown purpose may be data.
func HoldsTable(f batch.File, encoding string) (bool, error) {
	in, err := textfile.Open(f, encoding)
	if err != nil {
		return false, err
	}
	defer in.Close()
	text, err := readHead(in)
	return bytes.IndexByte(text, 0) < 0 && freeform.HoldsTable(heads(text, 0)...), err
}
