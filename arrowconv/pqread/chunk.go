package pqread

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A chunk reads the pages of one leaf in one row group.
type chunk struct {
	leaf     *node
	metadata *format.ColumnMetaData
	section  *io.SectionReader
	source   *bufio.Reader
	// unread counts the levels in the pages to come, and left those of the current page.
	unread int64
	left   int

	stored, decompressed []byte
	dictionary           *values

	repetitions, definitions runs[byte]
	// The page's values are the entries of lookUp at its indices. If that is nil, they are own, from taken on.
	lookUp  *values
	indices runs[int32]
	own     values
	taken   int
}

func newChunk(f *file, leaf *node, stored *format.ColumnChunk, bufferSize int64) (*chunk, error) {
	metadata := &stored.MetaData
	switch {
	case stored.CryptoMetadata.Value != nil:
		return nil, unreadableError{errors.New("it is encrypted; leave it out")}
	case stored.FilePath != "":
		return nil, unreadableError{fmt.Errorf("its pages are in another file, %q; give that one", stored.FilePath)}
	case metadata.Type != leaf.values.physical:
		return nil, errors.New("its type is not that of the schema")
	}
	start := metadata.DataPageOffset
	if dictionary := metadata.DictionaryPageOffset; dictionary > 0 && (dictionary < start || start == 0) {
		start = dictionary
	}
	// The levels tell where the chunk ends, since old writers stored too small a size.
	c := &chunk{leaf: leaf, metadata: metadata, section: f.from(start), unread: metadata.NumValues}
	c.source = bufio.NewReaderSize(c.section, int(min(bufferSize, metadata.TotalCompressedSize)))
	return c, nil
}

func (c *chunk) memory() int {
	size := c.source.Size() + cap(c.stored) + cap(c.decompressed) + c.own.memory()
	if c.dictionary != nil {
		size += c.dictionary.memory() + len(c.dictionary.data)
	}
	return size
}

// hasMore moves to the next page with levels if the current one has none left.
func (c *chunk) hasMore() (bool, error) {
	for c.left == 0 && c.unread > 0 {
		_, start, _ := c.section.Outer()
		read, _ := c.section.Seek(0, io.SeekCurrent) // which cannot fail
		start += read - int64(c.source.Buffered())
		if err := c.readPage(); err != nil {
			return false, fmt.Errorf("the page at byte %d: %w", start, err)
		}
	}
	return c.left > 0, nil
}

func (c *chunk) readPage() error {
	// A page of this size is tried even if the chunk says that it is smaller.
	const trustedSize = 16 << 20
	var header format.PageHeader
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(c.source)).Decode(&header); err != nil {
		return err
	}
	storedSize, size := int64(header.CompressedPageSize), int64(header.UncompressedPageSize)
	if min(storedSize, size) < 0 || storedSize > c.section.Size() || size > max(c.metadata.TotalUncompressedSize, trustedSize) {
		return errPageSize
	}
	c.stored = resized(c.stored, int(storedSize))
	if _, err := io.ReadFull(c.source, c.stored); err != nil {
		return err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(c.stored) {
		return errors.New("it does not match its checksum")
	}
	switch {
	case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid:
		return c.readDictionary(&header.DictionaryPageHeader.V, int(size))
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		return c.startV1(&header.DataPageHeader.V, int(size))
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		return c.startV2(&header.DataPageHeaderV2.V, int(size))
	case header.Type == format.IndexPage:
		return nil
	}
	return errors.New("it is of no known kind")
}

// maxKeptBuffer is above the size of usual pages. A larger buffer is not kept for smaller contents, or every column would hold on to its largest.
const maxKeptBuffer = 4 << 20

func resized(buffer []byte, size int) []byte {
	const slack = 32 // the fastest loops of the decompressors write past the end
	if cap(buffer) < size+slack || cap(buffer) > max(maxKeptBuffer, 2*size) {
		return make([]byte, size, size+size/8+slack)
	}
	return buffer[:size]
}

// contents returns some of the stored bytes after decompression.
func (c *chunk) contents(stored []byte, size int) ([]byte, error) {
	if c.metadata.Codec == format.Uncompressed || size == 0 {
		return stored, nil
	}
	if cap(c.stored) > maxKeptBuffer {
		c.stored = nil
	}
	c.decompressed = resized(c.decompressed, size)
	return c.decompressed, decompress(c.metadata.Codec, c.decompressed, stored)
}

func (c *chunk) readDictionary(header *format.DictionaryPageHeader, size int) error {
	page, err := c.contents(c.stored, size)
	if err != nil {
		return err
	}
	c.dictionary = new(values)
	if err := c.dictionary.decode(c.leaf.values, format.Plain, page[:min(size, len(page))], int(header.NumValues)); err != nil {
		return err
	}
	// The dictionary may lie in these, and they are most likely larger than the pages to come.
	c.stored, c.decompressed = nil, nil
	return nil
}

func (c *chunk) startV1(header *format.DataPageHeader, size int) error {
	page, err := c.contents(c.stored, size)
	if err != nil {
		return err
	}
	count := int(header.NumValues)
	page = startLevelsV1(&c.repetitions, c.leaf.lists, header.RepetitionLevelEncoding, page, count)
	page = startLevelsV1(&c.definitions, c.leaf.present, header.DefinitionLevelEncoding, page, count)
	return c.startValues(header.Encoding, page, count)
}

// startLevelsV1 takes count levels of at most highest from the start of a page, and returns the rest. It panics if that is too short.
func startLevelsV1(levels *runs[byte], highest byte, code format.Encoding, page []byte, count int) []byte {
	switch {
	case highest == 0:
		return page
	case code != format.BitPacked:
		encoded, rest := cutPrefixed(page)
		startLevels(levels, highest, encoded)
		return rest
	}
	decoder := bitpacked.Encoding{BitWidth: bits.Len8(highest)}
	size := (count*decoder.BitWidth + 7) / 8
	levels.reset(nil, 0, nil)
	levels.ready, _ = decoder.DecodeLevels(nil, slices.Clip(page)[:size]) // any bits are levels
	return page[size:]
}

// cutPrefixed splits off some bytes that follow their number. It panics if there are too few.
func cutPrefixed(page []byte) (prefixed, rest []byte) {
	end := 4 + int(binary.LittleEndian.Uint32(page))
	return page[4:end], page[end:]
}

func startLevels(levels *runs[byte], highest byte, encoded []byte) {
	decoder := &rle.Encoding{BitWidth: bits.Len8(highest)}
	levels.reset(encoded, decoder.BitWidth, decoder.DecodeLevels)
}

// startV2 is for a page whose levels are never compressed.
func (c *chunk) startV2(header *format.DataPageHeaderV2, size int) (err error) {
	middle := int(header.RepetitionLevelsByteLength)
	end := middle + int(header.DefinitionLevelsByteLength)
	startLevels(&c.repetitions, c.leaf.lists, c.stored[:middle])
	startLevels(&c.definitions, c.leaf.present, c.stored[middle:end])
	page := c.stored[end:]
	if !header.IsCompressed.Valid || header.IsCompressed.V {
		page, err = c.contents(page, size-end)
	}
	if err != nil {
		return err
	}
	return c.startValues(header.Encoding, page[:min(size-end, len(page))], int(header.NumValues))
}

func (c *chunk) startValues(code format.Encoding, page []byte, count int) error {
	if count < 0 || int64(count) > c.unread {
		return errors.New("it has more values than its column")
	}
	c.unread -= int64(count)
	c.left = count
	c.taken = 0
	c.lookUp = nil
	isIndexed := code == format.RLEDictionary || code == format.PlainDictionary //nolint:staticcheck // writers still use the older name
	switch {
	case len(page) == 0:
		code = format.Plain // it has only nulls
	case isIndexed && c.dictionary == nil:
		return errors.New("its dictionary is missing")
	case isIndexed:
		c.startIndices(c.dictionary, int(page[0]), page[1:])
		return nil
	case code == format.RLE && c.leaf.values.physical == format.Boolean:
		encoded, _ := cutPrefixed(page)
		c.startIndices(booleans, 1, encoded)
		return nil
	}
	return c.own.decode(c.leaf.values, code, page, count)
}

func (c *chunk) startIndices(lookUp *values, bitWidth int, encoded []byte) {
	c.lookUp = lookUp
	c.indices.reset(encoded, bitWidth, (&rle.Encoding{BitWidth: bitWidth}).DecodeInt32)
}
