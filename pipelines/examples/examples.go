// Package examples holds runnable pipelines, one to a folder. The compressor profile and the nightly example's
// bench folder were measured; the other data is simulated.
package examples

import "embed"

//go:generate go run ./internal/simulate

// Compressors has the first example: compressors/pipeline.yaml and its data.
//
//go:embed compressors
var Compressors embed.FS
