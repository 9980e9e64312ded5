package delimited

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"math/bits"
	"unsafe"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// recordEnd returns the index of the line end that closes the first record, or -1 if the text has none,
// and whether a field of that record is in quotes. A quote inside a field, as in 5" disk, is plain text.
func recordEnd(text []byte, separator byte) (end int, quoted bool) {
	for from := 0; ; {
		line := text[from:]
		if end = bytes.IndexByte(line, '\n'); end >= 0 {
			line = line[:end]
		}
		quote := bytes.IndexByte(line, '"')
		switch {
		case quote < 0 && end < 0:
			return -1, quoted
		case quote < 0:
			return from + end, quoted
		}
		before := bytes.TrimRight(text[:from+quote], " ")
		from += quote + 1
		if len(before) == 0 || before[len(before)-1] == separator {
			closed := closingQuote(text[from:])
			quoted = true
			if closed < 0 {
				return -1, true
			}
			from += closed + 1
		}
	}
}

func closingQuote(text []byte) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			if i+1 == len(text) || text[i+1] != '"' {
				return i
			}
			i++
		}
	}
	return -1
}

// splitter divides records into fields, which are valid until the next record.
type splitter struct {
	separator byte
	fields    [][]byte

	record bytes.Reader
	buffer *bufio.Reader
	csv    *csv.Reader
}

// split leaves every record whose quoting is not plain to encoding/csv.
func (s *splitter) split(record []byte, quoted bool) ([][]byte, *problem.Error) {
	if n := len(record); n > 0 && record[n-1] == '\r' {
		record = record[:n-1]
	}
	s.fields = cutAll(s.fields[:0], record, s.separator)
	for i := 0; quoted && i < len(s.fields); i++ {
		var plain bool
		if s.fields[i], plain = unquote(s.fields[i]); !plain {
			return s.splitQuoted(record)
		}
	}
	return s.fields, nil
}

// cutAll is bytes.Split into a given list. Fields are short, so it looks at eight bytes at a time, and calls nothing.
func cutAll(fields [][]byte, record []byte, separator byte) [][]byte {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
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
	if inner := trimmed[1:]; len(inner) > 0 && bytes.IndexByte(inner, '"') == len(inner)-1 && bytes.IndexByte(inner, '\r') < 0 {
		return inner[:len(inner)-1], true
	}
	return nil, false
}

func (s *splitter) splitQuoted(record []byte) ([][]byte, *problem.Error) {
	if s.csv == nil {
		s.buffer = bufio.NewReader(nil)
		s.csv = csv.NewReader(s.buffer)
		s.csv.Comma = rune(s.separator)
		s.csv.FieldsPerRecord = -1
		s.csv.ReuseRecord = true
		s.csv.TrimLeadingSpace = s.separator != '\t'
	}
	s.record.Reset(record)
	s.buffer.Reset(&s.record)
	fields, err := s.csv.Read()
	if err != nil {
		return nil, problem.BadData("%v", errors.Unwrap(err)).
			WithHint(`a field with a quote in it must be in quotes, with that quote doubled: "5"" disk"`)
	}
	s.fields = s.fields[:0]
	for _, field := range fields {
		s.fields = append(s.fields, unsafe.Slice(unsafe.StringData(field), len(field)))
	}
	return s.fields, nil
}

// records walks the records of some text that ends with a line end.
type records struct {
	splitter
	text     []byte
	anyQuote bool
	line     int32 // on which the latest record began
	lines    int32 // passed so far
}

func (r *records) reset(text []byte) {
	r.text = text
	r.anyQuote = bytes.IndexByte(text, '"') >= 0
	r.line = 0
	r.lines = 0
}

func (r *records) next() ([][]byte, *problem.Error) {
	end, quoted := 0, false
	if r.anyQuote {
		end, quoted = recordEnd(r.text, r.separator)
	} else {
		end = bytes.IndexByte(r.text, '\n')
	}
	r.lines++
	r.line = r.lines
	if end < 0 {
		_, r.text, _ = bytes.Cut(r.text, newline)
		return nil, problem.BadData("a quote opens here and never closes")
	}
	record := r.text[:end]
	r.text = r.text[end+1:]
	if quoted {
		r.lines += int32(bytes.Count(record, newline))
	}
	return r.split(record, quoted)
}

var newline = []byte{'\n'}

func blank(fields ...[]byte) bool {
	for _, field := range fields {
		if len(bytes.TrimSpace(field)) > 0 {
			return false
		}
	}
	return true
}

func lastRecordEnd(text []byte, separator byte) (end int) {
	if separator == 0 || bytes.IndexByte(text, '"') < 0 {
		return bytes.LastIndexByte(text, '\n') + 1
	}
	for {
		n, _ := recordEnd(text[end:], separator)
		if n < 0 {
			return end
		}
		end += n + 1
	}
}
