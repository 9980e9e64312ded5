package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tpipe-dev/tpipe/decompose/diagnose"
	"github.com/tpipe-dev/tpipe/decompose/diagnose/figure"
	"github.com/tpipe-dev/tpipe/export/report/internal/chart"
)

var (
	//go:embed page.html
	pageText string
	//go:embed report.css
	styleText string
	//go:embed report.js
	scriptText string
)

// section is a heading with what stands under it, in this order.
type section struct {
	figure.Section
	ID, Class  string
	Level      int
	Short      string // its name in the menu, if not its title
	Paragraphs []string
	Items      []item
	Hint       string // only shown where the script runs
	Terms      []term
	Code       string
	Body       template.HTML // the tables and the figures

	drawings []drawing
}

// item is an entry of a list.
type item struct {
	Lead, Link  string // the first words, and the section that they lead to
	Aside, Text string
	Class       string
	Traits      []diagnose.Trait
}

type drawing struct {
	figure.Figure
	drawn func() chart.SVG
}

// piece is a table or a figure as HTML, with what stands in for it if the page has no room.
type piece struct {
	html, standIn string
	spare         int // 1 for a figure that is not the first of its set
}

// page keeps within 5 MB, so that it can be mailed, by leaving out the largest tables and figures.
func (r *report) page(sections []*section) ([]byte, error) {
	index, err := r.searchIndex()
	layout, err2 := template.New("").Parse(pageText)
	if err := cmp.Or(err, err2); err != nil {
		return nil, err
	}
	const mostBytes, markup = 4_950_000, 150 // markup is that of one piece or paragraph
	d, room := definer{slices.Clone(glossary)}, mostBytes-index.size()-len(pageText+styleText+scriptText)-20_000
	var (
		pieces  []*piece
		writers []func()
	)
	for n, s := range sections {
		s.ID, s.Short = cmp.Or(s.ID, fmt.Sprint("section-", n)), cmp.Or(s.Short, s.Title)
		if s.Lead != "" {
			s.Paragraphs = append([]string{s.Lead}, s.Paragraphs...)
		}
		words := s.words()
		s.Terms = d.define(words)
		for _, text := range append(words, s.Code) {
			room -= len(html.EscapeString(text)) + 4*strings.Count(text, "+") + markup
		}
		own := s.pieces()
		pieces, writers = append(pieces, own...), append(writers, func() { s.Body = s.body(own) })
	}
	for _, p := range pieces {
		room -= len(p.standIn) + markup
	}
	slices.SortStableFunc(pieces, func(a, b *piece) int { return cmp.Or(a.spare-b.spare, len(a.html)-len(b.html)) })
	for _, p := range pieces {
		if len(p.html) <= room {
			room -= len(p.html)
		} else {
			p.html = p.standIn
		}
	}
	for _, write := range writers {
		write()
	}
	hash, out := sha256.Sum256([]byte(scriptText)), bytes.NewBuffer(make([]byte, 0, mostBytes-room))
	err = layout.Execute(out, struct {
		Title, ScriptHash string
		Sections          []*section
		Coverage          string
		Index             template.HTML
		Style             template.CSS
		Script            template.JS
	}{r.title(), base64.StdEncoding.EncodeToString(hash[:]), sections, index.Coverage, index.elements(), template.CSS(styleText),
		template.JS(scriptText)})
	return out.Bytes(), err
}

// elements needs no escaping, since it is all base 64.
func (s searchIndex) elements() template.HTML {
	const open = `<script type="text/plain" id="index-`
	return template.HTML(open + `labels">` + s.Labels + "</script>\n" + open + `loadings">` + s.Loadings + "</script>\n" +
		open + `cells">` + s.Cells + "</script>")
}

// words returns the section's own text, apart from the rows of its tables.
func (s *section) words() []string {
	words := append([]string{s.Title, s.Hint}, s.Paragraphs...)
	for _, i := range s.Items {
		words = append(words, i.Lead+" "+i.Aside+" "+i.Text)
		for _, t := range i.Traits {
			words = append(words, t.Subject+" "+t.Text)
		}
	}
	for _, t := range s.Tables {
		words = append(words, t.Title+" "+t.Caption+" "+strings.Join(clipped(t.Head), " "))
	}
	for _, f := range s.Figures {
		words = append(words, clip(f.Title, longestText)+" "+f.Caption)
	}
	return words
}

// longestText bounds a cell of a table, and a title.
const longestText = 600

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// escape also replaces what HTML forbids.
func escape(text string) string { return template.HTMLEscapeString(clip(text, longestText)) }

func (s *section) pieces() (pieces []*piece) {
	for _, t := range s.Tables {
		standIn := "<p>To keep this page small, the table “" + escape(t.Title) + "” is left out. The result folder has its figures.</p>"
		pieces = append(pieces, &piece{html: tableHTML(t), standIn: standIn})
	}
	for i, d := range s.drawings {
		p, svg, link := &piece{}, d.drawn(), html.EscapeString("plots/"+url.PathEscape(d.Name)+".svg")
		p.html = fmt.Sprintf(`<figure data-file="%s" style="--width:%d;--height:%d"><div class="scroll">%s</div><figcaption>%s `+
			`<a href="%s" download>Download</a></figcaption></figure>`, escape(d.Name), svg.Width, svg.Height, svg.Text,
			escape(d.Caption), link)
		p.standIn = fmt.Sprintf(`<p class="absent">To keep this page small, the figure “%s” is only in <a href="%s">plots/%s.svg</a>.</p>`,
			escape(d.Title), link, escape(d.Name))
		if pieces = append(pieces, p); i > 0 && d.Set != "" && d.Set == s.drawings[i-1].Set {
			p.spare = 1
		}
	}
	return pieces
}

// body lays out the pieces. The figures of a set become tabs, which are radio buttons and so need no script.
func (s *section) body(pieces []*piece) template.HTML {
	const mostTabs = 6 // that the style sheet has rules for
	var out strings.Builder
	size := 0
	for _, p := range pieces {
		size += len(p.html) + 200
	}
	out.Grow(size)
	for _, p := range pieces[:len(s.Tables)] {
		out.WriteString(p.html)
	}
	out.WriteString(`<div class="figures">`)
	figures := pieces[len(s.Tables):]
	for first, end := 0, 0; first < len(figures); first = end {
		for end++; end < min(len(figures), first+mostTabs) && s.drawings[first].Set != "" && s.drawings[end].Set == s.drawings[first].Set; {
			end++
		}
		if end == first+1 {
			out.WriteString(figures[first].html)
			continue
		}
		out.WriteString(`<div class="tabs"><div>`)
		for i, state := first, " checked"; i < end; i, state = i+1, "" {
			fmt.Fprintf(&out, `<label><input type="radio" name="%s-%d"%s>%s</label>`, s.ID, first, state,
				escape(clip(s.drawings[i].Choice, 40)))
		}
		out.WriteString("</div>\n")
		for _, p := range figures[first:end] {
			out.WriteString(p.html)
		}
		out.WriteString("</div>")
	}
	out.WriteString("</div>")
	return template.HTML(out.String())
}

// tableHTML tells the style sheet how many characters wide the table is, so that print can shrink it to the paper.
func tableHTML(t figure.Table) string {
	const wrapped, onePage = 28, 45 // characters of a cell, beyond which it may wrap; rows
	var out, rows strings.Builder
	widths, lines := make([]int, len(t.Head)), 0
	for _, row := range t.Rows {
		rows.WriteString("\n<tr>")
		tallest := 1
		for i, cell := range row {
			length := utf8.RuneCountInString(cell)
			widths[i], tallest = max(widths[i], min(length, wrapped)), max(tallest, 1+min(length, longestText)/(2*wrapped))
			if length > wrapped {
				rows.WriteString(`<td class="long">` + escape(cell))
			} else {
				rows.WriteString("<td>" + escape(cell))
			}
		}
		lines += tallest
	}
	head, characters := "", 0
	for i, name := range t.Head {
		head, characters = head+"<th>"+escape(name), characters+2+max(widths[i], min(utf8.RuneCountInString(name), 10))
	}
	class, closing := "table whole", ""
	if lines > onePage { // it scrolls, and some browsers hide the bar
		class, closing = "table", `<p class="rows">Scroll the table to see its `+figure.Count(len(t.Rows))+" rows.</p>"
	}
	if t.Folded {
		fmt.Fprintf(&out, `<details class="%s"><summary>%s</summary>`, class, escape(t.Title))
		closing += "</details>"
	} else {
		fmt.Fprintf(&out, `<div class="%s">`, class)
		if closing += "</div>"; t.Title != "" {
			out.WriteString("<h4>" + escape(t.Title) + "</h4>")
		}
	}
	if t.Caption != "" {
		out.WriteString(`<p class="caption">` + html.EscapeString(t.Caption) + "</p>")
	}
	fmt.Fprintf(&out, `<div class="scroll"><table data-axis="%s" style="--characters:%d"><thead><tr>%s<tbody>%s</table></div>%s`,
		escape(t.Axis), characters, head, rows.String(), closing)
	return out.String()
}
