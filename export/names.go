package export

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
)

// fileStems returns a name for the files of each axis or block that is safe and distinct on every system.
func fileStems(names []string) (stems []string) {
	const longest = 50 // runes, of up to four bytes each
	for mode, name := range names {
		runes := []rune(name)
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

// blockDirs returns the folder of each block's arrays. The main block's is the result folder itself.
func blockDirs(blocks []diagnose.Block) []string {
	var names []string
	for _, b := range blocks {
		names = append(names, b.Name)
	}
	dirs := fileStems(names)
	for i, stem := range dirs {
		dirs[i] = "blocks/" + stem
	}
	dirs[0] = ""
	return dirs
}
