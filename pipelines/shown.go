package pipelines

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// shown returns the settings as YAML for the report, which is passed around and so names no path.
func (p *Pipeline) shown() string {
	plain := *p
	plain.Ingest.Path, plain.Ingest.MissingMask, plain.Export.Dir = nil, "", ""
	plain.Reshape.Labels, plain.Reshape.Join = nil, slices.Clone(p.Reshape.Join)
	for i := range plain.Reshape.Join {
		plain.Reshape.Join[i].Path = ""
	}
	if p.Decompose != nil {
		plain.Decompose = &Decompose{Options: p.Decompose.Options}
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
	if encoder.SetIndent(2); encoder.Encode(&document) != nil {
		return string(text)
	}
	return out.String()
}

// tidy gives a line to each setting, and drops the paths that were blanked.
func tidy(n *yaml.Node, depth int) {
	steps := n.Kind == yaml.SequenceNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode
	if n.Kind == yaml.ScalarNode || depth < 2 || steps {
		n.Style = 0
	}
	for i := len(n.Content) - 1; i >= 0; i-- {
		child := n.Content[i]
		tidy(child, depth+1)
		if n.Kind == yaml.MappingNode && i%2 == 1 && (n.Content[i-1].Value == "path" && (child.Tag == "!!null" || child.Kind == yaml.ScalarNode && child.Value == "") || depth == 0 && len(child.Content) == 0) {
			n.Content, i = slices.Delete(n.Content, i-1, i+1), i-1
		}
	}
}
