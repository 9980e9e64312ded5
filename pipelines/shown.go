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
	plain.Ingest.Path = nil
	plain.Ingest.MissingMask = ""
	plain.Export.Dir = ""
	plain.Reshape.Labels = nil
	plain.Reshape.Join = slices.Clone(p.Reshape.Join)
	for i := range plain.Reshape.Join {
		plain.Reshape.Join[i].Path = ""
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
