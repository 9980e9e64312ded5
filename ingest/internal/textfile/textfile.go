// Package textfile decompresses and decodes a text file, and hands it out in chunks of whole records.
package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tpipe-dev/tpipe/ingest/internal/batch"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Decoder returns what turns text in an encoding, or with a byte-order mark, into UTF-8.
func Decoder(name string) (transform.Transformer, error) {
	chosen := encoding.Nop
	if name != "" {
		var err error
		if chosen, err = htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-1", "latin1", 1)); err != nil {
			return nil, problem.BadSetting("ingest.encoding", "%q is not a known encoding", name).
				WithHint("try windows-1252, utf-16le or shift_jis")
		}
	}
	return unicode.BOMOverride(chosen.NewDecoder()), nil
}

// ChunkBytes of text, and the rows made of them, stay in a core's cache.
const ChunkBytes = 256 << 10

// Stream is a text file, decompressed and decoded, that is cut into chunks of whole records.
type Stream struct {
	name    batch.File
	file    *os.File
	Size    int64
	text    io.Reader
	release func()

	Pending []byte // read, and not yet handed out
	total   int64  // bytes of text read
	Line    int64  // lines handed out
	Ended   bool
	bareCR  bool // ends the lines, as Excel for Macintosh has it
}

// Open starts to read a file. The caller must call Close.
func Open(f batch.File, encoding string) (*Stream, error) {
	file, size, err := f.Open()
	if err != nil {
		return nil, err
	}
	s := &Stream{name: f, file: file, Size: size, release: func() {}}
	var raw io.Reader = bufio.NewReaderSize(file, int(min(size+1, ChunkBytes)))
	switch f.Extension() {
	case ".gz":
		raw, err = gzip.NewReader(raw)
	case ".zst":
		var z *zstd.Decoder
		if z, err = zstd.NewReader(raw); err == nil {
			raw, s.release = z, z.Close
		}
	}
	if err != nil {
		s.Close()
		return nil, f.Unreadable(err)
	}
	decoder, err := Decoder(encoding)
	s.text = transform.NewReader(raw, decoder)
	return s, err
}

// Close releases the file.
func (s *Stream) Close() {
	s.release()
	_ = s.file.Close() // it was only read
}

// Share returns how much of the file has been read.
func (s *Stream) Share() float64 {
	at, _ := s.file.Seek(0, io.SeekCurrent)
	return float64(at) / float64(max(1, s.Size))
}

// fill reads up to n more bytes. The text always ends with a line end.
func (s *Stream) fill(n int) error {
	if s.Ended {
		return nil
	}
	old := len(s.Pending)
	s.Pending = slices.Grow(s.Pending, n+1)
	for !s.Ended && len(s.Pending) < old+n { // io.ReadFull would pass off a cut archive as a short file
		read, err := s.text.Read(s.Pending[len(s.Pending) : old+n])
		s.Pending = s.Pending[:len(s.Pending)+read]
		if s.Ended = errors.Is(err, io.EOF); s.Ended {
			s.Pending = append(bytes.TrimSuffix(s.Pending, []byte{0x1a}), '\n')
		} else if err != nil {
			return s.name.Unreadable(err)
		}
	}
	fresh := s.Pending[min(old, len(s.Pending)):]
	if s.total == 0 {
		s.bareCR = bytes.Count(fresh, []byte{'\r'}) > 2*bytes.Count(fresh, []byte("\r\n"))+bytes.Count(fresh, newline)/2
	}
	if s.bareCR {
		copy(fresh, bytes.ReplaceAll(fresh, []byte{'\r'}, newline))
	}
	s.total += int64(len(fresh))
	if s.total > limit.DecompressedBytes && s.total > 2*s.Size {
		return problem.BadData("it expands past the limit of %s", limit.Size(limit.DecompressedBytes)).
			At(s.name.String()).
			WithHint("decompress it first")
	}
	return nil
}

// Whole reads at least want bytes if there are so many, and returns the length of the whole records in Pending.
// lastEnd finds that length in some text.
func (s *Stream) Whole(want int, lastEnd func([]byte) int) (int, error) {
	for n := max(want-len(s.Pending), 0); ; n = min(len(s.Pending), limit.LineBytes-len(s.Pending)) {
		if err := s.fill(n); err != nil {
			return 0, err
		}
		if s.Ended {
			return len(s.Pending), nil
		}
		if end := lastEnd(s.Pending); end > 0 {
			return end, nil
		}
		if len(s.Pending) >= limit.LineBytes {
			return 0, problem.BadData("the row is past the limit of %s", limit.Size(limit.LineBytes)).
				At(s.name.Place(s.Line + 1)).
				WithHint("look for a quote that is not closed")
		}
	}
}

// Take hands out the first n bytes, and moves the rest to spare storage.
func (s *Stream) Take(n int, spare []byte) []byte {
	chunk := s.Pending[:n]
	s.Pending = append(spare[:0], s.Pending[n:]...)
	s.Line += int64(bytes.Count(chunk, newline))
	return chunk
}

// Done reports whether all the text has been handed out.
func (s *Stream) Done() bool { return s.Ended && len(s.Pending) == 0 }

// ErrEnough is the error with which a visitor of EachLine ends the walk early.
var ErrEnough = errors.New("enough lines")

// EachLine visits the lines that are not blank, without their outer space. share is how much of the file has been read.
func EachLine(ctx context.Context, f batch.File, encoding string, visit func(text []byte, line int64, share float64) error) error {
	s, err := Open(f, encoding)
	if err != nil {
		return err
	}
	defer s.Close()
	var chunk []byte
	for !s.Done() {
		n, err := s.Whole(ChunkBytes, LastLineEnd)
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		line, share := s.Line, s.Share()
		chunk = s.Take(n, chunk)
		for text := range bytes.Lines(chunk) {
			line++
			if text = bytes.TrimSpace(bytes.TrimPrefix(text, ByteOrderMark)); len(text) == 0 {
				continue
			}
			if err := visit(text, line, share); errors.Is(err, ErrEnough) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// ByteOrderMark turns up inside a file that was made by joining others.
var ByteOrderMark = []byte("\ufeff")

// Document returns the whole text of a file that cannot be read in parts.
func Document(ctx context.Context, f batch.File, encoding string) ([]byte, error) {
	size, err := textSize(f, encoding)
	if err != nil {
		return nil, err
	}
	s, err := Open(f, encoding)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	err = cmp.Or(s.fill(size+1), context.Cause(ctx))
	return s.Pending, err
}

func textSize(f batch.File, encoding string) (int, error) {
	s, err := Open(f, encoding)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	size, err := DocumentSize(s.text)
	return size, f.Unreadable(err)
}

// DocumentSize counts the bytes of what must be held whole, and refuses too many before any memory is set aside for them.
func DocumentSize(in io.Reader) (int, error) {
	size, err := io.Copy(io.Discard, io.LimitReader(in, limit.DocumentBytes+1))
	if size > limit.DocumentBytes {
		return 0, problem.BadData("it is past the limit of %s for its format", limit.Size(limit.DocumentBytes))
	}
	return int(size), err
}

// LastLineEnd returns the length of the whole lines at the start of some text.
func LastLineEnd(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

var newline = []byte{'\n'}
