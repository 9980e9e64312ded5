package report_test

import (
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/decompose/validate"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// reader is a test with a page open.
type reader struct {
	*testing.T
	browser
	result
	downloads string
}

// visit opens a page that lies alone in its folder, as one that was mailed does.
func (r *reader) visit(page result, width int) {
	r.result = page
	r.open(r.T, "file://"+filepath.Join(testkit.Files{"report.html": page.page}.In(r.T, r.TempDir()), "report.html"), width)
}

// ask returns an expression's value as text. In it, one and all find elements.
func (r *reader) ask(expression string) string {
	r.Helper()
	return r.evaluate(r.T, `(async (one, all) => String(await (`+expression+`)))`+
		`(s => document.querySelector(s), s => [...document.querySelectorAll(s)])`)
}

// until waits for a condition.
func (r *reader) until(condition string) {
	r.Helper()
	for began := time.Now(); r.ask("Boolean("+condition+")") != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 15*time.Second {
			r.Fatalf("%s never came true; the search is for %q, and the faults are %q", condition, r.ask(`one("#query").value`), r.faults())
		}
	}
}

// reach moves the pointer to a place in an element, given as shares of its width and height.
func (r *reader) reach(element string, across, down float64, click bool) {
	r.Helper()
	var x, y int
	_, err := fmt.Sscan(r.ask(fmt.Sprintf(`(e => { e.scrollIntoView({block: "center", inline: "center"})
		let b = e.getBoundingClientRect()
		if (b.height > 300) { scrollBy(0, b.top + %[2]v * b.height - 400); b = e.getBoundingClientRect() }
		return Math.round(b.left + %[1]v * b.width) + " " + Math.round(b.top + %[2]v * b.height) })(%[3]s)`,
		across, down, element)), &x, &y)
	check(r, err)
	r.point(r.T, x, y, click)
}

func (r *reader) click(element string) { r.reach(element, 0.5, 0.5, true) }

func (r *reader) shows(element string, phrases ...string) {
	r.Helper()
	r.until(element + "?.checkVisibility()")
	says(r, strings.Join(strings.Fields(r.ask(element+".innerText")), " "), phrases...)
}

// look opens a label's card by the keyboard.
func (r *reader) look(label string) {
	r.ask(`one("#query").value = "", one("#query").focus()`)
	r.press(r.T, label+kb.Enter)
	r.until(`one("#card").open`)
}

func TestInBrowsers(t *testing.T) {
	if testing.Short() {
		t.Skip("browsers are slow to start")
	}
	page := cohort(t)
	for name, start := range map[string]func(*testing.T, string) browser{"chromium": startChromium, "firefox": startFirefox} {
		t.Run(name, func(t *testing.T) {
			downloads := t.TempDir()
			b := start(t, downloads)
			for name, test := range map[string]func(*reader){
				"search": search, "sorting": sorting, "values": values, "downloads": download, "keyboard": keyboard, "phone": phone,
				"hostile": hostileLabels, "print": printing, "no script": withoutScript, "large": largeData,
			} {
				t.Run(name, func(t *testing.T) {
					r := &reader{T: t, browser: b, downloads: downloads}
					r.visit(page, 1300)
					if test(r); r.ask("1") == "1" { // which also collects the last events
						for _, fault := range r.faults() {
							t.Error(fault)
						}
					}
				})
			}
		})
	}
}

func search(r *reader) {
	r.click(`one("#query")`)
	r.press(r.T, "S4")
	r.until(`all("#found li").length === 11`)
	r.click(`all("#found button")[3]`)
	loading, s := r.Model.Factors[0].RawRowView(42), r.Slices[0][42]
	r.shows(`one("#card")`, "subject s42", figure.Percent(s.R2X), "54 values", figure.Number(s.Residual), "no outlier",
		"1 "+figure.Number(loading[0]), "of 100", "2 "+figure.Number(loading[1]), "age 24", "predicted status")
	index, inputUnits := []int{42, 8, 5}, r.Data.Blocks()[0].InputUnits()
	r.reach(`all("#card [data-values]")[1]`, 0.92, 0.95, false)
	r.shows(`one("#value")`, "marker m8, day d5", "measured "+figure.Number(inputUnits(r.Data.Tensor.At(index...), index)),
		"model "+figure.Number(inputUnits(r.Model.At(index), index)))
	if r.ask(`one("#card [data-values] image").href.baseVal === one("#beside [data-values] image").href.baseVal`) != "false" {
		r.Error("the card shows another slice's colors")
	}
	r.click(`one("#card button")`)
	r.look("s17")
	r.shows(`one("#card")`, "It is an outlier", "Measured level in pg/ml", "m2 · d3 123456", "higher")
	r.press(r.T, kb.Escape+"nobody")
	r.until(`one("#found").innerText.includes("No label matches")`)
}

func sorting(r *reader) {
	r.click(`one("#labels summary")`)
	column := func(n int) (values []float64) {
		cells := r.ask(fmt.Sprintf(`all("#labels details[open] td:nth-child(%d)").map(e => e.innerText)`, n))
		for text := range strings.SplitSeq(cells, ",") {
			v, err := strconv.ParseFloat(strings.Trim(text, "over s%"), 64)
			check(r, err)
			values = append(values, v)
		}
		return values
	}
	for _, n := range []int{4, 6, 1} { // signed loadings, percentages, and labels in their natural order
		head := fmt.Sprintf(`one("#labels th:nth-child(%d) button")`, n)
		r.click(head)
		rising := column(n)
		r.click(head)
		falling := column(n)
		if slices.Reverse(falling); len(rising) != 100 || !slices.IsSorted(rising) || !slices.Equal(rising, falling) {
			r.Errorf("column %d sorts as %v, and back as %v", n, rising, falling)
		}
	}
	r.click(`one("#labels td button")`)
	r.shows(`one("#card")`, "subject s99")
}

func values(r *reader) {
	r.click(`one("#loadings label:last-child")`)
	r.reach(`one("[data-file=factors_0] [data-values]")`, 0.75, 0.505, false)
	r.shows(`one("#value")`, "subject s50", "component 2", "loading "+figure.Number(r.Model.Factors[0].At(50, 1)))
	r.reach(`all("[data-file=component1_2] path > title")[4].parentNode`, 0.5, 0.5, false)
	r.shows(`one("#value")`, "d4: loading "+figure.Number(r.Model.Factors[2].At(4, 0)))
	r.reach(`all("[data-file=residuals_0] path > title")[0].parentNode`, 0.5, 0.5, false)
	r.shows(`one("#value")`, "s17: ", figure.Number(r.Slices[0][17].Residual))
	r.reach(`one("h1")`, 0.5, 0.5, false)
	r.until(`one("#value").hidden`)
}

func (r *reader) downloaded(name string) (title string, marks int) {
	var file struct {
		XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
		Title   string   `xml:"title"`
	}
	for began := time.Now(); time.Since(began) < 30*time.Second; time.Sleep(20 * time.Millisecond) {
		if text, _ := os.ReadFile(filepath.Join(r.downloads, name)); xml.Unmarshal(text, &file) == nil {
			return file.Title, strings.Count(string(text), "<title>") - 1
		}
	}
	r.Fatalf("%s was not downloaded", name)
	return "", 0
}

func download(r *reader) {
	r.reach(`one("[data-file=component1_1] svg")`, 0.5, 0.5, false) // which takes the titles from the page's own copy
	r.click(`one("[data-file=component1_1] a")`)
	if title, marks := r.downloaded("component1_1.svg"); title != "Component 1: marker" || marks != 9 {
		r.Errorf("the file is %q, with %d values", title, marks)
	}
	r.visit(r.result, 1300)
	r.look("s5")
	r.click(`one("#card a")`)
	if title, _ := r.downloaded("slice_0_6.svg"); title != "subject s5" {
		r.Errorf("the slice's file is %q", title)
	}
}

func keyboard(r *reader) {
	r.press(r.T, "/m")
	r.until(`all("#found li").length === 9`)
	r.press(r.T, kb.ArrowDown+kb.ArrowDown+kb.Enter)
	r.shows(`one("#card")`, "marker m1")
	r.press(r.T, kb.Escape)
	r.until(`!one("#card").open && document.activeElement.innerText.startsWith("m1")`)

	r.ask(`one("[data-file=component1_1] a").focus()`)
	r.press(r.T, kb.Tab+kb.ArrowRight+kb.ArrowRight)
	r.shows(`one("#value")`, "d1: loading "+figure.Number(r.Model.Factors[2].At(1, 0)))
	r.press(r.T, kb.End)
	r.shows(`one("#value")`, "d5: ")
	r.press(r.T, kb.Tab+kb.Tab+kb.ArrowRight)
	r.until(`one("#component-1 label:nth-child(2) input").checked && one("#component-1 .tabs > :last-child").checkVisibility()`)

	r.ask(`one("#labels summary").focus()`)
	r.press(r.T, kb.Enter)
	r.until(`one("#labels details").open`)
	r.ask(`one("#labels th button").focus()`)
	r.press(r.T, kb.Enter+kb.Enter)
	r.until(`one("#labels td").innerText === "s99" && one("#labels th").ariaSort === "descending"`)
}

// fits checks that nothing is wider than the screen, that no figure cuts its text off, and that none is too small to read.
func (r *reader) fits(width int) {
	r.Helper()
	if got := r.ask(fmt.Sprintf(`[document.documentElement.scrollWidth > %d, one("#card").scrollWidth > one("#card").clientWidth,
		...all("svg text").filter(e => {
			const a = e.getBoundingClientRect(), b = e.ownerSVGElement.getBoundingClientRect()
			return a.width > 0 && (a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1 ||
				e.getScreenCTM().a ** 2 + e.getScreenCTM().b ** 2 < 0.5)
		}).map(e => e.textContent)]`, width)); got != "false,false" {
		r.Errorf("too wide, the card too wide, and the cut texts: %s", got)
	}
}

func phone(r *reader) {
	r.visit(r.result, 360)
	r.ask(`all("details").forEach(e => e.open = true)`)
	r.fits(360)
	r.look("s3")
	r.fits(360)
}

func hostileLabels(r *reader) {
	hostile := []string{
		`<script>console.error(1)</script>`, `"'><img src=x.png onerror=alert(2)>`, `</svg></style></title><b>&amp;`, "東京 القاهرة",
		"<!--__proto__", "bell\a\u2028", strings.Repeat("long", 900),
	}
	data := relabelled(r, testkit.Noisy(r, 1, 2, 0.1, 14, 7, 12), same, func(axes tensor.Axes) {
		axes[0].Name, axes[1] = hostile[2], tensor.Axis{Name: hostile[0], Labels: hostile}
		annotate(&axes[0], hostile[1], func(i int) string { return hostile[i%3] })
		annotate(&axes[1], hostile[2], func(i int) string { return hostile[i] })
	})
	opts := quick(validate.Auto)
	opts.Ranks, opts.Validate = []int{1, 2}, &validate.Checks{Bootstrap: &validate.Bootstrap{Axis: "mode_2", Samples: 20}}
	r.visit(drawn(r, judged(r, data, opts)), 375)
	r.fits(375)
	for _, label := range hostile[:5] {
		says(r, r.ask(`all("svg text").map(e => e.textContent)`), label)
		r.ask(`one("#query").value = ` + strconv.Quote(label) + `, one("#query").focus()`)
		r.press(r.T, kb.Enter)
		r.shows(`one("#card")`, hostile[0]+" "+label)
		if count := r.ask(`all("script, img, b").length`); count != "4" { // the script, and its three parts of data
			r.Errorf("with %s there are %s scripts, images and bold texts", label, count)
		}
		r.press(r.T, kb.Escape)
	}
}

// withoutScript turns the script into plain data.
func withoutScript(r *reader) {
	page := r.result
	page.page = strings.Replace(page.page, `<script type="module">`, `<script type="text/plain">`, 1)
	r.visit(page, 1300)
	r.click(`one("#loadings label:last-child")`)
	r.until(`one("[data-file=factors_0]").checkVisibility() && !one("#query").checkVisibility() && !one(".hint").checkVisibility()`)
	r.click(`one("#labels summary")`)
	r.shows(`one("#labels")`, "s42", strconv.FormatFloat(r.Model.Factors[0].At(42, 0), 'f', 3, 64))
}

func largeData(r *reader) {
	r.visit(drawn(r, unfitted(r, 3, func(axes tensor.Axes) { named(&axes[0], "gene") }, 10_000, 8, 9)), 1300)
	r.look("g9876")
	r.shows(`one("#card")`, figure.Number(r.Model.Factors[0].At(9876, 2)), "of 10000", "only the slices that fit worst")
	worst := strings.Fields(r.ask(`one("#beside title").textContent`))[1]
	r.press(r.T, kb.Escape)
	r.look(worst)
	if r.ask(`[0, 1].every(i => all("#card [data-values]")[i].dataset.values.split(",").map(Number).join() ===
		all("#beside [data-values]")[i].dataset.values.split(",").map(Number).join())`) != "true" {
		r.Error("the script and Go give one slice different values")
	}
}

var printedWord = regexp.MustCompile(`xMin="([\d.-]+)" yMin="([\d.-]+)" xMax="([\d.-]+)" yMax="([\d.-]+)">([^<]*)`)

// printing reads the PDF back, and looks for text that is off the paper or on top of other text, and for what is split.
func printing(r *reader) {
	program := testkit.Tool(r, "pdftotext")
	r.click(`one("#labels summary")`)
	dir := testkit.Files{"page.pdf": string(r.printA4(r.T))}.In(r, r.TempDir())
	boxes, err := exec.Command(program, "-bbox", filepath.Join(dir, "page.pdf"), "-").Output()
	check(r, err)
	var pages []string
	for _, page := range strings.Split(string(boxes), "<page width=\"59")[1:] { // A4 is 595 points wide
		var (
			placed [][4]float64
			words  []string
		)
		for _, word := range printedWord.FindAllStringSubmatch(page, -1) {
			var b [4]float64
			_, err := fmt.Sscan(strings.Join(word[1:5], " "), &b[0], &b[1], &b[2], &b[3])
			check(r, err)
			covers := func(o [4]float64) bool {
				shared := math.Max(0, min(b[2], o[2])-max(b[0], o[0])) * math.Max(0, min(b[3], o[3])-max(b[1], o[1]))
				return shared > 0.5*(b[2]-b[0])*(b[3]-b[1])
			}
			if b[2] > 570 || b[3] > 820 || slices.ContainsFunc(placed, covers) {
				r.Errorf("on page %d, %q is at %v", len(pages)+1, word[5], b)
			}
			placed, words = append(placed, b), append(words, word[5])
		}
		pages = append(pages, " "+strings.Join(words, " ")+" ")
	}
	together := func(phrases ...string) {
		if !slices.ContainsFunc(pages, func(page string) bool {
			return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(page, " "+phrase+" ") })
		}) {
			r.Errorf("none of the %d pages has all of %.200q", len(pages), phrases)
		}
	}
	together(append([]string{"Loadings of subject, by status"}, r.Model.Axes[0].Labels...)...)
	together("How well the components predict each annotation", "accuracy", "correlation")
	together("s99", "Residual", "Outlier") // a long table repeats its head
	together("Component 2: subject", "Component 2: day")
	if all := strings.Join(pages, ""); strings.Contains(all, "Download") || strings.Contains(all, "Search any") {
		r.Error("the controls were printed")
	}

}
