package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
)

type input struct {
	name string
	data []byte
}

// inputs returns half a megabyte of each of several kinds of data.
func inputs() (all []input) {
	const size = 512 << 10
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 4000)
	for i := range words {
		for range 2 + random.IntN(7) {
			words[i] += string(rune('a' + random.IntN(26)))
		}
	}
	zipf := rand.NewZipf(random, 1.2, 2, uint64(len(words)-1))
	add := func(name string, more func(data []byte) []byte) {
		var data []byte
		for len(data) < size {
			data = more(data)
		}
		all = append(all, input{name, data[:size]})
	}
	add("prose", func(b []byte) []byte { return append(append(b, words[zipf.Uint64()]...), ' ') })
	add("json logs", func(b []byte) []byte {
		return fmt.Appendf(b, `{"time":%d,"level":"info","path":"/%s","ms":%d}`+"\n", 1700000000+len(b)/50, words[zipf.Uint64()],
			random.IntN(300))
	})
	add("csv numbers", func(b []byte) []byte {
		return fmt.Appendf(b, "%d,%.3f,%.1f\n", len(b)/16, random.NormFloat64(), 20+random.Float64())
	})
	add("dna", func(b []byte) []byte { return append(b, "ACGT"[random.IntN(4)]) })
	add("sensor floats", func(b []byte) []byte {
		return binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(math.Sin(float64(len(b))/5000)+random.NormFloat64()/1000)))
	})
	add("sorted integers", func(b []byte) []byte { return binary.LittleEndian.AppendUint64(b, uint64(len(b)+random.IntN(8))) })
	add("sparse bytes", func(b []byte) []byte {
		return append(append(b, make([]byte, random.IntN(60))...), byte(random.IntN(256)))
	})
	add("random bytes", func(b []byte) []byte { return binary.LittleEndian.AppendUint64(b, random.Uint64()) })
	return all
}
