package export

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func rendered(t *testing.T, data *diagnose.Data, result diagnose.Result) string {
	found, err := diagnose.All(t.Context(), data, result, diagnose.Require{}, 1)
	testkit.Check(t, err)
	var out strings.Builder
	testkit.Check(t, summaryFile(found).Write(&out))
	plainHTML := blackfriday.NewHTMLRenderer(blackfriday.HTMLRendererParameters{})
	return string(blackfriday.Run([]byte(out.String()), blackfriday.WithRenderer(plainHTML)))
}

func TestTheSummaryKeepsUsersTextAsText(t *testing.T) {
	hostile := []string{"<img src=x>", "a|b", "**bold** `code`", "[link](http://example.com)", "![a](b)\n# heading", `_x_ &lt; ~~y~~ \`}
	for _, text := range hostile {
		x := testkit.Noisy(t, 1, 2, 0, 20, 6, 5)
		x.Axes()[1].Name, x.Axes()[2].Labels = text, []string{text + "1", text + "2", text + "3", text + "4", text + "5"}
		opts := validate.DefaultOptions()
		opts.Rank = 2
		study, err := validate.Fit(t.Context(), x, opts, nil, 1)
		testkit.Check(t, err)
		page := rendered(t, &diagnose.Data{Tensor: x}, diagnose.CP{Result: study})
		words := strings.ReplaceAll(html.UnescapeString(strings.ReplaceAll(page, "&amp;#8288;", "")), "\u2060", "")
		want := strings.Join(strings.Fields(text), " ")
		if regexp.MustCompile(`<(img|a|code|em|del|h1)\b`).MatchString(page) || strings.Count(page, "<td>") != 8 ||
			!strings.Contains(words, "<strong>"+want+":</strong>") || !strings.Contains(strings.ReplaceAll(words, "“", ""), " for "+want) {
			t.Errorf("%q gives\n%s", text, page)
		}
	}
}

func TestATensorAloneHasASummary(t *testing.T) {
	page := rendered(t, &diagnose.Data{Tensor: testkit.Noisy(t, 1, 1, 0, 4, 3, 2)}, diagnose.Unfitted{})
	if !strings.Contains(page, "<h2>tpipe: sound</h2>") || !strings.Contains(page, "4 mode_0 × 3 mode_1 × 2 mode_2") {
		t.Error(page)
	}
}
