package account

import (
	"fmt"
	"testing"
)

func TestAccountsAddUp(t *testing.T) {
	at := func(place string) func() string { return func() string { return place } }
	first, second := New(), New()
	first.Files, first.Values, second.Files, second.Rows, second.Values = 1, 4, 1, 1, 2
	first.Leave(Footer, 0, at("nowhere"))
	first.Leave(Comment, 1, at("1.csv:3"))
	second.Leave(Comment, 2, at("2.csv:9"))
	for i := range 20 {
		second.LeaveNamed(UnusedColumn, fmt.Sprint(i%10), "2.csv")
	}
	first.Add(second)
	const want = `6 values from 1 row of 2 files [3 rows: a comment (first at 1.csv:3) ` +
		`10 columns: not used by the pipeline ("0", "1", "2", "3", "4", "5", "6", "7" and 2 more)]`
	if got := fmt.Sprint(first, first.LeftOut); got != want {
		t.Errorf("got %s", got)
	}
}
