// Command measure profiles Go's compressors on made-up inputs, and prints the compressor example's table.
package main

import (
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"log"
	"runtime"
	"slices"
	"time"

	"github.com/andybalholm/brotli"
	fastflate "github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

var levels = []string{"fastest", "default", "better", "best"}

type codec struct {
	name   string
	writer func(w io.Writer, level int) (io.WriteCloser, error) // nil where it has no such level
	reader func(r io.Reader) (io.Reader, error)
}

var codecs = []codec{
	{"flate", func(w io.Writer, level int) (io.WriteCloser, error) {
		return flate.NewWriter(w, []int{1, 5, 7, 9}[level])
	},
		func(r io.Reader) (io.Reader, error) { return flate.NewReader(r), nil }},
	{"flate (klauspost)", func(w io.Writer, level int) (io.WriteCloser, error) {
		return fastflate.NewWriter(w, []int{1, 5, 7, 9}[level])
	},
		func(r io.Reader) (io.Reader, error) { return fastflate.NewReader(r), nil }},
	{"zstd", func(w io.Writer, level int) (io.WriteCloser, error) {
		return zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.EncoderLevel(level+1)), zstd.WithEncoderConcurrency(1))
	}, func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) }},
	{"brotli", func(w io.Writer, level int) (io.WriteCloser, error) {
		return brotli.NewWriterLevel(w, []int{1, 5, 7, 9}[level]), nil
	}, func(r io.Reader) (io.Reader, error) { return brotli.NewReader(r), nil }},
	{"lz4", func(w io.Writer, level int) (io.WriteCloser, error) {
		out := lz4.NewWriter(w)
		return out, out.Apply(lz4.CompressionLevelOption([]lz4.CompressionLevel{lz4.Fast, lz4.Level1, lz4.Level3, lz4.Level5}[level]))
	}, func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }},
	{"s2", func(w io.Writer, level int) (io.WriteCloser, error) {
		if level == 0 {
			return nil, nil
		}
		return s2.NewWriter(w,
			[]s2.WriterOption{s2.WriterConcurrency(1), s2.WriterBetterCompression(), s2.WriterBestCompression()}[level-1],
			s2.WriterConcurrency(1)), nil
	}, func(r io.Reader) (io.Reader, error) { return s2.NewReader(r), nil }},
}

func main() {
	fmt.Println("codec,level,input,metric,value")
	for _, in := range inputs() {
		for _, c := range codecs {
			for level := range levels {
				if err := profile(c, level, in); err != nil {
					log.Fatal(err)
				}
			}
		}
	}
}

func profile(c codec, level int, in input) error {
	if w, err := c.writer(io.Discard, level); w == nil {
		return err
	}
	var packed bytes.Buffer
	packing, allocated, err := cost(func() error {
		packed.Reset()
		w, err := c.writer(&packed, level)
		if err == nil {
			_, err = w.Write(in.data)
		}
		if err != nil {
			return err
		}
		return w.Close()
	})
	if err != nil {
		return err
	}
	unpacking, _, err := cost(func() error {
		r, err := c.reader(bytes.NewReader(packed.Bytes()))
		if err == nil {
			_, err = io.Copy(io.Discard, r)
		}
		return err
	})
	metrics := []string{"compress ns/B", "decompress ns/B", "size B/B", "allocated B/B"}
	for i, total := range []float64{packing, unpacking, float64(packed.Len()), allocated} {
		fmt.Printf("%s,%s,%s,%s,%.4g\n", c.name, levels[level], in.name, metrics[i], total/float64(len(in.data)))
	}
	return err
}

// cost returns the median nanoseconds of five runs, and the bytes that one allocates with its pools empty.
func cost(run func() error) (nanoseconds, allocated float64, err error) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&before)
	err = run()
	runtime.ReadMemStats(&after)
	times := make([]float64, 5)
	for i := 0; i < len(times) && err == nil; i++ {
		began := time.Now()
		err = run()
		times[i] = float64(time.Since(began))
	}
	slices.Sort(times)
	return times[len(times)/2], float64(after.TotalAlloc - before.TotalAlloc), err
}
