package arrowfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
	"github.com/tpipe-dev/tpipe/pipelines/convert"
)

// Any four bytes of a file may be a count, by which a library would allocate.
func TestADamagedCountTakesNoMemory(t *testing.T) {
	dir := testkit.Files{"x.npy": readtest.LittleNPY("<f4", "2, 1, 1", []float32{1, 2})}.In(t, t.TempDir())
	written := func(name string) []byte {
		job := convert.Job{In: filepath.Join(dir, "x.npy"), Out: filepath.Join(dir, name), Axes: []string{"a", "b", "c"}, Value: "v"}
		_, err := job.Run(t.Context())
		testkit.Check(t, err)
		contents, err := os.ReadFile(job.Out)
		testkit.Check(t, err)
		return contents
	}
	arrow, step := written("x.arrow"), 4
	if testing.Short() {
		step = 28
	}
	for name, whole := range map[string][]byte{"file.arrow": arrow, "stream.arrow": arrow[8:]} {
		for at := 0; at+4 <= len(whole); at += step {
			var before, after runtime.MemStats
			testkit.Check(t, os.WriteFile(filepath.Join(dir, name), slices.Concat(whole[:at+3], []byte{0x01}, whole[at+4:]), 0o666))
			runtime.ReadMemStats(&before)
			err := readtest.Read(t, dir, "ingest.path="+name).Err
			runtime.ReadMemStats(&after)
			if taken := after.TotalAlloc - before.TotalAlloc; taken > 200<<20 || err != nil && problem.KindOf(err) == problem.System {
				t.Fatalf("%s, damaged at %d, takes %d bytes and gives %v", name, at, taken, err)
			}
		}
	}
}

func TestFilesAndStreamsGiveOneTensor(t *testing.T) {
	record := readtest.Record(t)
	var file, stream strings.Builder
	w, err := ipc.NewFileWriter(&file, ipc.WithSchema(record.Schema()), ipc.WithZstd())
	testkit.Check(t, err)
	s := ipc.NewWriter(&stream, ipc.WithSchema(record.Schema()))
	for _, part := range []arrow.RecordBatch{record.NewSlice(0, 1), record.NewSlice(1, 3)} {
		testkit.Check(t, errors.Join(w.Write(part), s.Write(part)))
	}
	testkit.Check(t, errors.Join(w.Close(), s.Close()))
	readtest.Run(t, readtest.RecordCases("d.feather", file.String())...)
	readtest.Run(t, readtest.RecordCases("d.arrows", stream.String())...)
}
