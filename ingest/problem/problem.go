// Package problem holds the errors and warnings that every stage reports to users.
// It sits under the first stage so that all the later ones may import it.
package problem

import (
	"errors"
	"fmt"
)

// Kind says whose fault an error is, and so decides the exit code.
type Kind int

// The kinds of error.
const (
	System   Kind = iota // the disk, permissions, or any error that is not an *Error
	Pipeline             // a command or a setting
	Data                 // the measurements
	Busy                 // another run holds the result folder
)

// Error says where something went wrong, what it was, and what to do about it.
type Error struct {
	Kind    Kind
	Where   string // such as "profiles.csv:1042"
	Setting string // such as "reshape.axes"; lets the pipeline fill in Where
	Message string
	Hint    string
}

// BadData reports a fault in the measurements.
func BadData(format string, args ...any) *Error {
	return &Error{Kind: Data, Message: fmt.Sprintf(format, args...)}
}

// BadSetting reports a fault in the setting with the given dotted name.
func BadSetting(setting, format string, args ...any) *Error {
	return &Error{Kind: Pipeline, Setting: setting, Message: fmt.Sprintf(format, args...)}
}

// At sets the error's place.
func (e *Error) At(where string) *Error {
	e.Where = where
	return e
}

// WithHint sets the way out.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string {
	text := e.Message
	for _, place := range []string{e.Setting, e.Where} {
		if place != "" {
			text = place + ": " + text
		}
	}
	if e.Hint != "" {
		text += "\n  hint: " + e.Hint
	}
	return text
}

// KindOf returns the kind of the first *Error in err's chain, or System.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return System
}
