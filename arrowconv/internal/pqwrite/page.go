package pqwrite

import (
	"errors"
	"hash/crc32"
	"math"
)

var errPageTooLarge = errors.New("a value is too large for a Parquet page of 2 GiB")

// pageForm is what a page's body holds.
type pageForm uint8

const (
	plainForm      pageForm = iota // gathered values
	narrowForm                     // narrow integers, that will be the indices of a full dictionary
	indexForm                      // encoded indices
	dictionaryForm                 // the values of a dictionary
)

// encoding is one of two that every reader knows. fastparquet silently misreads DELTA_BINARY_PACKED, and Spark refuses BYTE_STREAM_SPLIT.
func (f pageForm) encoding() encoding {
	if f == indexForm {
		return dictionaryEncoding
	}
	return plainEncoding
}

type pageCounts struct{ rows, entries, values int }

// A page is a data page or a dictionary, on its way to the file.
type page struct {
	pageCounts
	form    pageForm
	isFirst bool // of its chunk's data pages
	bounds  statistics
	// levels and body are the page's contents: as they are until it is encoded, and then compressed.
	levels []byte
	body   body

	rawSize  int // before compression
	checksum uint32
	// isFinished is set when the page is ready for the file. The pool's lock guards it.
	isFinished bool
}

func (p *page) storedSize() int64 { return int64(len(p.levels) + p.body.size()) }

// encode does all that needs no other page.
func (p *page) encode(l *leaf, compression Compression, scratch *scratch) error {
	if p.storedSize() > math.MaxInt32 {
		return errPageTooLarge
	}
	switch p.form {
	case plainForm:
		p.findBounds(l)
		if l.physical == booleanType {
			packBooleans(p.body.flatten())
		}
	case narrowForm:
		p.bounds.addNarrow(l, p.body.inOnePiece())
		scratch.encoded = l.appendAsIndices(scratch.encoded[:0], p)
		p.body.replace(scratch.encoded)
		p.form = indexForm
	default: // it is encoded already
	}
	p.rawSize = int(p.storedSize())
	if err := scratch.compressor.compress(p, compression); err != nil {
		return err
	}
	if p.storedSize() > math.MaxInt32 || p.rawSize > math.MaxInt32 {
		return errPageTooLarge
	}
	p.body.own.shrink()
	p.checksum = crc32.ChecksumIEEE(p.levels)
	for part := range p.body.parts() {
		p.checksum = crc32.Update(p.checksum, crc32.IEEETable, part)
	}
	return nil
}

// findBounds bounds the gathered values, unless that was done.
func (p *page) findBounds(l *leaf) {
	if p.bounds.hasBounds || p.values == 0 {
		return
	}
	switch l.physical {
	case booleanType:
		p.bounds.addBounds(intBounds(p.body.inOnePiece()))
	case byteArrayType:
		var bounds stringBounds
		from := 0
		for _, blob := range p.body.loans {
			bounds.addGathered(p.body.own.all[from : blob.at-lengthSize])
			bounds.add(blob.data)
			from = blob.at
		}
		bounds.addGathered(p.body.own.bytes()[from:])
		p.bounds = bounds.statistics()
	default:
		for part := range p.body.parts() {
			p.bounds.addNumbers(l, part)
		}
	}
}
