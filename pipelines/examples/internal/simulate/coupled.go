package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
)

// coupled is two assays of one cohort, driven by the same two responses. The antibody panel lacks the last three
// subjects, and the sugars were measured in two subjects of every three.
func coupled() error {
	const subjects = 45
	receptors, antigens := []string{"IgG1", "IgG3", "IgA", "FcR2A", "FcR3A"}, []string{"gp120", "gp41", "gp140", "p24"}
	byReceptor := [][]float64{{1, 0.8, 0.5, 0.4, 0.3}, {0, 0.3, -0.3, 0.9, 1}}
	byAntigen := [][]float64{{1, 0.7, 0.9, 0.1}, {0.2, 0.1, 0.4, 1}}
	bySugar := [][]float64{{3, 1, -1, -2, 0.5, 0}, {0, 0.5, 1, 0, -3, 2}}
	antibodies, sugars := bytes.NewBufferString("subject,group"), bytes.NewBufferString("subject,G0,G1,G2,sialic,fucose,bisected")
	for _, r := range receptors {
		for _, a := range antigens {
			fmt.Fprintf(antibodies, ",%s_%s", r, a)
		}
	}
	for subject := range subjects {
		group := subject % 2
		scores := []float64{random.NormFloat64(), 1.2*float64(group) + 0.5*random.NormFloat64()}
		if subject < subjects-3 {
			fmt.Fprintf(antibodies, "\np%d,%s", subject+1, []string{"progressor", "controller"}[group])
			for r := range receptors {
				for a := range antigens {
					level := 4 + scores[0]*byReceptor[0][r]*byAntigen[0][a] + scores[1]*byReceptor[1][r]*byAntigen[1][a]
					fmt.Fprintf(antibodies, ",%.2f", level+0.15*random.NormFloat64())
				}
			}
		}
		if subject%3 > 0 || subject >= subjects-3 {
			fmt.Fprintf(sugars, "\np%d", subject+1)
			for s := range bySugar[0] {
				fmt.Fprintf(sugars, ",%.1f", 20+scores[0]*bySugar[0][s]+scores[1]*bySugar[1][s]+0.7*random.NormFloat64())
			}
		}
	}
	return errors.Join(os.WriteFile("coupled/antibodies.csv", append(antibodies.Bytes(), '\n'), 0o666),
		os.WriteFile("coupled/sugars.csv", append(sugars.Bytes(), '\n'), 0o666))
}
