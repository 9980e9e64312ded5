package problem

import (
	"fmt"
	"slices"
)

// Warning is something a user should know about a result that was still produced.
type Warning struct {
	Code    Code   `json:"code"`
	Message string `json:"message"` // what was found, then the next step
}

// Warn builds a warning.
func Warn(code Code, format string, args ...any) Warning {
	return Warning{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Severity is the best verdict that a result can get in spite of a warning.
type Severity string

// The severities, from the mildest.
const (
	Sound   Severity = "sound"   // worth knowing, and no reason to doubt the result
	Caution Severity = "caution" // the result can be used, with care
	Unsound Severity = "unsound" // the result must not be used as it stands
)

// Worse returns the graver of two severities.
func (s Severity) Worse(other Severity) Severity {
	order := []Severity{Sound, Caution, Unsound}
	return order[max(0, slices.Index(order, s), slices.Index(order, other))]
}

// Code names a kind of warning. Scripts match it, so it never changes.
type Code string

// Entry is a row of the Catalog.
type Entry struct {
	Code     Code
	Severity Severity
	Meaning  string
	Remedy   string
}

// Severity returns the code's severity. One that this release does not know calls for caution.
func (c Code) Severity() Severity {
	if i := slices.IndexFunc(Catalog, func(e Entry) bool { return e.Code == c }); i >= 0 {
		return Catalog[i].Severity
	}
	return Caution
}
