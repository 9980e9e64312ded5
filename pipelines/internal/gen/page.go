package main

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"github.com/tpipe-dev/tpipe/internal/setting"
)

const introduction = `<!-- Generated from the option structs by go generate. Do not edit. -->
# The pipeline file

A pipeline is a YAML file with the sections below. Paths are relative to it, and an unknown key is an error.
A list of one item needs no brackets. [Recipes](recipes.md) has whole examples.

For completion in an editor, run ` + "`tpipe schema > tpipe.schema.json`" + `, and begin the file with
` + "`# yaml-language-server: $schema=tpipe.schema.json`" + `.
`

func (c comments) page(root reflect.Type) []byte {
	out := bytes.NewBufferString(introduction)
	for _, section := range setting.Fields(root) {
		fmt.Fprintf(out, "\n## %s\n\n%s\n\n| Key | Default | Meaning |\n|---|---|---|\n", section.Key, c.of(section))
		c.rows(out, section.Type, "")
	}
	return out.Bytes()
}

func (c comments) rows(out *bytes.Buffer, t reflect.Type, prefix string) {
	switch t.Kind() {
	case reflect.Pointer:
		c.rows(out, t.Elem(), prefix)
	case reflect.Slice:
		c.rows(out, t.Elem(), strings.TrimSuffix(prefix, ".")+"[].")
	case reflect.Map:
		c.rows(out, t.Elem(), prefix+"NAME.")
	case reflect.Struct:
		for _, f := range setting.Fields(t) {
			if !f.Has(setting.Bare) { // its parent describes it
				fmt.Fprintf(out, "| `%s%s` | %s | %s |\n", prefix, f.Key, defaultOf(f), strings.ReplaceAll(c.of(f)+choicesOf(f), "|", `\|`))
				if f.Key != "ingest" && f.Key != "reshape" { // a block has these sections too
					c.rows(out, f.Type, prefix+f.Key+".")
				}
			}
		}
	}
}

func defaultOf(f setting.Field) string {
	if f.Required {
		return "required"
	}
	if f.Default != "" {
		return "`" + f.Default + "`"
	}
	return ""
}

func choicesOf(f setting.Field) string {
	if f.Enum == nil {
		return ""
	}
	return " Values: `" + strings.Join(f.Enum, "`, `") + "`."
}
