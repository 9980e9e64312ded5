package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

func (o Options) decoder() (transform.Transformer, error) {
	chosen := encoding.Nop
	if o.Encoding != "" {
		var err error
		if chosen, err = htmlindex.Get(strings.Replace(strings.ToLower(o.Encoding), "latin-1", "latin1", 1)); err != nil {
			return nil, problem.BadSetting("ingest.encoding", "%q is not a known encoding", o.Encoding).
				WithHint("try windows-1252, utf-16le or shift_jis")
		}
	}
	return unicode.BOMOverride(chosen.NewDecoder()), nil
}

// chunkBytes of text, and the rows made of them, stay in a core's cache.
const chunkBytes = 256 << 10

// stream is a text file, decompressed and decoded, that is cut into chunks of whole records.
type stream struct {
	name    File
	file    *os.File
	size    int64
	text    io.Reader
	release func()

	pending []byte // read, and not yet handed out
	total   int64  // bytes of text read
	line    int64  // lines handed out
	ended   bool
	bareCR  bool // ends the lines, as Excel for Macintosh has it
}

func (o Options) openStream(f File) (*stream, error) {
	file, size, err := openSized(f.Path)
	if err != nil {
		return nil, err
	}
	s := &stream{name: f, file: file, size: size, release: func() {}}
	var raw io.Reader = bufio.NewReaderSize(file, int(min(size+1, chunkBytes)))
	switch extension(f.Path) {
	case ".gz":
		raw, err = gzip.NewReader(raw)
	case ".zst":
		var z *zstd.Decoder
		if z, err = zstd.NewReader(raw); err == nil {
			raw, s.release = z, z.Close
		}
	}
	if err != nil {
		s.close()
		return nil, unreadable(f, err)
	}
	decoder, err := o.decoder()
	s.text = transform.NewReader(raw, decoder)
	return s, err
}

func openSized(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

// unreadable blames the data for any error that is not the system's.
func unreadable(f File, err error) error {
	if _, system := errors.AsType[syscall.Errno](err); system {
		return err
	}
	if known, ok := errors.AsType[*problem.Error](err); ok {
		if known.Where == "" {
			known.Where = f.String()
		}
		return err
	}
	return problem.BadData("it is damaged, cut short or of another format than its name says: %v", err).At(f.String())
}

func (s *stream) close() {
	s.release()
	_ = s.file.Close() // it was only read
}

func (s *stream) share() float64 {
	at, _ := s.file.Seek(0, io.SeekCurrent)
	return float64(at) / float64(max(1, s.size))
}

// fill reads up to n more bytes. The text always ends with a line end.
func (s *stream) fill(n int) error {
	old := len(s.pending)
	s.pending = slices.Grow(s.pending, n+1)
	for !s.ended && len(s.pending) < old+n { // io.ReadFull would pass off a cut archive as a short file
		read, err := s.text.Read(s.pending[len(s.pending) : old+n])
		s.pending = s.pending[:len(s.pending)+read]
		if s.ended = errors.Is(err, io.EOF); s.ended {
			s.pending = append(bytes.TrimSuffix(s.pending, []byte{0x1a}), '\n')
		} else if err != nil {
			return unreadable(s.name, err)
		}
	}
	fresh := s.pending[min(old, len(s.pending)):]
	if s.total == 0 {
		s.bareCR = bytes.Count(fresh, []byte{'\r'}) > 2*bytes.Count(fresh, []byte("\r\n"))+bytes.Count(fresh, newline)/2
	}
	if s.bareCR {
		copy(fresh, bytes.ReplaceAll(fresh, []byte{'\r'}, newline))
	}
	s.total += int64(len(fresh))
	if s.total > limit.DecompressedBytes && s.total > 2*s.size {
		return problem.BadData("it expands past the limit of %s", limit.Size(limit.DecompressedBytes)).
			At(s.name.String()).
			WithHint("decompress it first")
	}
	return nil
}

// whole reads at least want bytes if there are so many, and returns the length of the whole records among them.
func (s *stream) whole(want int, separator byte) (int, error) {
	for n := max(want-len(s.pending), 0); ; n = min(len(s.pending), limit.LineBytes-len(s.pending)) {
		if err := s.fill(n); err != nil {
			return 0, err
		}
		if s.ended {
			return len(s.pending), nil
		}
		if end := lastRecordEnd(s.pending, separator); end > 0 {
			return end, nil
		}
		if len(s.pending) >= limit.LineBytes {
			return 0, problem.BadData("the row is past the limit of %s", limit.Size(limit.LineBytes)).
				At(s.place(1)).
				WithHint("look for a quote that is not closed")
		}
	}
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

// take hands out the first n bytes, and moves the rest to spare storage.
func (s *stream) take(n int, spare []byte) []byte {
	chunk := s.pending[:n]
	s.pending = append(spare[:0], s.pending[n:]...)
	s.line += int64(bytes.Count(chunk, newline))
	return chunk
}

func (s *stream) place(line int32) string {
	return (&Batch{file: s.name, first: s.line, lines: []int32{line}}).Place(0)
}

// ReadLines returns the lines of a text file that are not blank.
func (o Options) ReadLines(path string) (lines []string, err error) {
	s, err := o.openStream(File{Path: path})
	if err != nil {
		return nil, err
	}
	defer s.close()
	for (!s.ended || len(s.pending) > 0) && len(lines) <= limit.Labels {
		n, err := s.whole(chunkBytes, 0)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(s.take(n, nil))) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines, nil
}
