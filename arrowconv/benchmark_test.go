package arrowconv

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// benchmarkRecords makes one record of each kind of data.
var benchmarkRecords = []struct {
	name string
	make func(rng *rand.Rand) []byte
}{
	{"tabular", func(rng *rand.Rand) []byte {
		var entries [][]byte
		for _, i := range rng.Perm(40)[:38] {
			if i < 14 {
				entries = append(entries, kit.Entry(fmt.Sprint("number-", i), kit.Floats(rng.Float32())))
			} else {
				entries = append(entries, kit.Entry(fmt.Sprint("category-", i), kit.Strings(fmt.Sprintf("%08x", rng.Uint32()))))
			}
		}
		return kit.Field(1, entries...)
	}},
	{"tokens", func(rng *rand.Rand) []byte {
		return kit.Example(kit.Features{"tokens": kit.Ints(zipf(rng, 16+rng.IntN(200))...)})
	}},
	{"sparse", func(rng *rand.Rand) []byte {
		features := make(kit.Features)
		for range 20 {
			features[fmt.Sprint("user/history/long_feature_name/id_", rng.IntN(500))] = kit.Ints(zipf(rng, 1+rng.IntN(4))...)
		}
		return kit.Example(features)
	}},
	{"text", func(rng *rand.Rand) []byte {
		return kit.Example(kit.Features{"text": kit.Strings(strings.Repeat("Some wörds in a row. ", rng.IntN(400)))})
	}},
	{"tiny", func(rng *rand.Rand) []byte { return kit.Example(kit.Features{"n": kit.Ints(zipf(rng, 1)...)}) }},
	{"sequences", func(rng *rand.Rand) []byte {
		lists := make(kit.Lists)
		for range 10 + rng.IntN(80) {
			lists["item"] = append(lists["item"], kit.Ints(zipf(rng, 1)...))
			lists["signal"] = append(lists["signal"], kit.Floats(make([]float32, 8)...))
			lists["tags"] = append(lists["tags"], kit.Ints(zipf(rng, rng.IntN(6))...))
		}
		return kit.Sequence(nil, lists)
	}},
}

func zipf(rng *rand.Rand, n int) (values []int64) {
	for range n {
		values = append(values, int64(math.Pow(30000, rng.Float64())))
	}
	return values
}

func benchmarkEachKind(b *testing.B, run func(b *testing.B, paths []string, opts ...Option)) {
	for _, kind := range benchmarkRecords {
		b.Run(kind.name, func(b *testing.B) {
			var file []byte
			for rng := rand.New(rand.NewPCG(1, 1)); len(file) < 32<<20; {
				file = append(file, kit.Framed(kind.make(rng))...)
			}
			paths, files := inMemory(file)
			b.SetBytes(int64(len(file)))
			run(b, paths, files, WithWorkers(1))
		})
	}
}

func BenchmarkDecode(b *testing.B) {
	benchmarkEachKind(b, func(b *testing.B, paths []string, opts ...Option) {
		spec := kit.Must(Infer(b.Context(), paths, opts...))(b)
		for b.Loop() {
			r := kit.Must(Open(b.Context(), paths, spec, opts...))(b)
			for r.Next() {
				_ = r.RecordBatch()
			}
			kit.Check(b, r.Err())
			r.Release()
		}
	})
}

func BenchmarkInfer(b *testing.B) {
	benchmarkEachKind(b, func(b *testing.B, paths []string, opts ...Option) {
		for b.Loop() {
			kit.Must(Infer(b.Context(), paths, opts...))(b)
		}
	})
}

func BenchmarkAppendAll(b *testing.B) {
	for _, kind := range benchmarkRecords {
		b.Run(kind.name, func(b *testing.B) {
			var records [][]byte
			size := 0
			for rng := rand.New(rand.NewPCG(1, 1)); size < 32<<20; {
				record := kind.make(rng)
				records = append(records, record)
				size += len(record) + 16 // as framed, to compare with BenchmarkDecode
			}
			paths, files := inMemory(kit.Framed(records...))
			d := kit.Must(NewDecoder(kit.Must(Infer(b.Context(), paths, files))(b)))(b)
			defer d.Release()
			b.SetBytes(int64(size))
			for b.Loop() {
				for part := range slices.Chunk(records, len(records)/16) {
					kit.Must(d.AppendAll(part))(b)
					d.Flush().Release()
				}
			}
		})
	}
}

// BenchmarkContainers reads the same sentences from one zstd TFRecord file, and from ArrayRecord files with a zstd chunk for each record or group.
func BenchmarkContainers(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	vocabulary := make([]string, 30000)
	for i := range vocabulary {
		for range 2 + rng.IntN(8) {
			vocabulary[i] += string("eeettaaooiinnsshrdlcumwfgypbvk"[rng.IntN(30)])
		}
	}
	for _, words := range []int{20, 200, 2000} {
		var records [][]byte
		for range 10_000_000 / words {
			var text []string
			for _, word := range zipf(rng, words/2+rng.IntN(words)) {
				text = append(text, vocabulary[word])
			}
			records = append(records, kit.Example(kit.Features{"text": kit.Strings(strings.Join(text, " ")), "label": kit.Ints(zipf(rng, 1)...)}))
		}
		spec := kit.Spec(`{'features': [{'name': 'text', 'kind': 'fixed_len', 'dtype': 'utf8'}, {'name': 'label', 'kind': 'fixed_len', 'dtype': 'int64'}]}`)
		framed := kit.Framed(records...)
		for name, file := range map[string][]byte{
			"tfrecord":  kit.Must(zstd.NewWriter(nil))(b).EncodeAll(framed, nil),
			"group=1":   kit.ArrayRecord('z', 1, records...),
			"group=256": kit.ArrayRecord('z', 256, records...),
		} {
			b.Run(fmt.Sprintf("words=%d/%s", words, name), func(b *testing.B) {
				paths, files := inMemory(file)
				b.SetBytes(int64(len(framed)))
				for b.Loop() {
					reader := kit.Must(Open(b.Context(), paths, spec, files))(b)
					for reader.Next() {
					}
					kit.Check(b, reader.Err())
					reader.Release()
				}
			})
		}
	}
}
