package delimited

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

// FuzzRecords checks the byte-level path against encoding/csv, on whatever that accepts.
func FuzzRecords(f *testing.F) {
	f.Add("a,b\n\"c,d\",\"e\"\"\"\r\n,\"f\ng\"\n")
	f.Add("1,22,333,4444,55555,666666,7777777,88888888,,\n\"\",x")
	f.Fuzz(func(t *testing.T, text string) {
		text += "\n"
		reference := csv.NewReader(strings.NewReader(text))
		reference.FieldsPerRecord = -1
		want, refused := reference.ReadAll()
		if strings.Contains(text, `\"`) || strings.Contains(text, "\ufeff") { // which encoding/csv takes as plain text
			refused = csv.ErrQuote
		}
		var got [][]string
		r := records{splitter: splitter{separator: ','}}
		for r.reset([]byte(text), 0); len(r.text) > 0; {
			if r.next(); r.row.Err != nil && refused == nil {
				t.Fatal(r.row.Err)
			}
			got = append(got, nil)
			for _, cell := range r.row.Cells {
				got[len(got)-1] = append(got[len(got)-1], string(cell))
			}
		}
		isBlank := func(row []string) bool { return strings.TrimSpace(strings.Join(row, "")) == "" }
		same := func(a, b []string) bool {
			return slices.EqualFunc(a, b, func(p, q string) bool { return strings.TrimSpace(p) == strings.TrimSpace(q) })
		}
		if refused == nil && !slices.EqualFunc(slices.DeleteFunc(got, isBlank), slices.DeleteFunc(want, isBlank), same) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
