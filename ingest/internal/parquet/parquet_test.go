package parquet_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/tpipe-dev/tpipe/internal/readtest"
	"github.com/tpipe-dev/tpipe/internal/testkit"
)

func TestEveryLayoutGivesOneTensor(t *testing.T) {
	for name, properties := range map[string][]parquet.WriterProperty{
		"dictionaries":        {parquet.WithCompression(compress.Codecs.Snappy)},
		"plain":               {parquet.WithDictionaryDefault(false), parquet.WithCompression(compress.Codecs.Gzip)},
		"pages of version 2":  {parquet.WithDataPageVersion(parquet.DataPageV2), parquet.WithCompression(compress.Codecs.Zstd)},
		"a group for one row": {parquet.WithMaxRowGroupLength(1)},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			record := readtest.Record(t)
			w, err := pqarrow.NewFileWriter(record.Schema(), &out, parquet.NewWriterProperties(properties...), pqarrow.DefaultWriterProps())
			testkit.Check(t, err)
			testkit.Check(t, w.Write(record))
			testkit.Check(t, w.Close())
			readtest.Run(t, readtest.RecordCases("d.parquet", out.String())...)
		})
	}
}
