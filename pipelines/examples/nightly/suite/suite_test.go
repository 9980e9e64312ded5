package suite

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	keys = rand.New(rand.NewPCG(1, 2)).Perm(2000)
	text = []byte(fmt.Sprint(keys))
)

func TestJoin(t *testing.T) {
	if n := Join([]int{1, 2, 2, 5}, []int{2, 5, 5, 7}, map[int]bool{9: true}); n != 3 {
		t.Errorf("%d matches", n)
	}
}

func BenchmarkJoin(b *testing.B) {
	seen := make(map[int]bool, len(keys))
	for b.Loop() {
		Join(keys[:500], keys, seen)
	}
}

func BenchmarkSort(b *testing.B) {
	sorted := make([]int, len(keys))
	for b.Loop() {
		copy(sorted, keys)
		slices.Sort(sorted)
	}
}

func BenchmarkHash(b *testing.B) {
	for b.Loop() {
		sha256.Sum256(text)
	}
}

func BenchmarkEncode(b *testing.B) {
	encoded := make([]byte, 2*len(text))
	for b.Loop() {
		base64.StdEncoding.Encode(encoded, text)
	}
}

func BenchmarkFormat(b *testing.B) {
	digits := make([]byte, 0, 32)
	for b.Loop() {
		for _, key := range keys {
			digits = strconv.AppendFloat(digits[:0], float64(key)/7, 'g', -1, 64)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	words := strings.Fields(strings.Trim(string(text), "[]"))
	for b.Loop() {
		for _, word := range words {
			_, _ = strconv.ParseFloat(word, 64)
		}
	}
}

func BenchmarkSplit(b *testing.B) {
	for b.Loop() {
		for word := range bytes.FieldsSeq(text) {
			_ = word
		}
	}
}

func BenchmarkMatch(b *testing.B) {
	pattern := regexp.MustCompile(`\d+7 \d*77 9x`)
	for b.Loop() {
		pattern.Match(text)
	}
}

func BenchmarkValidate(b *testing.B) {
	list := bytes.ReplaceAll(text, []byte(" "), []byte(","))
	for b.Loop() {
		json.Valid(list)
	}
}

func BenchmarkCompress(b *testing.B) {
	w, _ := flate.NewWriter(io.Discard, flate.BestSpeed)
	for b.Loop() {
		w.Reset(io.Discard)
		_, _ = w.Write(text)
		_ = w.Close()
	}
}

func BenchmarkSearch(b *testing.B) {
	sorted := slices.Sorted(slices.Values(keys))
	for b.Loop() {
		for _, key := range keys {
			_, _ = slices.BinarySearch(sorted, key)
		}
	}
}

func BenchmarkCount(b *testing.B) {
	counts := make(map[int]int, 256)
	for b.Loop() {
		for _, key := range keys {
			counts[key%256]++
		}
	}
}
