package setting

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// Document is a YAML file with the overrides of a command line.
type Document struct {
	name, dir string
	workDir   string
	root      *yaml.Node
	paths     map[*yaml.Node]string // where each path leads, once it is decoded
	overrides []string              // a node from the nth has the line -n
}

// Parse reads the text of the file with a name. Its paths are relative to dir, and those of overrides to workDir.
func Parse(text []byte, name, dir, workDir string) (*Document, error) {
	var first, second yaml.Node
	in := yaml.NewDecoder(bytes.NewReader(text))
	err := in.Decode(&first)
	if errors.Is(err, io.EOF) {
		return nil, problem.BadSetting("", "the pipeline is empty").At(name).WithHint("tpipe init DATA writes one")
	}
	if err == nil {
		err = in.Decode(&second)
	}
	if err == nil && !isNull(second.Content[0]) {
		return nil, problem.BadSetting("", "a second YAML document begins here").
			At(fmt.Sprintf("%s:%d", name, second.Line)).
			WithHint("remove the ---")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxError(err, name, text)
	}
	return &Document{name: name, dir: dir, workDir: workDir, root: first.Content[0], paths: map[*yaml.Node]string{}}, nil
}

var (
	syntaxMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?((?s:.*))`)
	tabIndent     = regexp.MustCompile(`(?m)^ *\t`)
)

func syntaxError(err error, where string, text []byte) error {
	message := err.Error()
	hint := "check the indentation and the brackets near there, and quote text that holds { } [ ] * , or a colon"
	if parts := syntaxMessage.FindStringSubmatch(message); parts != nil {
		message = parts[2]
		if parts[1] != "" {
			where += ":" + parts[1]
		}
	}
	switch {
	case strings.Contains(message, "UTF-") || strings.Contains(message, "control characters"):
		hint = "save the pipeline as UTF-8 text; the argument is the pipeline file, not the data"
	case tabIndent.Match(text):
		hint = "indent with spaces, not tabs"
	case bytes.Contains(text, []byte("```")):
		hint = "remove the ``` lines around it"
	}
	return problem.BadSetting("", "this is not valid YAML: %s", message).At(where).WithHint("%s", hint)
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// Set applies an override of the form a.b=value. With no value, or null, it removes the setting.
func (d *Document) Set(override string) error {
	name, text, found := strings.Cut(override, "=")
	if !found || name == "" {
		return problem.BadSetting("", "--set %s has no = in it", override).WithHint("write it as in --set decompose.rank=3")
	}
	d.overrides = append(d.overrides, name)
	var parsed yaml.Node
	value := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text} // such as *.csv or {date}/x, which are not YAML
	if in := yaml.NewDecoder(strings.NewReader(text)); in.Decode(&parsed) == nil && errors.Is(in.Decode(new(yaml.Node)), io.EOF) {
		value = parsed.Content[0]
	}
	stamp(value, -len(d.overrides))
	if text == "" || isNull(value) {
		value = nil
	}
	root, err := d.set(d.root, strings.Split(name, "."), value)
	d.root = root
	return err
}

func stamp(n *yaml.Node, line int) {
	n.Line = line
	for _, child := range n.Content {
		stamp(child, line)
	}
}

// set returns a copy of n, which an alias may share, with the value under some keys.
func (d *Document) set(n *yaml.Node, keys []string, value *yaml.Node) (_ *yaml.Node, err error) {
	if len(keys) == 0 {
		return value, nil
	}
	line := -len(d.overrides)
	if n = resolve(n); n == nil || n.Kind == yaml.ScalarNode {
		n = &yaml.Node{Kind: yaml.MappingNode, Line: line}
	}
	edited, at, width := *n, len(n.Content), 2
	if n.Kind == yaml.SequenceNode {
		if at, err = strconv.Atoi(keys[0]); err != nil || at < 0 || at >= len(n.Content) {
			return n, problem.BadSetting("", "%q is not a position in a list of %d", keys[0], len(n.Content)).
				At("--set " + d.overrides[-line-1]).
				WithHint("count from 0, or set the whole list")
		}
		width = 1
	}
	for i := 0; width == 2 && i < len(n.Content); i += 2 {
		if n.Content[i].Value == keys[0] {
			at = i
		}
	}
	var old *yaml.Node
	entry := []*yaml.Node{{Kind: yaml.ScalarNode, Value: keys[0], Line: line}}[:width-1]
	rest := n.Content[min(at+width, len(n.Content)):]
	if at < len(n.Content) {
		old = n.Content[at+width-1]
		if len(keys) > 1 {
			copy(entry, n.Content[at:])
		}
	} else if value == nil {
		return n, nil
	}
	child, err := d.set(old, keys[1:], value)
	entry = append(entry, child)
	if child == nil {
		entry = nil
	}
	edited.Content = append(append(n.Content[:at:at], entry...), rest...)
	return &edited, err
}

func resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (d *Document) place(n *yaml.Node) string {
	if n.Line < 0 {
		return "--set"
	}
	return fmt.Sprintf("%s:%d", d.name, n.Line)
}

// Places says where each setting was written, by its dotted name. The empty name has the file.
type Places map[string]string

// Locate gives an error about a setting the place of that setting, or of the nearest one around it.
func (p Places) Locate(err error) error {
	if e, ok := errors.AsType[*problem.Error](err); ok && e.Where == "" && e.Setting != "" {
		name := e.Setting
		for name != "" && p[name] == "" {
			name = name[:max(0, strings.LastIndex(name, "."))]
		}
		e.Where = p[name]
	}
	return err
}
