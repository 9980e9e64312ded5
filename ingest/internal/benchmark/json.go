package benchmark

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/tpipe-dev/tpipe/ingest/account"
	"github.com/tpipe-dev/tpipe/ingest/internal/batch"
	"github.com/tpipe-dev/tpipe/ingest/internal/jsonl"
	"github.com/tpipe-dev/tpipe/ingest/internal/textfile"
	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/limit"
)

// Tool says where a tool's JSON keeps things, as paths for node.all. All but root and results start from one result.
type Tool struct {
	signs      []string // text that the start of its files holds
	root       string   // that its files have, even with no results
	results    string
	name       string
	qualifiers []string    // see result.qualifier
	columns    [][2]string // each a name and a path
	parameters string      // each becomes a column
	metrics    []metric
	failed     string // is true for a result that has no measurement

	// keep returns the results that are no summaries of others. It may be nil.
	keep func(results []*node) []*node
	// finish does what paths cannot say. It may be nil.
	finish func(n *node, r *result)
}

// metric says where the repeats of a measure are.
type metric struct {
	name     string // by default it follows from the unit
	values   string
	unit     string
	unitPath string
}

const unnamed = "(unnamed)"

// Wrote reports whether a file that starts with some text is the tool's.
func (t Tool) Wrote(head []byte) bool {
	return !slices.ContainsFunc(t.signs, func(sign string) bool { return !bytes.Contains(head, []byte(sign)) })
}

// Scan reads one of the tool's files.
func (t Tool) Scan(ctx context.Context, r batch.Request, visit batch.Visitor) error {
	text, err := textfile.Document(ctx, r.File, r.Encoding)
	if err != nil {
		return err
	}
	r.File.ByRow = true
	var nodes []*node
	if len(bytes.TrimSpace(text)) > 0 { // a run that failed may leave an empty file
		if nodes, err = t.decode(text); err != nil {
			return r.File.Unreadable(err)
		}
	}
	if t.keep != nil {
		all := len(nodes)
		nodes = t.keep(nodes)
		r.Account.Leave(account.Aggregate, all-len(nodes), r.File.Brief().String)
	}
	results := make([]result, len(nodes))
	for i, n := range nodes {
		if results[i] = t.read(n); len(results[i].samples) == 0 {
			return problem.BadData("result %d has no value", i+1).At(r.File.String()).WithHint("check ingest.format")
		}
		if results[i].name == "" {
			results[i].name = unnamed
			r.Account.Warn(problem.UnnamedBenchmark, "Some results in %s have no name, so they count as one benchmark called %s. "+
				"If they are several, drop it with where: {benchmark: {not: [%[2]q]}}.", r.File.Brief(), unnamed)
		}
		results[i].line = int64(i + 1)
	}
	return send(ctx, r, "benchmark", results, visit)
}

func (t Tool) decode(text []byte) ([]*node, error) {
	const growth = 12 // from JSON to its tree in memory
	if err := limit.Bytes("its JSON", growth*float64(len(text))); err != nil {
		return nil, err
	}
	if _, assigned, found := bytes.Cut(text, []byte("=")); found && bytes.HasPrefix(text, []byte("window.")) {
		text = bytes.TrimRight(assigned, "; \r\n")
	}
	if !json.Valid(text) {
		text = jsonl.Mend(text)
	}
	root, in := &node{}, json.NewDecoder(bytes.NewReader(text))
	in.UseNumber()
	if err := in.Decode(&root.value); err != nil {
		return nil, err
	}
	if in.More() {
		return nil, problem.BadData("more follows the end of its JSON").WithHint("save each run in a file of its own")
	}
	if len(root.all(t.root)) == 0 {
		return nil, problem.BadData("its JSON has no %s, so another tool wrote it", problem.Quote(t.root)).WithHint("check ingest.format")
	}
	return root.all(t.results), nil
}

func (t Tool) read(n *node) result {
	r := result{name: n.text(t.name)}
	for _, path := range t.qualifiers {
		r.qualifier += n.text(path) + " "
	}
	for _, c := range t.columns {
		r.columns = append(r.columns, batch.Field{Name: c[0], Value: n.text(c[1])})
	}
	for _, parameter := range n.all(t.parameters) {
		r.columns = append(r.columns, batch.Field{Name: parameter.key, Value: parameter.text(".")})
	}
	for _, m := range t.metrics {
		r.samples = append(r.samples, m.read(n)...)
	}
	if t.finish != nil {
		t.finish(n, &r)
	}
	if n.text(t.failed) == "true" {
		r.samples = []sample{measured(math.NaN(), "s")}
	}
	return r
}

func (m metric) read(n *node) (samples []sample) {
	unit := cmp.Or(n.text(m.unitPath), m.unit)
	for _, repeat := range n.all(m.values) {
		s := measured(repeat.number(), unit)
		s.Metric = cmp.Or(m.name, s.Metric)
		samples = append(samples, s)
	}
	return samples
}
