package export

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// fileStems returns a name for each axis's files that is safe and distinct on every system.
func fileStems(axes tensor.Axes) (stems []string) {
	const longest = 50 // runes, of up to four bytes each
	for mode, axis := range axes {
		runes := []rune(axis.Name)
		stem := strings.Trim(strings.Map(func(r rune) rune {
			if !unicode.IsPrint(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
				return '_'
			}
			return r
		}, string(runes[:min(len(runes), longest)])), ". ")
		for stem == "" || isDevice(stem) || slices.ContainsFunc(stems, func(other string) bool { return strings.EqualFold(other, stem) }) {
			stem = fmt.Sprintf("axis%d_%s", mode, stem)
		}
		stems = append(stems, stem)
	}
	return stems
}

// isDevice reports whether Windows reserves a name, whatever its extension.
func isDevice(stem string) bool {
	name, _, _ := strings.Cut(strings.ToLower(stem), ".")
	numbered := len(name) == 4 && unicode.IsDigit(rune(name[3])) && (name[:3] == "com" || name[:3] == "lpt")
	return numbered || slices.Contains([]string{"con", "prn", "aux", "nul"}, name)
}
