// Package workbook reads Excel's .xlsx files. A sheet is read as its CSV export would be, but with every digit of its numbers.
package workbook

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"hash/crc32"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/internal/pattern"
)

// book is an open workbook.
type book struct {
	*excelize.File
	name       batch.File
	tagged     bool // some cell is a date, a time or a truth value, which only its shown form tells
	from1904   bool
	uncached   bool // some formula has an empty result, or none
	resultless bool // some formula has none at all, so that an empty one cannot be taken for empty text
}

// Scan passes the rows of the chosen sheets to visit, in order.
func Scan(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	var (
		b      *book
		sheets []batch.File
	)
	err := r.File.Guard(func() (err error) {
		if b, err = open(r.File); err == nil {
			sheets, err = b.choose(r)
		}
		return err
	})
	for i := 0; i < len(sheets) && err == nil; i++ {
		r.File = sheets[i]
		err = b.scanSheet(ctx, r, func(rows *batch.Batch, _ float64) error { return visit(rows, float64(i)/float64(len(sheets))) })
	}
	return err
}

func open(f batch.File) (*book, error) {
	file, size, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	b := &book{name: f}
	archive, err := inspect(file, size)
	if err != nil {
		return nil, err
	}
	// With equal limits, excelize keeps no temporary file, so the book needs no closing.
	options := excelize.Options{UnzipSizeLimit: limit.WorkbookBytes, UnzipXMLSizeLimit: limit.WorkbookBytes}
	if b.File, err = excelize.OpenReader(file, options); err != nil {
		return nil, err
	}
	if err := b.verify(archive); err != nil {
		return nil, err
	}
	for _, part := range b.Pkg.Range {
		if text, ok := part.([]byte); ok && bytes.Contains(text, []byte("sheetData")) {
			b.tagged = b.tagged || bytes.Contains(text, []byte(` t="b"`))
			if holds := func(form string) bool { return bytes.Contains(text, []byte(form)) }; holds("f>") {
				b.resultless, b.uncached = b.resultless || holds(noResult[0]), b.uncached || slices.ContainsFunc(noResult, holds)
			}
			if bytes.Contains(text, []byte("sheetData>")) && !sheetEnd.Match(text[max(0, len(text)-64):]) {
				return nil, io.ErrUnexpectedEOF
			}
		}
	}
	return b, b.markDates()
}

var (
	noResult = []string{"</f></c>", "</f><v/>", "</f><v />", "</f><v></v>"}
	sheetEnd = regexp.MustCompile(`sheet>\s*$`)
)

// inspect refuses a workbook that is too large, or of a kind that cannot be read.
func inspect(file io.ReaderAt, size int64) (*zip.Reader, error) {
	var magic [4]byte
	if _, err := file.ReadAt(magic[:], 0); err == nil && string(magic[:]) == "\xd0\xcf\x11\xe0" {
		return nil, problem.BadData("this is an old .xls workbook, or one with a password").WithHint("save it as .xlsx, without a password")
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, err
	}
	unpacked := 0.0
	for _, part := range archive.File {
		unpacked += float64(part.UncompressedSize64)
	}
	if unpacked > limit.WorkbookBytes {
		return nil, problem.BadData("it unpacks to %s, which is past the limit of %s for a workbook", limit.Size(unpacked),
			limit.Size(limit.WorkbookBytes)).WithHint("save the sheet as CSV")
	}
	if err := limit.Bytes("the unpacked workbook", 3*unpacked); err != nil {
		return nil, err.WithHint("save the sheet as CSV")
	}
	return archive, nil
}

// verify tests the checksums, since excelize reads a damaged part as far as it can.
func (b *book) verify(archive *zip.Reader) error {
	for _, part := range archive.File {
		held, _ := b.Pkg.Load(part.Name)
		if text, ok := held.([]byte); ok && crc32.ChecksumIEEE(text) == part.CRC32 {
			continue
		}
		contents, err := part.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, contents)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// choose returns the sheets that ingest.sheet names, and counts the others. A sheet with no number in it holds no values.
func (b *book) choose(r batch.Request) (chosen []batch.File, err error) {
	names, file := b.GetSheetList(), r.File
	file.ByRow = true
	glob, err := pattern.Glob(cmp.Or(r.Sheet, "*"))
	exact := slices.IndexFunc(names, func(name string) bool { return label.Fold(name) == label.Fold(r.Sheet) })
	var textual []batch.File
	for i, name := range names {
		sheet := file
		sheet.Sheet = name
		matches := i == exact
		if exact < 0 && err == nil {
			var fields []string
			fields, matches = glob.Match(name)
			for i, value := range fields {
				sheet.Fields = append(slices.Clip(sheet.Fields), batch.Field{Name: glob.Names[i], Value: value})
			}
		}
		switch empty, numbers := b.survey(r, name); {
		case empty && i != exact:
		case !matches:
			r.Account.LeaveNamed(account.OtherSheet, name, sheet.Brief().String())
		case numbers || i == exact:
			chosen = append(chosen, sheet)
		default:
			textual = append(textual, sheet)
		}
	}
	if len(chosen) == 0 || r.Query.Text && len(r.Query.Labels) > 0 && r.Sheet == "" { // a lookup table may be all text
		chosen, textual = append(chosen, textual...), nil
	}
	for _, sheet := range textual {
		r.Account.LeaveNamed(account.TextSheet, sheet.Sheet, sheet.Brief().String())
	}
	return chosen, checkChoice(r, chosen, names)
}

func checkChoice(r batch.Request, chosen []batch.File, names []string) error {
	switch {
	case len(chosen) == 0 && r.Sheet == "":
		return problem.BadData("the workbook is empty, so there are no values")
	case len(chosen) == 0:
		return problem.BadSetting("ingest.sheet", "there is no sheet %s", problem.Quote(r.Sheet)).
			WithHint("the sheets are %s", problem.List(names))
	case len(chosen) > 1 && !strings.ContainsAny(r.Sheet, "{*"):
		return problem.BadSetting("ingest.sheet", "the workbook has several sheets: %s", problem.List(names)).
			WithHint(`name the one to read, or write "{name}" to read them all, with their names in a column called name`)
	}
	return nil
}
