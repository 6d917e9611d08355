package pqwrite

import (
	"bufio"
	"io"
	"slices"
)

const magic = "PAR1"

// The values of PageType.
const (
	dataPageType       = 0
	dictionaryPageType = 2
)

// A partsWriter takes several slices at once, so that they need neither a copy nor a system call each.
type partsWriter interface {
	WriteParts(parts [][]byte) error
}

// A fileWriter lays pages out in the file, and gathers what the footer says of them.
type fileWriter struct {
	out         *bufio.Writer
	direct      partsWriter // the same destination, if it has that method
	offset      int64
	layout      *layout
	compression Compression
	thrift      *thriftWriter

	// pages are those of the current chunk, and group is the current row group.
	pages  []writtenPage
	group  writtenGroup
	groups []writtenGroup
}

// A writtenPage is what a chunk's metadata needs of a page. Its sizes include the header.
type writtenPage struct {
	pageCounts
	form                        pageForm
	bounds                      statistics
	offset, storedSize, rawSize int64
}

type writtenGroup struct {
	chunks                            []writtenChunk
	rows, offset, storedSize, rawSize int64
}

// A writtenChunk is encoded as soon as it can be, which is far smaller. An index that it lacks is nil.
type writtenChunk struct {
	metadata                 []byte
	columnIndex, offsetIndex pageIndex
}

type pageIndex struct {
	encoded []byte
	offset  int64 // once it is written
}

func newFileWriter(w io.Writer, l *layout, compression Compression) *fileWriter {
	f := &fileWriter{out: bufio.NewWriterSize(w, 64<<10), layout: l, compression: compression, thrift: newThriftWriter()}
	f.direct, _ = w.(partsWriter)
	_ = f.write([]byte(magic)) // only buffered
	return f
}

// write fails, once one write has, ever after.
func (f *fileWriter) write(parts ...[]byte) (err error) {
	for _, part := range parts {
		f.offset += int64(len(part))
		_, err = f.out.Write(part)
	}
	return err
}

func (f *fileWriter) writePage(p *page) error {
	header := f.thrift.message(func() { f.describePage(p) })
	f.pages = append(f.pages, writtenPage{
		pageCounts: p.pageCounts,
		form:       p.form,
		bounds:     p.bounds,
		offset:     f.offset,
		storedSize: int64(len(header)) + p.storedSize(),
		rawSize:    int64(len(header) + p.rawSize),
	})
	parts := slices.AppendSeq([][]byte{header, p.levels}, p.body.parts())
	if f.direct == nil || len(p.body.loans) == 0 {
		return f.write(parts...)
	}
	if err := f.out.Flush(); err != nil {
		return err
	}
	f.offset += int64(len(header)) + p.storedSize()
	return f.direct.WriteParts(parts)
}

// describePage writes a PageHeader.
func (f *fileWriter) describePage(p *page) {
	t := f.thrift
	t.int32(1, p.form.pageType())
	t.int32(2, p.rawSize)
	t.int32(3, int(p.storedSize()))
	t.int32(4, int(int32(p.checksum)))
	if p.form == dictionaryForm {
		t.structure(7, func() {
			t.int32(1, p.entries)
			t.int32(2, int(p.form.encoding()))
		})
		return
	}
	t.structure(5, func() {
		t.int32(1, p.entries)
		t.int32(2, int(p.form.encoding()))
		t.int32(3, int(rleEncoding)) // of the definition levels
		t.int32(4, int(rleEncoding)) // of the repetition levels
	})
}

func (f pageForm) pageType() int {
	if f == dictionaryForm {
		return dictionaryPageType
	}
	return dataPageType
}

// endChunk follows a chunk's last page. It gets a page index only if its pages start with rows.
func (f *fileWriter) endChunk(l *leaf, pagesStartRows bool) {
	summary := summarize(l, f.pages)
	chunk := writtenChunk{metadata: f.thrift.message(func() { summary.describe(f.thrift, f.compression) })}
	if pagesStartRows {
		chunk.columnIndex.encoded = summary.columnIndex(f.thrift)
		chunk.offsetIndex.encoded = summary.offsetIndex(f.thrift)
	}
	if len(f.group.chunks) == 0 {
		f.group.offset = f.pages[0].offset
		f.group.chunks = make([]writtenChunk, 0, len(f.layout.leaves))
	}
	f.group.chunks = append(f.group.chunks, chunk)
	f.group.storedSize += summary.storedSize
	f.group.rawSize += summary.rawSize
	f.pages = f.pages[:0]
}

func (f *fileWriter) endRowGroup(rows int64) {
	f.group.rows = rows
	f.groups = append(f.groups, f.group)
	f.group = writtenGroup{}
}
