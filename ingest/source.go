package ingest

import (
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/number"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/setting"
)

// Source is a set of files, found and ready to be read any number of times.
type Source struct {
	Options
	Files []File
	// Threads limits the cores that reading uses; 0 is all of them.
	Threads int
	// Exact refuses a value that a float64 would round.
	Exact bool
	// Progress, if set, is told how many of the files' bytes have been read.
	Progress func(done, total int64)

	passed *account.Input // the files that were met, and are not read
	memory *format        // reads rows that are in no file
}

// Open finds the files.
func Open(opts Options) (*Source, error) { return OpenExcept(opts, func(File) bool { return false }) }

// OpenExcept leaves out some of the files that a pattern or a folder matches, without counting them.
func OpenExcept(opts Options, unwanted func(File) bool) (*Source, error) {
	if err := setting.Check("ingest", opts); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", ".", ","}, opts.Decimal) {
		return nil, problem.BadSetting("ingest.decimal", `%q is not "." or ","`, opts.Decimal)
	}
	if _, err := textfile.Decoder(opts.Encoding); err != nil {
		return nil, err
	}
	s := &Source{Options: setting.Filled(opts), passed: account.New()}
	if err := s.find(unwanted); err != nil {
		return nil, err
	}
	return s, s.checkFormats()
}

// FromRows returns a source whose one table is in memory: a header, and then rows of the same length.
func FromRows(header []string, rows ...[]string) *Source {
	scan := func(ctx context.Context, r batch.Request, visit batch.Visitor) error {
		b, err := r.Start(r.NewHeader(header, nil))
		for i := 0; i < len(rows) && err == nil; i++ {
			if len(rows[i]) != len(header) {
				return problem.BadData("the row has %d fields, and the header has %d", len(rows[i]), len(header)).
					At(r.File.Place(int64(i + 1)))
			}
			fields := make([][]byte, len(header))
			for column, text := range rows[i] {
				fields[column] = []byte(text)
			}
			err = b.Add(fields, int64(i+1))
		}
		if err != nil {
			return err
		}
		return (&batch.Output{Request: r, Visit: visit}).Close(ctx, b)
	}
	return &Source{Files: []File{{Path: "the table", ByRow: true}}, memory: &format{scan: scan}}
}

// IsArray reports whether the files are arrays rather than tables.
func (s *Source) IsArray() bool { return s.formatOf(s.Files[0]).scan == nil }

// Cores returns the number that reading may use.
func (s *Source) Cores() int {
	if s.Threads > 0 {
		return s.Threads
	}
	return runtime.GOMAXPROCS(0)
}

func (s *Source) numbers() number.Options {
	return number.Options{Missing: s.Missing, Decimal: s.Decimal, Below: s.BelowLimit, Above: s.AboveLimit, Exact: s.Exact}
}

// Account starts the account of one reading of the files.
func (s *Source) Account() *account.Input {
	in := account.New()
	if in.Files = len(s.Files); s.passed != nil {
		in.Merge(s.passed)
	}
	return in
}

// Scan passes the rows of all the tables to visit, in order, and stops at its first error. It counts in the account what
// the readers leave out. No two calls of visit overlap, and visit may add to the account too.
func (s *Source) Scan(ctx context.Context, q Query, in *account.Input, visit func(*Batch) error) error {
	sizes, total := make([]int64, len(s.Files)), int64(0)
	for i := 0; i < len(s.Files) && s.memory == nil; i++ {
		info, err := os.Stat(s.Files[i].Path)
		if err != nil {
			return err
		}
		sizes[i], total = info.Size(), total+info.Size()
	}
	r := batch.Request{
		Query: q, Numbers: s.numbers(), Renames: s.Columns, Encoding: s.Encoding, Sheet: s.Sheet, After: s.After,
		HeaderRows: s.HeaderRows, Threads: s.Cores(), Account: in, Spans: &batch.Spans{},
	}
	before := int64(0)
	for i, f := range s.Files {
		r.File = f
		visited := false
		err := s.formatOf(f).scan(ctx, r, func(b *Batch, share float64) error {
			if visited = true; s.Progress != nil {
				s.Progress(before+int64(share*float64(sizes[i])), total)
			}
			return visit(b)
		})
		if err != nil && !visited && problem.KindOf(err) != problem.System {
			return s.explain(f, err)
		} else if err != nil {
			return err
		}
		before += sizes[i]
	}
	return nil
}
