package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tpipe-dev/tpipe/internal/watchtrial"
	"github.com/tpipe-dev/tpipe/pipelines"
)

// trialSeed starts the histories of these trials. The tests draw theirs from 0.
const trialSeed = 1_000_000

type (
	simulation = watchtrial.Simulation
	plant      = watchtrial.Plant
)

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func (b *bench) watchAlarms() {
	header("Unchanged: nights × benchmarks × hosts", "Histories", "With a regression", "With any change")
	for _, c := range []struct {
		simulation
		histories int
		note      string
	}{
		{simulation{Nights: 50, Benchmarks: 8, Hosts: 4}, 1000, ""},
		{simulation{Nights: 50, Benchmarks: 40, Hosts: 4}, 1000, ""},
		{simulation{Nights: 50, Benchmarks: 400, Hosts: 4}, 300, ""},
		{simulation{Nights: 30, Benchmarks: 8, Hosts: 3}, 1000, ""},
		{simulation{Nights: 50, Benchmarks: 25, Hosts: 1}, 1000, ""},
		{simulation{Nights: 50, Benchmarks: 25, Hosts: 1, Tails: 3}, 500, ", 3 degrees of freedom"},
		{simulation{Nights: 50, Benchmarks: 25, Hosts: 1, Memory: 0.5}, 500, ", noise correlated by 0.5 with the night before"},
	} {
		r := plant{}.Simulated(c.simulation, trialSeed, c.histories)
		row(fmt.Sprint(c.Nights, " × ", c.Benchmarks, " × ", c.Hosts, c.note), fmt.Sprint(c.histories), percent(r.Alarms), percent(r.Any))
	}
}

func describePlant(p plant) string {
	text := fmt.Sprintf("+%v%%, run %d", 100*p.Size, p.Runs)
	if p.Drift {
		text = fmt.Sprintf("+%v%% a run for %d runs", 100*p.Size, p.Runs)
	}
	if p.OneHost {
		text += ", one host"
	}
	return text
}

func (b *bench) watchRates() {
	header("One benchmark slowed, in 500 histories of 50 × 40 × 4", "Named", "Alone, and with the right kind and hosts")
	for _, p := range []plant{
		{Size: 0.1, Runs: 1}, {Size: 0.3, Runs: 1}, {Size: 0.05, Runs: 3}, {Size: 0.3, Runs: 1, OneHost: true},
		{Size: 0.1, Runs: 3, OneHost: true}, {Size: 0.005, Runs: 20, Drift: true},
	} {
		r := p.Simulated(simulation{Nights: 50, Benchmarks: 40, Hosts: 4}, trialSeed, 500)
		row(describePlant(p), percent(r.Found), percent(r.Exact))
	}
}

func (b *bench) watchReal() {
	const times = 12
	plants := []plant{{Size: 0.1, Runs: 3}, {Size: 0.1, Runs: 10}, {Size: 0.3, Runs: 1}, {Size: 0.3, Runs: 3}}
	names := []string{"Real history", "Changes in the last 10 untouched runs"}
	for _, p := range plants {
		names = append(names, describePlant(p))
	}
	header(names...)
	for _, file := range must(filepath.Glob(filepath.Join(b.shared, "studies", "histories", "*.yaml"))) {
		x := must(must(pipelines.Load(file)).Check(context.Background(), pipelines.RunOptions{})).Data
		cells := []string{filepath.Base(file), figure(plant{}.Real(x, 1).Changes)}
		for _, p := range plants {
			cells = append(cells, percent(p.Real(x, times).Found))
		}
		row(cells...)
	}
}

func (b *bench) watchSpeed() {
	header("tpipe run, from CSV to the report", "Seconds", "Peak memory, MB")
	for _, benchmarks := range []int{40, 2000, 20000} {
		h := simulation{Nights: 60, Benchmarks: benchmarks, Hosts: 4, Sensitive: true}.Draw(trialSeed)
		h.Scale(1, watchtrial.All, watchtrial.During(57, 60, 1.2))
		rows := bytes.NewBufferString("night,benchmark,host,ms\n")
		for at, v := range h.Cells {
			fmt.Fprintf(rows, "%d,b%d,h%d,%.5g\n", at/h.Hosts/benchmarks, at/h.Hosts%benchmarks, at%h.Hosts, v)
		}
		path := filepath.Join(b.scratch, "history.csv")
		check(os.WriteFile(path, rows.Bytes(), 0o666))
		var peak float64
		seconds := best(func() (took float64) {
			peak, took = peakMemory(b.tpipe(anyPipeline, "ingest={path: "+path+"}", "reshape={axes: [night, benchmark, host], value: ms}",
				"decompose=", "watch.axis=night"))
			return took
		})
		row(fmt.Sprintf("60 × %d × 4", benchmarks), figure(seconds), figure(peak/1e6))
	}
}
