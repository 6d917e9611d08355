package pqwrite

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/klauspost/compress/s2"
)

var errPageTooLarge = errors.New("a value is too large for a Parquet page of 2 GiB")

// A page is ready for the file.
type page struct {
	parts        [][]byte // the header first; the rest lie in memory or in the row group's batches
	memory       []byte   // from the allocator
	rawSize      int      // with the header, before compression
	encoding     parquet.Encoding
	isDictionary bool
}

func (p page) size() (size int) {
	for _, part := range p.parts {
		size += len(part)
	}
	return size
}

// A pager compresses pages, and has arrow-go write their headers.
type pager struct {
	mem             memory.Allocator
	compression     compress.Compression
	codec           compress.Codec
	writer          file.PageWriter
	sink            headerSink
	standIn, window []byte
}

// headerSink keeps what arrow-go writes, except for a body that we already hold.
type headerSink struct {
	bytes.Buffer
	body      []byte
	lastWrite int // a page's body comes last, in one piece
}

func (s *headerSink) Write(p []byte) (int, error) {
	s.lastWrite = len(p)
	if len(p) > 0 && len(p) == len(s.body) && &p[0] == &s.body[0] {
		return len(p), nil
	}
	return s.Buffer.Write(p)
}

func (s *headerSink) Tell() int64 { return 0 }

func newPager(mem memory.Allocator, compression compress.Compression) (p *pager, err error) {
	p = &pager{mem: mem, compression: compression}
	if p.codec, err = compress.GetCodec(compression); err != nil {
		return nil, err
	}
	p.writer, err = file.NewPageWriter(&p.sink, compression, compress.DefaultCompressionLevel, nil, 0, 0, mem, false, nil, nil)
	return p, err
}

// addDictionaryPage leaves the compression to arrow-go, which takes these pages no other way.
func (p *pager) addDictionaryPage(j *job, values []byte, count int) error {
	p.sink.Reset()
	raw := file.NewDictionaryPage(memory.NewBufferBytes(values), int32(count), parquet.Encodings.Plain)
	defer raw.Release()
	if _, err := p.writer.WriteDictionaryPage(raw); err != nil {
		return err
	}
	whole := p.mem.Allocate(p.sink.Len())
	copy(whole, p.sink.Bytes())
	j.pages = append(j.pages, page{
		parts: [][]byte{whole}, memory: whole, rawSize: p.sink.Len() - p.sink.lastWrite + len(values),
		encoding: parquet.Encodings.Plain, isDictionary: true,
	})
	return nil
}

func (p *pager) addDataPage(j *job, body []byte, entries int, encoding parquet.Encoding) error {
	if len(body) > math.MaxInt32 {
		return errPageTooLarge
	}
	memory, compressed := p.compress(body)
	return p.addPage(j, page{parts: [][]byte{compressed}, memory: memory, rawSize: len(body), encoding: encoding}, entries)
}

// addPage puts the header before a data page's body.
func (p *pager) addPage(j *job, added page, entries int) error {
	j.pages = append(j.pages, added)
	size := added.size()
	if size > math.MaxInt32 {
		return errPageTooLarge
	}
	// arrow-go takes the size from a body in one piece, which the sink never reads.
	if p.sink.body = added.parts[0]; len(added.parts) > 1 {
		p.standIn = slices.Grow(p.standIn[:0], size)
		p.sink.body = p.standIn[:size]
	}
	p.sink.Reset()
	raw := file.NewDataPageV1(memory.NewBufferBytes(p.sink.body), int32(entries), added.encoding,
		parquet.Encodings.RLE, parquet.Encodings.RLE, int32(added.rawSize))
	defer raw.Release()
	_, err := p.writer.WriteDataPage(raw)
	added.parts, added.rawSize = slices.Insert(added.parts, 0, bytes.Clone(p.sink.Bytes())), added.rawSize+p.sink.Len()
	j.pages[len(j.pages)-1], p.sink.body = added, nil
	return err
}

func (p *pager) compress(body []byte) (memory, compressed []byte) {
	switch p.compression {
	case compress.Codecs.Uncompressed:
		memory = p.mem.Allocate(len(body))
		return memory, memory[:copy(memory, body)]
	case compress.Codecs.Snappy:
		// arrow-go's snappy is the slower "better" mode.
		memory = p.mem.Allocate(s2.MaxEncodedLen(len(body)))
		return memory, s2.EncodeSnappy(memory, body)
	default:
		memory = p.mem.Allocate(int(p.codec.CompressBound(int64(len(body)))))
		return memory, p.codec.EncodeLevel(memory[:0], body, compress.DefaultCompressionLevel)
	}
}
