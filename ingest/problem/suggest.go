package problem

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the choice that is spelled most like a word, or "" if there are no choices.
func Nearest(word string, choices []string) (nearest string) {
	const enough = 10_000
	least := -1
	for _, choice := range choices[:min(len(choices), enough)] {
		if d := levenshtein.ComputeDistance(strings.ToLower(Clip(word)), strings.ToLower(Clip(choice))); least < 0 || d < least {
			least, nearest = d, choice
		}
	}
	return nearest
}

// Quote shows a user's text in a message, cut to a readable length.
func Quote(text string) string { return strconv.Quote(Clip(text)) }

// Clip cuts a user's text to a readable length.
func Clip(text string) string {
	const most = 80
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// List shows the first few of some names in a message.
func List(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}

// Path shortens a path that lies under the current folder, for a message.
func Path(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
