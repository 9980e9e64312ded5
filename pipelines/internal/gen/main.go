// Command gen writes the pipeline's JSON Schema and its reference page from the option structs, and the page of warnings
// from their catalog.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/tpipe-dev/tpipe/internal/setting"
	"github.com/tpipe-dev/tpipe/pipelines"
)

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

// comments holds the doc comment of each field, by its full name.
type comments map[string]string

func (c comments) of(f setting.Field) string {
	return strings.Join(strings.Fields(c[f.Owner.PkgPath()+"."+f.Owner.Name()+"."+f.Name]), " ")
}

func generate() error {
	var r jsonschema.Reflector
	if err := os.Chdir(".."); err != nil {
		return err
	}
	if err := r.AddGoComments("github.com/tpipe-dev/tpipe", "."); err != nil {
		return err
	}
	docs, root := comments(r.CommentMap), reflect.TypeFor[pipelines.Pipeline]()
	s := docs.schema(root, setting.Field{})
	s.Version, s.Title = jsonschema.Version, "tpipe pipeline"
	text, err := json.MarshalIndent(s, "", "  ")
	return errors.Join(err, os.WriteFile("pipelines/schema.json", append(text, '\n'), 0o666),
		os.WriteFile("docs/pipeline.md", docs.page(root), 0o666),
		os.WriteFile("docs/warnings.md", warningsPage(), 0o666))
}
