package main

import (
	"encoding/json"
	"reflect"

	"github.com/invopop/jsonschema"

	"github.com/tpipe-dev/tpipe/internal/setting"
)

type schema = jsonschema.Schema

func anyOf(choices ...*schema) *schema {
	if len(choices) == 1 {
		return choices[0]
	}
	return &schema{AnyOf: choices}
}

func (c comments) schema(t reflect.Type, f setting.Field) *schema {
	switch t.Kind() {
	case reflect.Pointer:
		return c.schema(t.Elem(), f)
	case reflect.Struct:
		return c.object(t)
	case reflect.Slice:
		item := c.schema(t.Elem(), f)
		if f.Has(setting.Range) {
			item = anyOf(item, &schema{Type: "string", Pattern: `^\d+ *- *\d+$`})
		}
		return anyOf(&schema{Type: "array", Items: item}, item)
	case reflect.Map:
		pairs := &schema{Type: "object", AdditionalProperties: c.schema(t.Elem(), f)}
		if f.Has(setting.Keys) {
			return anyOf(pairs, c.schema(reflect.TypeFor[[]string](), f))
		}
		return pairs
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.String:
		return text(f)
	}
	number := &schema{Type: "integer", Minimum: json.Number(f.Minimum), Maximum: json.Number(f.Maximum)}
	if t.Kind() == reflect.Float64 {
		number.Type = "number"
	}
	if f.Has(setting.Automatic) {
		return anyOf(number, &schema{Const: "auto"})
	}
	return number
}

func text(f setting.Field) *schema {
	s := &schema{Type: "string"}
	for _, choice := range f.Enum {
		s.Enum = append(s.Enum, choice)
	}
	if s.Enum != nil || f.Has(setting.Path) {
		return s
	}
	return &schema{Extras: map[string]any{"type": []string{"string", "number", "boolean"}}} // a label may look like any of them
}

func (c comments) object(t reflect.Type) *schema {
	choices := []*schema{{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}}
	for _, f := range setting.Fields(t) {
		property := c.schema(f.Type, f)
		property.Description = c.of(f)
		if f.Default != "" && json.Unmarshal([]byte(f.Default), &property.Default) != nil {
			property.Default = f.Default
		}
		choices[0].Properties.Set(f.Key, property)
		if f.Required {
			choices[0].Required = append(choices[0].Required, f.Key)
		}
		if f.Has(setting.Bare) {
			choices = append(choices, c.schema(f.Type, f))
		} else if f.Has(setting.Word) {
			choices = append(choices, &schema{Const: f.Key})
		}
	}
	return anyOf(choices...)
}
