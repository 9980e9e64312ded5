package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/tpipe-dev/tpipe/ingest/internal/freeform"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// splitter divides records into fields, which are valid until the next record. A space as the separator stands for any run
// of spaces and tabs.
type splitter struct {
	separator byte
	fields    [][]byte
}

func (s *splitter) isSeparator(c byte) bool {
	return c == s.separator || s.separator == ' ' && c == '\t'
}

// split divides a record, and reports whether its last field is in quotes.
func (s *splitter) split(record []byte, quoted bool) (fields [][]byte, endsQuoted bool) {
	if n := len(record); n > 0 && record[n-1] == '\r' {
		record = record[:n-1]
	}
	if s.separator == ' ' {
		return s.splitCarefully(bytes.Trim(record, " \t"))
	}
	s.fields = cutAll(s.fields[:0], record, s.separator)
	for i := 0; quoted && i < len(s.fields); i++ {
		var plain bool
		if s.fields[i], plain = unquote(s.fields[i]); !plain {
			return s.splitCarefully(record)
		}
	}
	return s.fields, quoted && record[len(record)-1] == '"'
}

// cutAll is bytes.Split into a given list. Fields are short, so it looks at eight bytes at a time, and calls nothing.
func cutAll(fields [][]byte, record []byte, separator byte) [][]byte {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	if cap(fields) == 0 { // a very wide row would otherwise be copied many times as it grows
		fields = make([][]byte, 0, bytes.Count(record, []byte{separator})+1)
	}
	start := 0
	for at := 0; at < len(record); at += 8 {
		var word uint64
		if at+8 <= cap(record) {
			word = binary.LittleEndian.Uint64(record[at : at+8])
		} else {
			var last [8]byte
			copy(last[:], record[at:])
			word = binary.LittleEndian.Uint64(last[:])
		}
		word ^= ones * uint64(separator)
		for found := ^(word&low + low | word | low); found != 0; found &= found - 1 {
			if end := at + bits.TrailingZeros64(found)/8; end < len(record) {
				fields, start = append(fields, record[start:end]), end+1
			}
		}
	}
	return append(fields, record[start:])
}

// unquote strips the quotes of a field that is whole and has none inside.
func unquote(field []byte) (text []byte, plain bool) {
	trimmed := bytes.Trim(field, " ")
	if len(trimmed) == 0 || trimmed[0] != '"' {
		return field, true
	}
	inner := trimmed[1:]
	if n := len(inner) - 1; n >= 0 && bytes.IndexByte(inner, '"') == n && bytes.IndexByte(inner, '\r') < 0 &&
		(n == 0 || inner[n-1] != '\\') {
		return inner[:n], true
	}
	return nil, false
}

// splitCarefully goes field by field, for quotes that hold separators, and for runs of spaces.
func (s *splitter) splitCarefully(rest []byte) (fields [][]byte, endsQuoted bool) {
	for s.fields = s.fields[:0]; ; rest = rest[1:] {
		if s.separator == ' ' {
			rest = bytes.TrimLeft(rest, " \t")
		}
		var field []byte
		trimmed, q := bytes.TrimLeft(rest, " "), quotation{}
		if len(trimmed) > 0 && trimmed[0] == '"' {
			q = s.quotation(trimmed[1:])
		}
		if endsQuoted = q.state == closed; endsQuoted {
			field, rest = q.text(trimmed[1:]), trimmed[q.length+2:]
		}
		end := 0
		if s.separator == ' ' && len(s.fields) == 0 && bytes.HasPrefix(rest, []byte("# ")) { // the mark of a comment is no field
			end = len(rest) - len(bytes.TrimLeft(rest, "# "))
		}
		for end < len(rest) && !s.isSeparator(rest[end]) {
			end++
		}
		if !endsQuoted {
			field = rest[:end]
		}
		if s.fields, rest = append(s.fields, field), rest[end:]; len(rest) == 0 {
			return s.fields, endsQuoted
		}
	}
}

// records walks the records of some text that ends with a line end.
type records struct {
	splitter
	width    int // of the header, once that is known
	text     []byte
	anyQuote bool
	lines    int64 // before text
	row      freeform.Row
}

func (r *records) reset(text []byte, linesBefore int64) {
	r.text, r.anyQuote, r.lines = text, bytes.IndexByte(text, '"') >= 0, linesBefore
}

// next reads the next record into row.
func (r *records) next() {
	if r.text[0] == textfile.ByteOrderMark[0] {
		r.text = bytes.TrimPrefix(r.text, textfile.ByteOrderMark)
	}
	end, quoted := 0, false
	if r.anyQuote {
		end, quoted = r.recordEnd(r.text, true)
	} else {
		end = bytes.IndexByte(r.text, '\n')
	}
	r.lines++
	r.row.Line, r.row.Err = r.lines, nil
	if end < 0 {
		_, r.text, _ = bytes.Cut(r.text, newline)
		r.row.Cells, r.row.Err = nil, problem.BadData("a quote opens here and never closes").WithHint("%s", quoteHint)
		return
	}
	record := r.text[:end]
	r.text = r.text[end+1:]
	r.row.Cells, r.row.EndsQuoted = r.split(record, quoted)
	if quoted && bytes.IndexByte(record, '\n') >= 0 {
		r.lines += int64(bytes.Count(record, newline))
		if r.swallowsRows(record) {
			r.row.Err = problem.BadData("a quote opens here, and takes the next row into its field").WithHint("%s", quoteHint)
		}
	}
}

const quoteHint = `a field with a quote in it must be in quotes, with that quote doubled: "5"" disk". A ditto mark is """"`

// swallowsRows reports whether two lines of one record would each be a whole row, as they are between two ditto marks.
func (r *records) swallowsRows(record []byte) bool {
	rows := 0
	for line := range bytes.Lines(record) {
		if r.width > 1 && bytes.Count(line, []byte{r.separator}) >= r.width-1 &&
			(r.separator != ' ' || len(bytes.Fields(line)) == r.width) {
			rows++
		}
	}
	return rows > 1
}

var newline = []byte{'\n'}
