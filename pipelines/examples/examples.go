// Package examples holds runnable pipelines, one to a folder. Only the compressor profile is measured;
// the other data is simulated.
package examples

import "embed"

//go:generate go run ./internal/simulate

// Compressors has the first example: compressors/pipeline.yaml and its data.
//
//go:embed compressors
var Compressors embed.FS
