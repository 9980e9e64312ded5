package delimited

import "bytes"

// quotation is what follows a quote at the start of a field.
type quotation struct {
	state     int
	length    int  // of the text before the closing quote
	backslash bool // a quote inside is written \", as R has it, and not ""
}

const (
	stray    = iota // the quote is plain text, as in "odd" peak
	closed          // by a quote that ends the field
	unclosed        // on a later line the text goes on after a quote, or none comes soon
	unknown         // the text ends first
)

// longestQuotation bounds the search for a closing quote.
const longestQuotation = 1 << 20

func (s *splitter) quotation(text []byte) quotation {
	q := s.closeQuote(text[:min(len(text), longestQuotation)], false)
	if q.backslash {
		line, _, _ := bytes.Cut(text, newline)
		if escaped := s.closeQuote(line, true); escaped.state == closed {
			return escaped
		}
	}
	if q.backslash = false; q.state == unknown && len(text) >= longestQuotation {
		q.state = unclosed
	}
	return q
}

// closeQuote looks for the closing quote. Its result's backslash says whether it met \" on the way.
func (s *splitter) closeQuote(text []byte, backslashEscapes bool) (q quotation) {
	for i := 0; ; i++ {
		next := bytes.IndexByte(text[i:], '"')
		if next < 0 {
			q.state = unknown
			return q
		}
		i += next
		escaped := i > 0 && text[i-1] == '\\'
		q.backslash = q.backslash || escaped
		switch {
		case backslashEscapes && escaped:
		case !backslashEscapes && i+1 < len(text) && text[i+1] == '"':
			i++
		case s.endsField(text[i+1:]):
			q.state, q.length = closed, i
			return q
		case bytes.IndexByte(text[:i], '\n') >= 0:
			q.state = unclosed
			return q
		default:
			return q
		}
	}
}

func (s *splitter) endsField(rest []byte) bool {
	for _, c := range rest {
		if c != ' ' || s.separator == ' ' {
			return c == '\n' || c == '\r' || s.isSeparator(c)
		}
	}
	return true
}

// text returns the field that a closed quotation holds.
func (q quotation) text(quoted []byte) []byte {
	escape := `""`
	if q.backslash {
		escape = `\"`
	}
	if quoted = quoted[:q.length]; !bytes.ContainsAny(quoted, "\"\r") {
		return quoted
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(quoted, []byte(escape), []byte(`"`)), []byte("\r\n"), newline)
}

// recordEnd returns the index of the line end that closes the first record, and whether a field of that record is in quotes.
// It returns -1 if the record does not end in the text, which is all there is if final.
func (s *splitter) recordEnd(text []byte, final bool) (end int, quoted bool) {
	for from := 0; ; {
		if end < from || from == 0 {
			if end = bytes.IndexByte(text[from:], '\n'); end < 0 {
				return -1, quoted
			}
			end += from
		}
		quote := bytes.IndexByte(text[from:end], '"')
		if quote < 0 {
			return end, quoted
		}
		if from += quote + 1; !s.startsField(text[:from-1]) {
			continue
		}
		switch q := s.quotation(text[from:]); {
		case q.state == closed:
			from, quoted = from+q.length+1, true
		case q.state == unknown && !final:
			return -1, true
		case q.state != stray && s.separator != '\t' && final: // the programs that write tabs seldom quote at all
			return -1, true
		}
	}
}

// startsField reports whether a field starts after some text. A quote inside a field, as in 5" disk, is plain text.
func (s *splitter) startsField(before []byte) bool {
	if s.separator != ' ' {
		before = bytes.TrimRight(before, " ")
	}
	return len(before) == 0 || s.isSeparator(before[len(before)-1])
}

// lastRecordEnd returns the length of the whole records at the start of some text.
func (s *splitter) lastRecordEnd(text []byte) (end int) {
	if bytes.IndexByte(text, '"') < 0 {
		return bytes.LastIndexByte(text, '\n') + 1
	}
	for {
		n, _ := s.recordEnd(text[end:], false)
		if n < 0 {
			return end
		}
		end += n + 1
	}
}
