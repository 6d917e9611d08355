package inflate_test

import (
	"bytes"
	standardflate "compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/tfrecord/internal/inflate"
)

// samples returns data of several kinds, each of about size bytes.
func samples(size int) map[string][]byte {
	rng := rand.New(rand.NewPCG(1, 1))
	makers := map[string]func() []byte{
		"noise":  func() []byte { return []byte{byte(rng.Uint32())} },
		"skewed": func() []byte { return []byte{byte(rng.ExpFloat64() * 4)} }, // which needs long codes
		"runs": func() []byte {
			return bytes.Repeat(fmt.Appendf(nil, "%020d", rng.Uint64())[rng.IntN(20):], rng.IntN(99))
		},
		"words": func() []byte { return fmt.Appendf(nil, "%x ", uint32(rng.ExpFloat64()*500)*0x9e3779b1) },
		"records": func() []byte {
			return kit.Framed(kit.Example(kit.Features{"user_id": kit.Ints(rng.Int64N(1e6)), "country_code": kit.Strings(fmt.Sprint("c", rng.IntN(50)))}))
		},
	}
	all := make(map[string][]byte)
	for _, name := range []string{"noise", "skewed", "runs", "words", "records"} {
		for len(all[name]) < size {
			all[name] = append(all[name], makers[name]()...)
		}
	}
	return all
}

type flushingWriter interface {
	io.WriteCloser
	Flush() error
}

// compress flushes once, which makes an empty stored block.
func compress[W flushingWriter](t testing.TB, newWriter func(io.Writer, int) (W, error), level int, data []byte) []byte {
	var out bytes.Buffer
	w := kit.Must(newWriter(&out, level))(t)
	kit.Must(w.Write(data[:len(data)/3]))(t)
	kit.Check(t, w.Flush())
	kit.Must(w.Write(data[len(data)/3:]))(t)
	kit.Check(t, w.Close())
	return out.Bytes()
}

var levels = []int{flate.HuffmanOnly, flate.NoCompression, 1, 6, 9}

func TestEveryKindOfDataAtEveryLevel(t *testing.T) {
	for name, data := range samples(3 * inflate.WindowSize) {
		for _, level := range levels {
			gzipped := compress(t, gzip.NewWriterLevel, level, data)
			zlibbed := compress(t, zlib.NewWriterLevel, level, data)
			for format, r := range map[string]io.Reader{
				"gzip": inflate.NewGzip(bytes.NewReader(slices.Concat(gzipped, gzipped))),
				"zlib": inflate.NewZlib(iotest.DataErrReader(bytes.NewReader(slices.Concat(zlibbed, zlibbed)))),
			} {
				if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, slices.Concat(data, data)) {
					t.Errorf("%s as %s at level %d: %d bytes and %v", name, format, level, len(got), err)
				}
			}
		}
	}
}

func namedGzip(w io.Writer, level int) (*gzip.Writer, error) {
	writer, err := gzip.NewWriterLevel(w, level)
	writer.Header = gzip.Header{Name: "train.tfrecord", Comment: "a comment", Extra: []byte("extra")}
	return writer, err
}

func TestEveryCutAndEveryBadTrailerIsReported(t *testing.T) {
	data := samples(2000)["records"]
	for _, c := range []struct {
		file      []byte
		newReader func(io.Reader) io.Reader
		mismatch  error
	}{
		{compress(t, namedGzip, 6, data), inflate.NewGzip, gzip.ErrChecksum},
		{compress(t, zlib.NewWriterLevel, 6, data), inflate.NewZlib, zlib.ErrChecksum},
	} {
		for size := 1; size < len(c.file); size++ {
			got, err := io.ReadAll(c.newReader(bytes.NewReader(slices.Concat(c.file, c.file[:size]))))
			if !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(got, data) || !bytes.HasPrefix(data, got[len(data):]) {
				t.Fatalf("a cut at %d gives %d bytes and %v", size, len(got), err)
			}
		}
		for _, fromEnd := range []int{1, 4} {
			damaged := bytes.Clone(c.file)
			damaged[len(damaged)-fromEnd] ^= 1
			if got, err := io.ReadAll(c.newReader(bytes.NewReader(damaged))); !errors.Is(err, c.mismatch) || !bytes.Equal(got, data) {
				t.Errorf("a bad trailer gives %d bytes and %v", len(got), err)
			}
		}
	}
}

func TestGzipMayHavePaddingAndAHeaderOfAnyLength(t *testing.T) {
	data := samples(2000)["records"]
	plain := compress(t, gzip.NewWriterLevel, 6, data)
	header := slices.Concat(plain[:10], bytes.Repeat([]byte("n"), 70_000), []byte("\x00a comment\x00"))
	header[3] = 0b11010 // a checksum, a name and a comment
	long := slices.Concat(binary.LittleEndian.AppendUint16(header, uint16(crc32.ChecksumIEEE(header))), plain[10:])
	zeros := make([]byte, 40_000)
	got := kit.Must(io.ReadAll(inflate.NewGzip(bytes.NewReader(slices.Concat(long, zeros, plain, zeros[:1])))))(t)
	if !bytes.Equal(got, slices.Concat(data, data)) {
		t.Errorf("got %d bytes, want twice %d", len(got), len(data))
	}

	long[100] ^= 1
	for _, damaged := range [][]byte{long, slices.Concat(plain, zeros, []byte("other bytes follow"))} {
		if _, err := io.ReadAll(inflate.NewGzip(bytes.NewReader(damaged))); !errors.Is(err, gzip.ErrHeader) {
			t.Errorf("got %v, want %v", err, gzip.ErrHeader)
		}
	}
}

func TestAMatchCannotReachIntoAnEarlierMember(t *testing.T) {
	data := []byte("some words that come again")
	var body bytes.Buffer
	w := kit.Must(flate.NewWriterDict(&body, 9, data))(t)
	kit.Must(w.Write(bytes.Repeat(data, 20)))(t)
	kit.Check(t, w.Close())
	first := compress(t, zlib.NewWriterLevel, 6, data)
	if _, err := io.ReadAll(inflate.NewZlib(bytes.NewReader(slices.Concat(first, first[:2], body.Bytes(), make([]byte, 20))))); !errors.Is(err, inflate.ErrBadDistance) {
		t.Errorf("got %v", err)
	}
}

func TestFlushedBytesArriveWithoutAFurtherRead(t *testing.T) {
	var pipe bytes.Buffer
	w := gzip.NewWriter(&pipe)
	r := inflate.NewGzip(io.MultiReader(&pipe, iotest.ErrReader(errors.New("this read would wait"))))
	for _, data := range samples(5000) {
		kit.Must(w.Write(data))(t)
		kit.Check(t, w.Flush())
		got := make([]byte, len(data))
		if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("wrong bytes, or %v", err)
		}
	}
}

// fuzzLimit keeps fuzzing quick.
const fuzzLimit = 1 << 20

// checkAgainstOthers wants the same from the shortcut as from the general path, which
// is all that single bytes get, and from both the same as from klauspost/compress.
func checkAgainstOthers(t *testing.T, stream []byte) {
	got, err := inflate.Raw(bytes.NewReader(stream), fuzzLimit)
	if len(got) >= fuzzLimit {
		return
	}
	if slowly, slowErr := inflate.Raw(iotest.OneByteReader(bytes.NewReader(stream)), fuzzLimit); !bytes.Equal(got, slowly) || !errors.Is(err, slowErr) {
		t.Fatalf("%d bytes and %v, but by the general path %d and %v", len(got), err, len(slowly), slowErr)
	}
	want, wantErr := io.ReadAll(flate.NewReader(bytes.NewReader(stream)))
	// The library looks ahead, so before a cut it may hold back a symbol or two.
	isCut := errors.Is(wantErr, io.ErrUnexpectedEOF)
	if !bytes.HasPrefix(got, want) || !isCut && len(got) != len(want) || (err == nil) != (wantErr == nil) {
		t.Fatalf("%d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
	}
}

func rawStreams(t testing.TB, size int) (streams [][]byte) {
	for _, data := range samples(size) {
		for _, level := range levels {
			streams = append(streams, compress(t, flate.NewWriter, level, data), compress(t, standardflate.NewWriter, level, data))
		}
	}
	return streams
}

func TestDamageIsMetAsKlauspostMeetsIt(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, stream := range slices.Concat(rawStreams(t, 60), rawStreams(t, 3000)) {
		checkAgainstOthers(t, stream)
		for range 30 {
			damaged := bytes.Clone(stream)
			damaged[rng.IntN(len(damaged))] ^= 1 << rng.IntN(8)
			checkAgainstOthers(t, damaged)
		}
	}
}

func FuzzInflate(f *testing.F) {
	kit.LimitMinimizing(f)
	for _, stream := range slices.Concat(rawStreams(f, 60), rawStreams(f, 1000)) {
		f.Add(stream)
	}
	f.Add(compress(f, flate.NewWriter, 9, samples(2 * inflate.WindowSize)["runs"]))
	f.Fuzz(checkAgainstOthers)
}

func BenchmarkGzip(b *testing.B) {
	for name, data := range samples(8 << 20) {
		file := compress(b, gzip.NewWriterLevel, 7, data)
		for reader, newReader := range map[string]func(io.Reader) io.Reader{
			"ours":      inflate.NewGzip,
			"klauspost": func(src io.Reader) io.Reader { return kit.Must(gzip.NewReader(src))(b) },
		} {
			b.Run(name+"/"+reader, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					kit.Must(io.ReadFull(newReader(bytes.NewReader(file)), data))(b)
				}
			})
		}
	}
}
