package pipelines

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/ingest"
)

// shown returns the settings as YAML for the report, which is passed around and so names no path.
func (p *Pipeline) shown() string {
	plain := *p
	main := Block{Ingest: p.Ingest, Reshape: p.Reshape}.withoutPaths()
	plain.Ingest, plain.Reshape, plain.Export.Dir, plain.Couple = main.Ingest, main.Reshape, "", maps.Clone(p.Couple)
	for name, b := range plain.Couple {
		plain.Couple[name] = b.withoutPaths()
	}
	if p.Decompose != nil {
		plain.Decompose = new(*p.Decompose)
		plain.Decompose.Follow, plain.Decompose.Model = "", ""
	}
	var (
		document yaml.Node
		out      strings.Builder
	)
	text, err := json.Marshal(plain)
	if err != nil || yaml.Unmarshal(text, &document) != nil {
		return string(text)
	}
	tidy(document.Content[0], 0)
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if encoder.Encode(&document) != nil {
		return string(text)
	}
	return out.String()
}

func (b Block) withoutPaths() Block {
	b.Ingest.Path, b.Ingest.MissingMask, b.Reshape.Labels, b.Reshape.Join = nil, "", nil, slices.Clone(b.Reshape.Join)
	for i, join := range b.Reshape.Join {
		b.Reshape.Join[i].Path, b.Reshape.Join[i].By = "", map[string]string{}
		for own, other := range join.By {
			b.Reshape.Join[i].By[own] = cmp.Or(other, own)
		}
	}
	return b
}

// tidy gives a line to each setting, and drops the paths that were blanked.
func tidy(n *yaml.Node, depth int) {
	steps := n.Kind == yaml.SequenceNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode
	if n.Kind == yaml.ScalarNode || depth < 2 || steps {
		n.Style = 0
	}
	for _, child := range n.Content {
		tidy(child, depth+1)
	}
	for i := len(n.Content) - 2; n.Kind == yaml.MappingNode && i >= 0; i -= 2 {
		key, value := n.Content[i].Value, n.Content[i+1]
		blanked := key == "path" && len(value.Content) == 0 && (value.Tag == "!!null" || value.Value == "")
		if emptySection := depth == 0 && len(value.Content) == 0; blanked || emptySection {
			n.Content = slices.Delete(n.Content, i, i+2)
		}
	}
}

// source names a block's values and files for the report.
func (b Block) source(files *ingest.Source, unit string) diagnose.Source {
	const most = 3
	s := diagnose.Source{Value: b.Reshape.Value, Unit: unit}
	for _, f := range files.Files {
		if name := filepath.Base(f.Path); len(s.Files) < most && !slices.Contains(s.Files, name) {
			s.Files = append(s.Files, name)
		}
	}
	s.MoreFiles = len(files.Files) - len(s.Files)
	return s
}
