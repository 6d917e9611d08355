package riegeli

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/tfrecord"
)

var codecs = []byte{noCodec, zstdCodec, snappyCodec, brotliCodec}

// A reading is what comes of a file when all damage is skipped.
type reading struct {
	records []string
	numbers []int64
	faults  []error
	lost    int64
	err     error // that cannot be skipped
}

func read(name string, file []byte, maxRecords int) reading {
	return readFrom(name, bytes.NewReader(file), maxRecords)
}

func readFrom(name string, file io.Reader, maxRecords int) (got reading) {
	reader := NewReader(name, file)
	var block Block
	for {
		err := reader.ReadBlock(&block, maxRecords, 1<<20, func(int64, int64) {})
		if _, isDamage := errors.AsType[*tfrecord.Error](err); isDamage {
			_, lost := reader.Skip()
			got.lost += lost
			got.faults = append(got.faults, err)
			continue
		}
		if err == nil && (block.Len() == 0 || block.Len() > maxRecords) {
			err = fmt.Errorf("a block has %d records", block.Len())
		}
		if err != nil {
			if err != io.EOF {
				got.err = err
			}
			return got
		}
		block.Unpack()
		for i := range block.Len() {
			start, end, err := block.Record(i)
			if err != nil {
				got.lost++
				got.faults = append(got.faults, err)
				continue
			}
			number, _, _ := block.Position(i)
			got.records = append(got.records, string(block.Bytes()[start:end]))
			got.numbers = append(got.numbers, number)
		}
	}
}

func (got reading) mustBe(t *testing.T, want [][]byte) {
	t.Helper()
	if got.err != nil || len(got.faults) > 0 {
		t.Fatal(got.err, got.faults)
	}
	if !slices.EqualFunc(got.records, want, func(a string, b []byte) bool { return a == string(b) }) {
		t.Fatalf("read %d records, want %d: %.200q", len(got.records), len(want), got.records)
	}
	for i, number := range got.numbers {
		if number != int64(i) {
			t.Fatalf("record %d has the number %d", i, number)
		}
	}
}

func words(count int) (records [][]byte) {
	for i := range count {
		records = append(records, fmt.Appendf(nil, "word %d", i))
	}
	return records
}

func TestTheSignatureIsThatOfTheSpecification(t *testing.T) {
	const want = "83af70d10d884a3f0000000000000000400000000000000091bac23c9287e1a90000000000000000e19f13c0e9b1c37273000000000000000000000000000000"
	kit.Equal(t, []string{fmt.Sprintf("%x", kit.NewRiegeli(0).File)}, []string{want})
}

func TestRandomFilesGiveTheirRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 120 {
		var records [][]byte
		longest := []int{1, 30, 3000, 200_000}[round/4%4]
		for range random.IntN(min(300, 600_000/longest)) {
			records = append(records, bytes.Repeat([]byte{byte(random.IntN(256))}, random.IntN(longest)))
		}
		groupSize := 1 + random.IntN(1<<random.IntN(8))
		file := kit.ArrayRecord(codecs[round%4], groupSize, records...)
		maxRecords := 1 + random.IntN(1<<random.IntN(10))
		read("a.array_record", file, maxRecords).mustBe(t, records)
		read("a.array_record", append(file, file...), maxRecords).mustBe(t, append(records, records...))
	}
}

func TestChunksAtEveryPlaceAroundABoundary(t *testing.T) {
	for distance := -130; distance <= 30; distance++ {
		if distance > 0 && distance <= boundaryHeaderSize {
			continue // no chunk begins there
		}
		// Many empty records make a chunk longer than its bytes.
		for _, records := range [][][]byte{words(1), words(3), make([][]byte, 100), nil} {
			w := kit.NewRiegeli(zstdCodec)
			w.PadTo((distance + boundarySpacing) % boundarySpacing)
			if records != nil {
				w.Records(records...)
			}
			read("plain", w.File, 1000).mustBe(t, records)
			footer := len(w.File)
			file := w.EndArrayRecord()
			readFrom("a.array_record", iotest.HalfReader(bytes.NewReader(file)), 1000).mustBe(t, records)

			file[advance(int64(footer), chunkHeaderSize+1)-1]++
			if got := read("a.array_record", file, 1000); len(got.records) != len(records) || got.lost != 0 || len(got.faults) != 1 {
				t.Fatalf("with a damaged footer at %d: %+v", footer, got)
			}
		}
	}
}

// placesIn returns every offset of a file, but for most of those in its runs of padding.
func placesIn(file []byte) (offsets []int) {
	for offset := range file {
		around := file[max(0, offset-48):min(len(file), offset+48)]
		if offset%4999 == 0 || bytes.Count(around, []byte{0}) < len(around) {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

func TestEveryFlippedByteIsNoticedAndCostsAtMostItsChunk(t *testing.T) {
	const groupSize = 2
	records := words(8)
	for _, codec := range codecs {
		file := kit.ArrayRecord(codec, groupSize, records...)
		for _, offset := range placesIn(file) {
			file[offset] ^= 0x10
			got := read("in", file, 1000)
			isDetected := Detect("in", file)
			file[offset] ^= 0x10

			missing := len(records) - len(got.records)
			isForeign := func(record string) bool { return !strings.HasPrefix(record, "word ") }
			if !isDetected || got.err != nil || len(got.faults) == 0 || missing != 0 && missing != groupSize || slices.ContainsFunc(got.records, isForeign) {
				t.Fatalf("codec %q, offset %d: %+v", codec, offset, got)
			}
			if got.lost != int64(missing) {
				t.Errorf("codec %q, offset %d: %d records are counted as lost, and %d are: %v", codec, offset, got.lost, missing, got.faults)
			}
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	records := words(6)
	file := kit.ArrayRecord(zstdCodec, 2, records...)
	for _, size := range placesIn(file) {
		got := read("a.array_record", file[:size], 1000)
		// A file that ends with its postscript lacks nothing but padding.
		isWhole := size > boundarySpacing && len(got.faults) == 0 && len(got.records) == len(records)
		isReported := len(got.faults) == 1 && errors.Is(got.faults[0], io.ErrUnexpectedEOF)
		if !Detect("a.array_record", file[:size]) || got.err != nil || !isWhole && !isReported {
			t.Fatalf("cut at %d: %+v", size, got)
		}
		// Whatever its name, the index gives no records.
		unnamed := read("in", file[:size], 1000)
		unnamed.faults = nil
		unnamed.mustBe(t, records[:len(got.records)])
	}
}

func TestOnlyTheNameTellsThatThePostscriptIsMissing(t *testing.T) {
	w := kit.NewRiegeli(noCodec)
	w.Records(words(2)...)
	for _, name := range []string{"a.riegeli", "array_record/a", "a.array_record.tfrecord"} {
		read(name, w.File, 10).mustBe(t, words(2))
	}
	kit.Mentions(t, read("a.array_record-00000-of-00001", w.File, 10).faults, "record 2", "cut short", "postscript")
}

func TestDataThatLooksLikeAFooterIsKept(t *testing.T) {
	records := [][]byte{kit.Field(1, varintFields(1, 0, 0)), []byte("more")}
	read("in", kit.ArrayRecord(noCodec, 1, records...), 10).mustBe(t, records)
}

func TestAFileInsideARecordGivesNoRecords(t *testing.T) {
	inner := kit.NewRiegeli(noCodec)
	inner.Records([]byte("inner"))
	w := kit.NewRiegeli(noCodec)
	damaged := len(w.File)
	w.Records(inner.File)
	w.PadTo(0)
	w.Records([]byte("outer"))
	w.File[damaged]++
	kit.Equal(t, read("in", w.File, 10).records, []string{"outer"})
}

func TestALongGapIsEstimated(t *testing.T) {
	records := slices.Repeat(words(10), 10)
	file := kit.ArrayRecord(noCodec, 1, records...)
	const chunkSize = chunkHeaderSize + 3 + len("word 0")
	joined := slices.Concat(file, file)
	clear(file[64+20*chunkSize : 64+50*chunkSize])
	if got := read("a.array_record", file, 1000); len(got.records) != 70 || got.lost != 30 || got.numbers[69] != 99 {
		t.Errorf("%+v", got)
	}
	clear(joined[len(file):][:64+50*chunkSize])
	if got := read("a.array_record", joined, 1000); len(got.records) != 150 || got.lost < 50 || got.lost > 52 {
		t.Errorf("without the second signature: %+v", got)
	}
}

func TestSoundChunksThatCannotBeReadAreRefused(t *testing.T) {
	for want, header := range map[string][]byte{
		"transposed":          kit.RiegeliHeader(transposedChunk, 0, 1, 0, nil),
		"unknown kind":        kit.RiegeliHeader('x', 0, 1, 0, nil),
		"smaller than 2 GiB":  kit.RiegeliHeader(simpleChunk, 10, 1, 2<<30, nil),
		"claims 184467440737": kit.RiegeliHeader(simpleChunk, 1<<64-1, 1, 1, nil),
	} {
		kit.Mentions(t, read("in", append(kit.NewRiegeli(0).File, header...), 10).err, "record 0 (offset 64)", want)
	}
}

func TestAClaimedSizeTakesNoMemory(t *testing.T) {
	const claimed = 1 << 30
	files := [][]byte{
		append(kit.NewRiegeli(0).File, kit.RiegeliHeader(simpleChunk, claimed, 1, 1, nil)...),
		append(kit.NewRiegeli(0).File, kit.RiegeliHeader(simpleChunk, 0, claimed, 0, nil)...),
	}
	frame, _ := (&zstd.Header{SingleSegment: true, HasFCS: true, FrameContentSize: claimed}).AppendTo(nil)
	size := binary.AppendUvarint(nil, claimed)
	for codec, compressed := range map[byte][]byte{noCodec: nil, zstdCodec: frame, snappyCodec: size, brotliCodec: {6}} {
		w := kit.NewRiegeli(0)
		w.Chunk(simpleChunk, 1, claimed, slices.Concat([]byte{codec, 0}, size, compressed))
		files = append(files, w.File)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, file := range files {
		if got := read("in", file, 10); len(got.faults) != 1 || len(got.records) > 0 {
			t.Errorf("%+v", got)
		}
	}
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 16<<20 {
		t.Errorf("it took %d bytes", taken)
	}
}

func TestAFailingSourceIsNoDamage(t *testing.T) {
	failure := errors.New("the disk is gone")
	file := kit.ArrayRecord(noCodec, 1, words(3)...)
	for _, size := range placesIn(file) {
		got := readFrom("in", io.MultiReader(bytes.NewReader(file[:size]), iotest.ErrReader(failure)), 10)
		if !errors.Is(got.err, failure) || len(got.faults) > 0 {
			t.Fatalf("after %d bytes: %+v", size, got)
		}
	}
}

// FuzzReader gives its input right hashes, as a chunk's data, and also reads it as it is.
func FuzzReader(f *testing.F) {
	kit.LimitMinimizing(f)
	const dataStart = 64 + chunkHeaderSize
	for _, codec := range codecs {
		w := kit.NewRiegeli(codec)
		w.Records(words(3)...)
		f.Add(w.File[dataStart:], uint16(3), uint32(18))
		f.Add(kit.ArrayRecord(codec, 2, words(5)...)[:600], uint16(1), uint32(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, records uint16, valuesSize uint32) {
		read("a.array_record", data, 3)
		w := kit.NewRiegeli(0)
		w.Records(words(2)...)
		w.Chunk(simpleChunk, int(records), int(valuesSize%(1<<24)), data)
		w.Records(words(2)...)
		whole, pieces := read("in", w.File, 1<<20), read("in", w.File, 7)
		if whole.err != nil || len(whole.records)+int(whole.lost) != int(records)+4 || !slices.Equal(whole.records, pieces.records) {
			t.Errorf("%+v\n%+v", whole, pieces)
		}
	})
}
