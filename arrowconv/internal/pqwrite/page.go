package pqwrite

import (
	"bytes"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/klauspost/compress/s2"
)

var errPageTooLarge = errors.New("a value is too large for a Parquet page of 2 GiB")

// A page is ready for the file.
type page struct {
	header, body []byte
	memory       []byte // from the allocator; it holds body
	rawSize      int    // with the header, before compression
	encoding     parquet.Encoding
	isDictionary bool
}

// A pager compresses pages, and has arrow-go write their headers.
type pager struct {
	mem         memory.Allocator
	compression compress.Compression
	codec       compress.Codec
	writer      file.PageWriter
	sink        headerSink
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
		body: whole, memory: whole, rawSize: p.sink.Len() - p.sink.lastWrite + len(values),
		encoding: parquet.Encodings.Plain, isDictionary: true,
	})
	return nil
}

func (p *pager) addDataPage(j *job, body []byte, entries int, encoding parquet.Encoding) error {
	if len(body) > math.MaxInt32 {
		return errPageTooLarge
	}
	j.pages = append(j.pages, page{encoding: encoding})
	added := &j.pages[len(j.pages)-1]
	if added.memory, added.body = p.compress(body); len(added.body) > math.MaxInt32 {
		return errPageTooLarge
	}
	p.sink.Reset()
	p.sink.body = added.body
	raw := file.NewDataPageV1(memory.NewBufferBytes(added.body), int32(entries), encoding,
		parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(body)))
	defer raw.Release()
	_, err := p.writer.WriteDataPage(raw)
	added.header, added.rawSize, p.sink.body = bytes.Clone(p.sink.Bytes()), p.sink.Len()+len(body), nil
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
