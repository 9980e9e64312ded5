package problem

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnErrorSaysWhereWhatAndHow(t *testing.T) {
	err := BadSetting("reshape.axes", "there are %d", 2).At("p.yaml:4").WithHint("name %s", "three")
	if got := err.Error(); got != "p.yaml:4: reshape.axes: there are 2\n  hint: name three" {
		t.Errorf("got %q", got)
	}
	for err, want := range map[error]Kind{err: Pipeline, fmt.Errorf("block 2: %w", BadData("no rows")): Data, fs.ErrPermission: System} {
		if got := KindOf(err); got != want {
			t.Errorf("%v is of kind %d", err, got)
		}
	}
}

func TestTheCatalogHasEachCodeOnceAndWhole(t *testing.T) {
	seen, code := map[Code]bool{}, regexp.MustCompile(`^[a-z]+(_[a-z]+)*$`)
	for _, e := range Catalog {
		if seen[e.Code] || !code.MatchString(string(e.Code)) || !strings.HasSuffix(e.Meaning, ".") || !strings.HasSuffix(e.Remedy, ".") {
			t.Errorf("the entry %v is repeated or incomplete", e)
		}
		seen[e.Code] = true
	}
}

func TestSeverities(t *testing.T) {
	got := fmt.Sprint([]Severity{EmptyLabel.Severity(), Degenerate.Severity(), Code("from_a_later_release").Severity(),
		Caution.Worse(Sound), Caution.Worse(Unsound), Severity("").Worse(Sound)})
	if got != "[sound unsound caution caution unsound sound]" {
		t.Errorf("got %s", got)
	}
}

func TestUsersTextInMessages(t *testing.T) {
	if got := Nearest("PATIEN", []string{"plate", "patient", "marker"}); got != "patient" {
		t.Errorf("the nearest is %q", got)
	}
	if got := Clip("x" + strings.Repeat("é", 100)); !utf8.ValidString(got) || !strings.HasSuffix(got, "é…") || len(got) > 90 {
		t.Errorf("a long text is clipped to %q", got)
	}
	if got := Quote("\x1b[31m\n"); got != `"\x1b[31m\n"` {
		t.Errorf("control characters are shown as %s", got)
	}
	if got := List(strings.Split("abcdefghijklmn", "")); !strings.HasSuffix(got, `"k", "l" and 2 more`) {
		t.Errorf("a long list is %s", got)
	}
}
