package setting

import (
	"bytes"
	"path/filepath"
	"regexp"

	"go.yaml.in/yaml/v3"
)

var section = regexp.MustCompile(`(?m)^( +\S.*|\w+:.*)\n((?:#.*\n)*\w+:)`)

// Text returns the document with its overrides, as a file in some folder would have it. Decode must have been called,
// since that finds the paths. Those that were relative stay so.
func (d *Document) Text(dir string) ([]byte, error) {
	for n, path := range d.paths {
		if relative, err := filepath.Rel(dir, path); err == nil && !filepath.IsAbs(n.Value) {
			path = relative
		}
		defer func(written string) { n.Value = written }(n.Value)
		n.Value, n.Tag = filepath.ToSlash(path), "!!str"
	}
	var text bytes.Buffer
	out := yaml.NewEncoder(&text)
	out.SetIndent(2)
	err := out.Encode(d.root)
	return section.ReplaceAll(text.Bytes(), []byte("$1\n\n$2")), err
}
