package setting

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
)

func (d *decoder) decodeScalar(n *yaml.Node, t target) *problem.Error {
	switch t.Kind() {
	case reflect.String:
		return d.decodeText(n, t)
	case reflect.Bool:
		i := slices.Index([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(n.Value))
		if i < 0 {
			return d.mismatch(n, t, t.wanted())
		}
		t.SetBool(i%2 == 0)
		return nil
	}
	if t.rules.Has(Automatic) && strings.EqualFold(n.Value, "auto") {
		t.Set(reflect.ValueOf(Auto).Convert(t.Type()))
		return nil
	}
	text := strings.ReplaceAll(n.Value, "_", "")
	v, ok := label.Number(text)
	ok = ok && t.rules.allows(v)
	if t.Kind() == reflect.Float64 {
		t.SetFloat(v)
		if !ok {
			return d.mismatch(n, t, t.wanted())
		}
		return nil
	}
	switch exact, err := strconv.ParseUint(text, 10, 64); {
	case ok && t.CanUint() && err == nil:
		t.SetUint(exact)
	case !ok || v != math.Trunc(v) || math.Abs(v) > 1<<53:
		return d.mismatch(n, t, t.wanted())
	default:
		t.Set(reflect.ValueOf(v).Convert(t.Type()))
	}
	return nil
}

func (d *decoder) decodeText(n *yaml.Node, t target) *problem.Error {
	text, choices := n.Value, t.rules.Enum
	if choices != nil {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return d.mismatch(n, t, t.wanted())
		}
	}
	if n.Kind != yaml.ScalarNode || text == "" && (isNull(n) || t.rules.Has(Path)) {
		return d.mismatch(n, t, t.wanted())
	}
	if t.rules.Has(Path) && text != t.rules.Tag.Get("keyword") {
		if text = d.locate(text, n.Line < 0); d.paths != nil {
			d.paths[n] = text
		}
	}
	t.SetString(text)
	return nil
}

// locate makes a path absolute, so that it means the same from any folder.
func (d *decoder) locate(path string, overridden bool) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	if overridden {
		return Absolute(d.workDir, path)
	}
	return Absolute(d.dir, path)
}

// Absolute returns where a path leads from a folder.
func Absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
