package pqwrite

import (
	"maps"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

// A chunkSummary is the sum of a chunk's pages, from which its metadata and its page index are written.
type chunkSummary struct {
	leaf       *leaf
	dictionary *writtenPage // nil for none
	dataPages  []writtenPage

	entries, values, storedSize, rawSize int64
	bounds                               statistics
	pagesByForm                          map[pageForm]int
}

func summarize(l *leaf, pages []writtenPage) *chunkSummary {
	s := &chunkSummary{leaf: l, dataPages: pages, pagesByForm: make(map[pageForm]int)}
	if pages[0].form == dictionaryForm {
		s.dictionary = &pages[0]
		s.dataPages = pages[1:]
	}
	for _, p := range pages {
		s.storedSize += p.storedSize
		s.rawSize += p.rawSize
		s.pagesByForm[p.form]++
	}
	for _, p := range s.dataPages {
		s.entries += int64(p.entries)
		s.values += int64(p.values)
		s.bounds.merge(p.bounds)
	}
	return s
}

// describe writes a ColumnMetaData.
func (s *chunkSummary) describe(t *thriftWriter, compression Compression) {
	forms := slices.Sorted(maps.Keys(s.pagesByForm))
	encodings := []encoding{rleEncoding} // of the levels
	for _, form := range forms {
		if !slices.Contains(encodings, form.encoding()) {
			encodings = append(encodings, form.encoding())
		}
	}
	t.int32(1, int(s.leaf.physical))
	t.list(2, thrift.I32, len(encodings), func(i int) { t.int32Value(int(encodings[i])) })
	t.list(3, thrift.STRING, len(s.leaf.nodeNames), func(i int) { t.binaryValue([]byte(s.leaf.nodeNames[i])) })
	t.int32(4, int(compression))
	t.int64(5, s.entries)
	t.int64(6, s.rawSize)
	t.int64(7, s.storedSize)
	t.int64(9, s.dataPages[0].offset)
	if s.dictionary != nil {
		t.int64(11, s.dictionary.offset)
	}
	t.structure(12, func() { s.describeStatistics(t) })
	// These counts tell a reader whether the dictionary has all the values, and so may rule the chunk out.
	t.structures(13, len(forms), func(i int) {
		t.int32(1, forms[i].pageType())
		t.int32(2, int(forms[i].encoding()))
		t.int32(3, s.pagesByForm[forms[i]])
	})
}

// describeStatistics writes a Statistics.
func (s *chunkSummary) describeStatistics(t *thriftWriter) {
	t.int64(3, s.entries-s.values)
	if bounds, ok := s.bounds.encode(s.leaf, maxBoundSize); ok {
		t.binary(5, bounds.most)
		t.binary(6, bounds.least)
		t.bool(7, bounds.isMostExact)
		t.bool(8, bounds.isLeastExact)
	}
	// Without this count, a reader must take it that there are NaNs.
	if s.leaf.isFloat() {
		t.int64(9, s.bounds.nans)
	}
}

// columnIndex returns a ColumnIndex, which has each page's bounds. It is nil if some page has values but no bounds.
func (s *chunkSummary) columnIndex(t *thriftWriter) []byte {
	pages := s.dataPages
	bounds := make([]encodedBounds, len(pages))
	for i, p := range pages {
		var ok bool
		bounds[i], ok = p.bounds.encode(s.leaf, p.boundSize())
		if !ok && p.values > 0 {
			return nil
		}
	}
	const unordered = 0 // the BoundaryOrder that is always true
	return t.message(func() {
		t.list(1, thrift.BOOL, len(pages), func(i int) { t.boolValue(pages[i].values == 0) })
		t.list(2, thrift.STRING, len(pages), func(i int) { t.binaryValue(bounds[i].least) })
		t.list(3, thrift.STRING, len(pages), func(i int) { t.binaryValue(bounds[i].most) })
		t.int32(4, unordered)
		t.list(5, thrift.I64, len(pages), func(i int) { t.int64Value(int64(pages[i].entries - pages[i].values)) })
		if s.leaf.isFloat() {
			t.list(8, thrift.I64, len(pages), func(i int) { t.int64Value(pages[i].bounds.nans) })
		}
	})
}

func (p *writtenPage) boundSize() int {
	if p.rawSize >= blobSize*int64(p.values) && p.form == plainForm {
		return blobBoundSize
	}
	return maxBoundSize
}

// offsetIndex returns an OffsetIndex, which has each page's place and first row.
func (s *chunkSummary) offsetIndex(t *thriftWriter) []byte {
	var firstRow int64
	return t.message(func() {
		t.structures(1, len(s.dataPages), func(i int) {
			p := &s.dataPages[i]
			t.int64(1, p.offset)
			t.int32(2, int(p.storedSize))
			t.int64(3, firstRow)
			firstRow += int64(p.rows)
		})
	})
}
