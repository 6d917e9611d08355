package testkit

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/minio/highwayhash"
)

// RiegeliBlock is the distance between the headers that interrupt a Riegeli file's chunks.
const RiegeliBlock = 64 << 10

const riegeliBlockHeader, riegeliChunkHeader = 24, 40

// A Riegeli writes such a file in memory. It goes a byte at a time where the reader has formulas.
type Riegeli struct {
	// Codec is 0, 'b', 's' or 'z'.
	Codec byte
	File  []byte

	index           [][]byte // the footer's record for each chunk
	chunks, records int64
}

// NewRiegeli starts a file with its signature.
func NewRiegeli(codec byte) *Riegeli {
	w := &Riegeli{Codec: codec}
	w.Chunk('s', 0, 0, nil)
	return w
}

// ArrayRecord returns a whole file, with that many records in a chunk.
func ArrayRecord(codec byte, groupSize int, records ...[]byte) []byte {
	w := NewRiegeli(codec)
	for group := range slices.Chunk(records, groupSize) {
		w.Records(group...)
	}
	return w.EndArrayRecord()
}

func riegeliHash(data []byte) []byte {
	return binary.LittleEndian.AppendUint64(nil, highwayhash.Sum64(data, []byte("Riegeli/records\nRiegeli/records\n")))
}

func hashed(fields ...uint64) []byte {
	rest, _ := binary.Append(nil, binary.LittleEndian, fields)
	return append(riegeliHash(rest), rest...)
}

// RiegeliHeader returns a chunk's header, whose fields need not be true.
func RiegeliHeader(kind byte, dataSize, records, valuesSize uint64, data []byte) []byte {
	return hashed(dataSize, binary.LittleEndian.Uint64(riegeliHash(data)), records<<8|uint64(kind), valuesSize)
}

// Chunk adds one of any kind.
func (w *Riegeli) Chunk(kind byte, records, valuesSize int, data []byte) {
	begin := len(w.File)
	rest := append(RiegeliHeader(kind, uint64(len(data)), uint64(records), uint64(valuesSize), data), data...)
	var blocks []int
	for len(rest) > 0 || len(w.File) < begin+records || len(w.File)%RiegeliBlock == riegeliBlockHeader {
		switch room := RiegeliBlock - len(w.File)%RiegeliBlock; {
		case room == RiegeliBlock:
			blocks = append(blocks, len(w.File))
			w.File = append(w.File, make([]byte, riegeliBlockHeader)...)
		case len(rest) == 0:
			w.File = append(w.File, 0)
		default:
			w.File = append(w.File, rest[:min(room, len(rest))]...)
			rest = rest[min(room, len(rest)):]
		}
	}
	for _, block := range blocks {
		copy(w.File[block:], hashed(uint64(block-begin), uint64(len(w.File)-block)))
	}
}

// Records adds a simple chunk.
func (w *Riegeli) Records(records ...[]byte) {
	values := bytes.Join(records, nil)
	w.index = append(w.index, slices.Concat(Varint(1, int64(len(w.File))), Varint(2, int64(len(values))), Varint(3, int64(len(records)))))
	w.chunks++
	w.records += int64(len(records))
	var sizes []byte
	for _, record := range records {
		sizes = binary.AppendUvarint(sizes, uint64(len(record)))
	}
	sizes = w.compress(sizes)
	w.Chunk('r', len(records), len(values), slices.Concat(binary.AppendUvarint([]byte{w.Codec}, uint64(len(sizes))), sizes, w.compress(values)))
}

var zstdEncoder, _ = zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))

func (w *Riegeli) compress(data []byte) []byte {
	size := binary.AppendUvarint(nil, uint64(len(data)))
	switch w.Codec {
	case 'z':
		return zstdEncoder.EncodeAll(data, size)
	case 's':
		return append(size, snappy.Encode(nil, data)...)
	case 'b':
		compressed := bytes.NewBuffer(size)
		writer := brotli.NewWriterLevel(compressed, 1)
		_, _ = writer.Write(data) // writes to memory cannot fail
		_ = writer.Close()
		return compressed.Bytes()
	}
	return data
}

// PadTo adds a chunk of padding that ends that far into a block, unless the file already does.
func (w *Riegeli) PadTo(offset int) {
	if len(w.File)%RiegeliBlock == offset {
		return
	}
	size := 0
	for at := len(w.File); size < riegeliChunkHeader || at%RiegeliBlock != offset; at++ {
		if at%RiegeliBlock >= riegeliBlockHeader {
			size++
		}
	}
	w.Chunk('p', 0, 0, make([]byte, size-riegeliChunkHeader))
}

// EndArrayRecord adds the footer and the postscript, and returns the file.
func (w *Riegeli) EndArrayRecord() []byte {
	const magic = 0x71930e704fdae05e
	postscript := append(Varint(1, int64(len(w.File))), Varint(2, magic)...)
	w.Records(append([][]byte{Field(1, Varint(1, 1), Varint(2, w.chunks), Varint(3, w.records))}, w.index...)...)
	w.PadTo(0)
	w.Codec = 0
	w.Records(postscript, postscript, postscript)
	w.PadTo(0)
	return w.File
}
