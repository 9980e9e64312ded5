package freeform_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

type files = testkit.Files

const clean, cleanCells = readtest.Clean, readtest.CleanCells

var c, same, table, text = readtest.New, readtest.Same, readtest.Table, readtest.Text

func TestRowNamesOfR(t *testing.T) {
	readtest.Run(t,
		same("write.csv", `"","a","b","c","v"`+"\n"+`"1","x","p","q",1`+"\n"+`"2","y","p","q",2.5`+"\n"+`"3","x","p","q",NA`),
		same("write.table with tabs", "a\tb\tc\tv\n1\tx\tp\tq\t1\n2\ty\tp\tq\t2.5\n"),
		same("an empty last column", "a\tb\tc\tv\tnote\n1\tx\tp\t7\t1\t\"\"\n2\ty\tp\t7\t2.5\t\"\"\n"),
		same("an empty last column, unquoted", "a,b,c,v,note\n1,x,p,q,1,\n2,y,p,q,2.5,\n"),
		c("two readings", text("a,b,c,v,note\n1,5,6,7,1,\n2,6,6,7,2.5,\n"), "", "data:d.csv:1|row names"),
		c("the default write.table", text(`"a" "b" "c" "v"`+"\n"+`"1" "say \"x\"" "p p" "q" 1`+"\n"+`"2" "5\"" "p p" "q" 2`+"\n"), "",
			`5"=2 say "x"=1`),
	)
}

func TestWhatMayBeDataIsNeverPassedOver(t *testing.T) {
	readtest.Run(t,
		same("a row that is commented out", clean+"# z,p,q,9\n"),
		same("comments in between", "#v2\na,b,c,v\nx,p,q,1\n#calibrated\ny,p,q,2.5\n"),
		c("a label with a hash", table("#1", "1", "#2", "2"), "", "#1=1 #2=2"),
		same("notes below", clean+"\nNote: diluted 1:10, twice\nOperator,K\n"),
		same("padded notes below", clean+",,,\nAll values were checked,,,\nExported:,,,2024\n"),
		same("a count of rows", clean+"(2 rows)\n"),
		same("another table below", clean+"\nFit\nmodel,slope\nline,0.5\n"),
		c("rows with other separators", text(clean+"z p q 3\n"), "", "data:d.csv:4|separated"),
		c("the same after a note", text(clean+"\nAdded by hand:\nz;p;q;3\n"), "", "data:d.csv:6|separated"),
		c("ditto marks", text("a,b,c,v,n\nx,p,q,1,\"\ny,p,q,2,\"\nz,p,q,3,\n"), "", "data:d.csv:2|quote"),
		c("an open quote", table(`"x`, "1", "y", "2"), "", "data:d.csv:2|quote"),
		c("cut in the first field", text(clean+"z"), "", "data:d.csv:4|cut short"),
		c("cut in a label of several words", text("a,b,c,v\nsum by id one,p,q,1\nsum by id"), "", "data:d.csv:3|cut short"),
		c("a lost field", text("a,b,c,v,sd\nx,p,q,1,0.1\ny,p,q,0.2\n"), "", "data:d.csv:3|4 fields"),
		c("no field for a note", text("a,b,c,v,note\nx,p,q,1,ok\ny,p,q,2.5\n"), "", cleanCells+" !short_row"),
		c("a short row in the middle", text("a,b,c,v\nx,p,q,1\nz,p\ny,p,q,2\n"), "", "data:d.csv:3"),
		c("data above the header", text("A,p,q,3\n"+clean), "", "data:d.csv:1|looks like data"),
		c("a header in another order", text(clean+"v,c,b,a\n3,q,p,z\n"), "reshape.where.a=[x, y, z]", "data:d.csv:4|another header"),
		c("a failed row after a blank one", text(clean+"\nz,p,q,error\n"), "", "data:d.csv:5|error"),
	)
}

func TestTablesAboveEachOther(t *testing.T) {
	block := func(title string, x, y int) string { return fmt.Sprintf("Type:,%s\nid,u,w\nx,%d,%d\n\n", title, x, y) }
	blocks := "Reader,R2\nLeast Raw count,50\n\n" + block("Blanked", 1, 2) + block("Raw", 3, 4) + block("Ratio", 5, 6)
	const wide = "reshape={wide: {from: u, to: w, into: f}, axes: [id, f], duplicates: mean};"
	padded := strings.NewReplacer("\n\n", "\n,,\n", "Blanked", "Blanked,", ",Raw\n", ",Raw,\n").Replace(blocks)
	results := text("id,u,w\nx,1,2\n,,\nResults,,\nslope,0.5,\n")
	readtest.Run(t,
		c("are not averaged", text(blocks), wide, `data:d.csv:8|ingest.after|"Blanked"`),
		c("nor when they are padded", text(padded), wide, "data:d.csv:8|ingest.after"),
		c("the first", text(padded), wide+"ingest.after=Blanked", "u=1 w=2"),
		c("a whole cell counts before a part", text(blocks), wide+"ingest.after=raw", "u=3 w=4"),
		c("the last", text(blocks), wide+"ingest.after=Rat", "u=5 w=6"),
		c("no such text", text(blocks), wide+"ingest.after=Net", `data:ingest.after|"net"`),
		c("results below", results, wide, `data:d.csv:4|ingest.after|"id"`),
		c("named by its header", results, wide+"ingest.after=id", "u=1 w=2"),
		c("a table without the columns", text("A\nid,s,t\nx,1,2\ny,3,4\n\nB\nid,u,w\nx,5,6\n"), wide+"ingest.after=A",
			"data:looks like data"),
	)
}

func TestHeaders(t *testing.T) {
	const wide = "reshape={wide: {into: f}, axes: [id, f], duplicates: mean};"
	const tall = "G_N=2 G_S=1 M_N=4 M_S=3"
	merged := text("id,G,,M,\nx,1,3,10,20\n")
	readtest.Run(t,
		c("two rows", text(",G,G,M,M\nid,S,N,S,N\nx,1,2,3,4\n"), wide+"ingest.header_rows=2", tall),
		c("merged across", text("Plate 3,,,,\n,G,,M,\nid,S,N,S,N\nx,1,2,3,4\n"), wide+"ingest.header_rows=2", tall),
		c("merged down", text("Plate 3,,,,\nid,G,,M,\n,S,N,S,N\nx,1,2,3,4\n"), wide+"ingest.header_rows=2", tall),
		c("as pandas writes them", text("r,G,G,M,M\ns,S,N,S,N\nid,,,,\nx,1,2,3,4\n"), wide+"ingest.header_rows=3", tall),
		c("two rows that are not stated", text(",G,,M,\nid,S,N,S,N\nx,1,2,3,4\n"), wide, "data:ingest.header_rows"),
		c("replicates with no name", merged, wide, "data:column 3|ingest.header_rows"),
		c("the same after the last column", text("id,G,M,\nx,1,2,3\n"), wide+"reshape.wide={from: G, to: M, into: f}", "data:column 4"),
		c("replicates under a merged cell", merged, wide+"ingest.header_rows=1", "G=2 M=15"),
		c("replicates of one name", text("id,G,G,M,M\nx,1,3,10,20\n"), wide, "G=2 M=15"),
		c("an index with no name", text(",id,G,M\n0,x,1,2\n"), wide, "G=1 M=2"),
		c("a title that holds the name", text("id,R17,\n\nid,G,M\nx,1,2\n"), wide, "G=1 M=2"),
		c("pairs of columns", text("id,G,id,M\n1,1,1.0,2\n,,2,4\n"), wide, "1/G=1 1/M=2 2/M=4"),
		c("pairs of one name", text("id,y,id,y\n1,1,1,2\n"), wide, "y=1 y_2=2"),
		c("pairs with titles", text("G,,M,\nid,y,id,y\n1,1,1,2\n\nMethod: scan\n"), wide, "G_y=1 M_y=2"),
		c("pairs that disagree", text("id,G,id,M\n1,1,2,2\n"), wide, `data:d.csv:2|"id"`),
		c("files in different orders", files{"d/1.csv": "id,G,A,M\nx,1,2,3\n", "d/2.csv": "id,A,G,M\ny,2,1,3\n"},
			wide+"ingest.path=d;reshape.wide={from: G, to: M, into: f}", `data:"A"|wide.columns`),
		c("no such column", text("a,b,cc,v\nx,p,q,1\n"), "", `pipeline:"c"|"cc"`),
		c("a value column twice", text("a,b,c,v,v\nx,p,q,1,2\n"), "", "data:both called"),
	)
}

// The sorter's state must carry from chunk to chunk, wherever the odd rows fall.
func TestOddRowsInALongFile(t *testing.T) {
	var rows strings.Builder
	const n = 60_000
	for i := range n {
		if fmt.Fprintf(&rows, "s%d,p,q,%[1]d\n", i); i%997 == 0 {
			rows.WriteString("# checked\n\na,b,c,v\n")
		}
	}
	first := "First\na,b,c,v\n" + strings.ReplaceAll(rows.String(), "a,b,c,v\n", "")
	for contents, set := range map[string]string{
		"a,b,c,v\n" + rows.String() + "\nEnd of the export\n": "",
		first + "\nSecond\na,b,c,v\n" + rows.String():         "ingest.after=First",
	} {
		r := readtest.Read(t, text(contents).In(t, t.TempDir()), set)
		testkit.Check(t, r.Err)
		for i, v := range r.Cells {
			if v != float64(i) || len(r.Cells) != n {
				t.Fatalf("cell %d of %d is %v", i, len(r.Cells), v)
			}
		}
	}
}
