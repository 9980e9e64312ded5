package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
)

func peak(x, center, width float64) float64 {
	return math.Exp(-(x - center) * (x - center) / (2 * width * width))
}

// fluorescence is six mixtures of three dyes, with a ridge of scattered light. Each amount is a dye's brightest cell.
func fluorescence() (err error) {
	dyes := []struct{ em, ex float64 }{{350, 280}, {420, 320}, {480, 360}}
	mixtures := [][]float64{{900, 100, 50}, {100, 700, 100}, {50, 100, 500}, {600, 500, 0}, {800, 0, 300}, {400, 300, 200}}
	for sample, amounts := range mixtures {
		out := bytes.NewBufferString("em")
		for ex := 250; ex <= 400; ex += 10 {
			fmt.Fprintf(out, ",%d", ex)
		}
		for em := 300.0; em <= 550; em += 10 {
			fmt.Fprintf(out, "\n%g", em)
			for ex := 250.0; ex <= 400; ex += 10 {
				light := 5000*peak(em, ex, 4) + 4*random.NormFloat64()
				for d, dye := range dyes {
					light += amounts[d] * peak(em, dye.em, 22) * peak(ex, dye.ex, 15)
				}
				fmt.Fprintf(out, ",%d", int(math.Round(light)))
			}
		}
		err = errors.Join(err, os.WriteFile(fmt.Sprintf("fluorescence/samples/mix%d.csv", sample+1), append(out.Bytes(), '\n'), 0o666))
	}
	return err
}
