package benchmark

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// node is a place in a JSON document.
type node struct {
	value  any
	key    string // under which its parent holds it
	parent *node
}

// all follows a path of keys with slashes between. A * stands for every entry of a list or an object, and .. for the parent.
// Paths with a bar between them are tried in turn.
func (n *node) all(paths string) (found []*node) {
	for path := range strings.SplitSeq(paths, "|") {
		found = []*node{n}
		for step := range strings.SplitSeq(path, "/") {
			var next []*node
			for _, at := range found {
				next = append(next, at.step(step)...)
			}
			found = next
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func (n *node) step(step string) (next []*node) {
	object, _ := n.value.(map[string]any)
	list, _ := n.value.([]any)
	switch {
	case step == ".":
		return []*node{n}
	case step == ".." && n.parent != nil:
		return []*node{n.parent}
	case step != "*" && object[step] != nil:
		return []*node{{object[step], step, n}}
	case step != "*":
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		next = append(next, &node{object[key], key, n})
	}
	for _, value := range list {
		next = append(next, &node{value, n.key, n})
	}
	return next
}

// text returns the first text, number or truth value at a path.
func (n *node) text(path string) string {
	for _, at := range n.all(path) {
		switch v := at.value.(type) {
		case string:
			return v
		case json.Number:
			return string(v)
		case bool:
			return strconv.FormatBool(v)
		}
	}
	return ""
}

// number returns the node's value, or NaN if it is none.
func (n *node) number() float64 {
	v, err := strconv.ParseFloat(n.text("."), 64)
	if err != nil || math.IsInf(v, 0) {
		return math.NaN()
	}
	return v
}
