package main

import (
	"bytes"
	"fmt"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

const warningsIntroduction = `<!-- Generated from the catalog of warnings by go generate. Do not edit. -->
# Warnings

A warning has a message and a code. The code never changes, so a script can look for it in ` + "`diagnostics.json`" + `.

Each code also limits the [verdict](trust.md#the-verdict). A result can still be *sound* with a warning that is only worth
knowing. With a graver one it calls for *caution*, or is *unsound*.

| Code | Verdict at best | What it means | What to do |
|---|---|---|---|
`

func warningsPage() []byte {
	out := bytes.NewBufferString(warningsIntroduction)
	for _, e := range problem.Catalog {
		fmt.Fprintf(out, "| `%s` | %s | %s | %s |\n", e.Code, e.Severity, e.Meaning, e.Remedy)
	}
	return out.Bytes()
}
