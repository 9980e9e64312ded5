// Command simulate writes the data of the examples that are not measured.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/tpipe-dev/tpipe/internal/npy"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

var random = rand.New(rand.NewPCG(3, 4))

func main() {
	if err := errors.Join(assay(), spectra(), spiked(), nightly(), coupled(), fluorescence()); err != nil {
		log.Fatal(err)
	}
}

func normals(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

func saveArray(path string, shape tensor.Shape, cell func(i []int) float64) error {
	cells, index := make([]float64, shape.Cells()), make([]int, len(shape))
	for i := range cells {
		cells[i] = math.Round(cell(index)*1e4) / 1e4 // so that every machine writes the same file
		shape.Next(index)
	}
	var out bytes.Buffer
	return errors.Join(npy.WriteFloats(&out, shape, npy.From(cells)), os.WriteFile(path, out.Bytes(), 0o666))
}

// assay is an antibody panel: a broad response in all who were exposed, and a receptor response in the severe.
func assay() error {
	receptors := []string{"IgG1", "IgG3", "IgA", "IgM", "FcR2A", "FcR3A"}
	antigens := []string{"S", "RBD", "N", "S2", "Flu"}
	byReceptor := [][]float64{{1, 0.8, 0.6, 0.7, 0.5, 0.4}, {0, 0.3, -0.1, -0.3, 0.9, 1}}
	byAntigen := [][]float64{{1, 0.9, 0.6, 0.7, 0.05}, {0.4, 0.1, 1, 0.6, 0}}
	out := bytes.NewBufferString("sample,group")
	for _, r := range receptors {
		for _, a := range antigens {
			fmt.Fprintf(out, ",%s_%s", r, a)
		}
	}
	for sample := range 36 {
		group := sample % 3
		scores := []float64{
			[]float64{0.1, 1.3, 1.5}[group] + 0.3*random.NormFloat64(),
			[]float64{0, 0, 0.8}[group] + 0.2*random.NormFloat64(),
		}
		fmt.Fprintf(out, "\ns%d,%s", sample+1, []string{"control", "mild", "severe"}[group])
		for r := range receptors {
			for a := range antigens {
				level := 2.5 + scores[0]*byReceptor[0][r]*byAntigen[0][a] + scores[1]*byReceptor[1][r]*byAntigen[1][a] +
					0.08*random.NormFloat64()
				out.WriteByte(',')
				if random.Float64() > 0.02 {
					fmt.Fprintf(out, "%.0f", math.Pow(10, level))
				}
			}
		}
	}
	return os.WriteFile("assay/plate.csv", append(out.Bytes(), '\n'), 0o666)
}

// spectra is the fluorescence of mixtures of three dyes.
func spectra() error {
	shape, amounts := tensor.Shape{8, 31, 16}, normals(8*3)
	var emission bytes.Buffer
	for i := range shape[1] {
		fmt.Fprintln(&emission, 300+5*i)
	}
	return errors.Join(
		os.WriteFile("numpy/emission.txt", emission.Bytes(), 0o666),
		saveArray("numpy/spectra.npy", shape, func(i []int) (sum float64) {
			for dye := range 3 {
				d := float64(dye)
				sum += math.Abs(amounts[3*i[0]+dye]) * peak(float64(i[1]), 7+7*d, 3+d) * peak(float64(i[2]), 4+3.5*d, 2.2)
			}
			return sum + 0.01*random.NormFloat64()
		}),
	)
}

// spiked is one component, too faint to see in any cell, in noise of deviation 1.
func spiked() error {
	const n = 24
	a, b, c := normals(n), normals(n), normals(n)
	return saveArray("spiked/spiked.npy", tensor.Shape{n, n, n},
		func(i []int) float64 { return 0.4*a[i[0]]*b[i[1]]*c[i[2]] + random.NormFloat64() })
}

// nightly is benchmark timings that move with the load on the processors and on the disks. In the last night, one slows.
func nightly() error {
	benchmarks := []string{"parse", "sort", "hash", "join", "scan", "write", "compact", "startup"}
	hosts := []string{"small", "medium", "large", "arm"}
	onDisk := []float64{0, 0.1, 0, 0.3, 0.9, 1, 0.8, 0.5}
	history := bytes.NewBufferString("night,benchmark,host,ms\n")
	tonight := bytes.NewBufferString("night,benchmark,host,ms\n")
	for night := range 31 {
		out, load := history, normals(2)
		if night == 30 {
			out = tonight
		}
		for b, benchmark := range benchmarks {
			for h, host := range hosts {
				slowdown := 0.08*load[0]*(1-onDisk[b])*(1.3-0.3*float64(h)) + 0.06*load[1]*onDisk[b]*(0.5+0.2*float64(h)) +
					0.01*random.NormFloat64()
				if night == 30 && benchmark == "join" {
					slowdown += 0.15
				}
				date := time.Date(2025, 3, 1+night, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
				fmt.Fprintf(out, "%s,%s,%s,%.4g\n", date, benchmark, host, float64(20+15*b)*(2-0.3*float64(h))*math.Exp(slowdown))
			}
		}
	}
	return errors.Join(os.WriteFile("nightly/history.csv", history.Bytes(), 0o666),
		os.WriteFile("nightly/tonight.csv", tonight.Bytes(), 0o666))
}
