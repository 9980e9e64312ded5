package report

import (
	"slices"
	"strings"
	"unicode"
)

// term is a word that a reader may not know.
type term struct {
	Name, Meaning string
	forms         string // that count as a use of it, in lower case, between bars
}

// glossary has the terms in the order in which they are defined, where several first appear together.
var glossary = []term{
	{"Axis", "one of the ways in which the values are laid out, such as by sample or by time.", "axis|axes"},
	{"Label", "one entry of an axis.", "label|labels"},
	{"Annotation", "something known about each label, such as its group or dose.", "annotation|annotations"},
	{"Block", "one of several tables that share an axis, and were fitted together.", "block|blocks"},
	{"Component", "one pattern in the data. It has a number for each label of each axis, and its part of a cell is their product, " +
		"times its weight. One that can be read has passed the checks that it is real and not arbitrary.", "component|components"},
	{"R2X", "the share of the data's variation that the model explains, measured as the sum of the squared values.", "r2x"},
	{"Loading", "how strongly a label takes part in a component; for samples, it is often called a score. Labels of opposite sign move " +
		"in opposite ways. Flipping all the signs on two axes would change nothing.", "loading|loadings"},
	{"Rank", "the number of components.", "rank|ranks"},
	{"Share", "a component's part of all that the model explains. Components that offset each other can have less than 0% or more " +
		"than 100%.", "its share|share of each|weight"},
	{"Reproducibility", "how alike a component comes out in two halves of the data, from 0 to 1. Under 0.5 it may be noise.",
		"reproducibility|reproducible"},
	{"Weight", "a component's size, in the units that were fitted.", "weight|weights"},
	{"Slice", "all the cells of one label.", "slice|slices"},
	{"Residual", "a measured value less the model's. A slice's residual is the root mean square of its cells'.", "residual|residuals"},
	{"Outlier", "a slice that is unlike the others of its axis, in its residual or in its loadings.", "outlier|outliers"},
	{"Interval", "the range in which a loading stayed in 95% of the refits on resampled data.", "interval|intervals"},
	{"Effect", "how large a difference is. AUC compares two groups: 0.5 is no difference, and 0 or 1 means that they do not overlap. " +
		"ε² compares more groups, from 0 to 1. ρ is the rank correlation with a number, from −1 to 1.", "effect|auc"},
	{"p and q", "p is how often chance alone gives so strong a result, and q is p corrected for the number of tests. Under 0.05 " +
		"counts as beyond chance.", "q|beyond chance"},
	{"Cross-validation", "predicting each sample from a fit that did not see it.", "cross validation"},
	{"Q2X", "R2X on values that were hidden from the fit. Unlike R2X, it does not gain from fitting noise.", "q2x"},
	{"Standard error", "how much a figure would vary by chance.", "standard error"},
	{"Core consistency", "near 100 if the components act independently of each other. It is often low for sound models of real data.",
		"core consistency"},
	{"Factor match", "how alike two components are on all axes at once. 1 is the same.", "factor match|match to|matches to"},
	{"Sweep", "one round of the fit, which improves the loadings of each axis in turn. A fit has converged when sweeps stop helping.",
		"sweep|sweeps|converged"},
	{"Start", "one attempt at the fit, from a first guess of its own. Where one ends is called an optimum.", "starts|optimum"},
	{"Ridge", "a small penalty on large components, which keeps them from cancelling each other.", "ridge"},
	{"PCA", "principal component analysis. It lays the data out as one flat table, and so needs a number for every combination of the " +
		"other axes. Parameters are the numbers that a model is free to choose.", "pca"},
	{"Series", "the values of one benchmark, on one host and so on, from run to run.", "series"},
	{"Regression", "a change for the worse that is recent, and still holds.", "a regression|no regression|regression as|regressions"},
}

// definer hands out each term once.
type definer struct{ left []term }

// define returns the terms that some texts are the first to use.
func (d *definer) define(texts []string) (used []term) {
	words := " " + strings.Join(strings.FieldsFunc(strings.ToLower(strings.Join(texts, " ")), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), " ") + " "
	d.left = slices.DeleteFunc(d.left, func(t term) bool {
		found := slices.ContainsFunc(strings.Split(t.forms, "|"), func(form string) bool { return strings.Contains(words, " "+form+" ") })
		if found {
			used = append(used, t)
		}
		return found
	})
	return used
}
