package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tpipe-dev/tpipe/export"
	"github.com/tpipe-dev/tpipe/ingest"
	"github.com/tpipe-dev/tpipe/reshape"
)

func (b *bench) readTables() {
	header("3 million shuffled rows into a tensor", "tpipe, ms", "polars, ms", "Ratio")
	stem := filepath.Join(b.scratch, "long")
	b.peer("polars_write", stem, "300,100,100")
	for _, format := range []string{"csv", "parquet"} {
		path := stem + "." + format
		versus(format, best(timed(func() {
			load(ingest.Options{Path: []string{path}}, reshape.Options{Axes: []string{"a", "b", "c"}, Value: "value"})
		})), b.peer("polars_load", path))
	}
}

func (b *bench) readWorkbooks() {
	header("A workbook of a million cells into a tensor", "tpipe, ms", "pandas, ms", "Ratio")
	axes, wide := []string{"a", "b", "c"}, &reshape.Wide{Into: "c"}
	for i, options := range []reshape.Options{{Axes: axes, Value: "value"}, {Axes: axes, Wide: wide}} {
		layout := []string{"long", "wide"}[i]
		path := filepath.Join(b.scratch, layout+".xlsx")
		b.peer("pandas_write", path, layout)
		versus(layout, best(timed(func() { load(ingest.Options{Path: []string{path}}, options) })), b.peer("pandas_load", path))
	}
}

func (b *bench) readLinearly() {
	header("Rows of CSV, through tpipe check", "File, MB", "Tensor, MB", "Peak memory, MB", "Seconds")
	for _, length := range []int{200, 2000} {
		stem := filepath.Join(b.scratch, "long")
		b.peer("polars_write", stem, fmt.Sprint(length, ",100,100"))
		peak, seconds := 0.0, math.Inf(1)
		for range 3 {
			bytes, took := peakMemory(exec.Command(b.build("tpipe"), "check", anyPipeline, "--set", "ingest.path="+stem+".csv",
				"--set", "reshape={axes: [a, b, c], value: value}"))
			peak, seconds = max(peak, bytes), min(seconds, took)
		}
		row(fmt.Sprint(length/100, " million"), figure(float64(must(os.Stat(stem+".csv")).Size())/1e6), figure(0.08*float64(length)),
			figure(peak/1e6), figure(seconds))
	}
}

// anyPipeline is one to override.
const anyPipeline = "pipelines/examples/spiked/pipeline.yaml"

func (b *bench) build(name string) string {
	binary := filepath.Join(b.scratch, name+".exe")
	if _, err := os.Stat(binary); err != nil {
		check(exec.Command("go", "build", "-o", binary, "./cmd/"+name).Run())
	}
	return binary
}

// tpipe runs a pipeline through the command line.
func (b *bench) tpipe(pipeline string, overrides ...string) *exec.Cmd {
	command := exec.Command(b.build("tpipe"), "run", pipeline, "--force", "--set", "export.dir="+b.results())
	for _, override := range overrides {
		command.Args = append(command.Args, "--set", override)
	}
	return command
}

func (b *bench) results() string { return filepath.Join(b.scratch, "results") }

func (b *bench) process() {
	if !b.hasShared() {
		return
	}
	header("Whole process", "tpipe with its report, ms", "A TensorLy script that only fits, ms", "Ratio")
	dir := filepath.Join(b.shared, "data", "zohar")
	versus("438×6×11, rank 2", best(timed(func() { check(b.tpipe(filepath.Join(dir, "array.yaml")).Run()) })),
		best(timed(func() { b.peer("tensorly_script", filepath.Join(dir, "COVID19_data.npy"), 2) })))
}

func (b *bench) study() {
	if !b.hasShared() {
		return
	}
	const name, rank, starts, timedStarts = "coh/signaling.yaml", 12, 200, 4
	header("200 starts", "tpipe, ms", "TensorLy, from 4 starts, ms", "Ratio")
	_, path := b.real(name)
	command := b.tpipe(filepath.Join(b.shared, "data", name), fmt.Sprint("decompose.rank=", rank), fmt.Sprint("decompose.starts=", starts))
	versus("36×8×23×6 with gaps, rank 12", timed(func() { check(command.Run()) })(),
		starts*b.peer("tensorly_start", path, rank, timedStarts))
}

func (b *bench) scale() {
	header("Whole run, with the defaults", "Tensor, MB", "Read, s", "Fit, s", "Checks, s", "Total, s")
	for _, j := range []job{at(8, 100, 100, 100), at(8, 200, 200, 200), at(8, 400, 400, 400), at(8, 800, 800, 800)} {
		command := b.tpipe(anyPipeline, "ingest.path="+b.save(j.shape, j.correlated(0, 0.3)), fmt.Sprintf("decompose={rank: %d}", j.rank))
		check(exec.Command(command.Path, command.Args[1:]...).Run()) // a virtual machine is slow to hand out memory the first time
		_, total := peakMemory(command)
		s := must(export.ReadRun(b.results())).Seconds
		row(j.String(), figure(8e-6*float64(j.shape.Cells())), figure(s.Ingest+s.Reshape), figure(s.Start+s.Iterate), figure(s.Checks),
			figure(total))
	}
}
