package batch

import (
	"unicode/utf8"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Labels gathers a column of text, keeping each distinct label once.
type Labels struct {
	Codes   []int32 // of each row's label
	offsets []int32 // of the labels in text
	text    []byte
	err     *problem.Error
	_       [128]byte // keeps the columns that other cores fill out of this cache line
}

// NewLabels returns an empty column.
func NewLabels() *Labels { return &Labels{offsets: []int32{0}} }

// Define adds a label to the dictionary, and returns its code.
func (c *Labels) Define(text string) int32 {
	if len(c.offsets) > limit.Labels || len(c.text) > 1<<30 {
		c.err = problem.BadData("it has more than the limit of %d distinct labels, or of 1 GB of them", limit.Labels).
			WithHint("is it an id or a timestamp?")
	} else if c.err == nil {
		c.err = checkLabel(text)
	}
	if c.err == nil {
		c.text = append(c.text, text...)
	}
	c.offsets = append(c.offsets, int32(len(c.text)))
	return int32(len(c.offsets) - 2)
}

func (c *Labels) label(code int32) string { return string(c.text[c.offsets[code]:c.offsets[code+1]]) }

func checkLabel(text string) *problem.Error {
	if len(text) > limit.LabelBytes {
		return problem.BadData("a label of %d bytes is past the limit of %d", len(text), limit.LabelBytes).
			WithHint("look for a quote that is not closed")
	}
	if !utf8.ValidString(text) {
		return notUTF8(problem.Quote(text))
	}
	return nil
}
