package pqwrite

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/thrift/lib/go/thrift"
)

const (
	arrowSchemaKey = "ARROW:schema"
	formatVersion  = 2
)

// finish writes the page indexes and the footer, with extra key-value metadata.
func (f *fileWriter) finish(extra map[string]string) error {
	pairs := f.layout.stored.Metadata().ToMap()
	maps.Copy(pairs, extra)
	arrowSchema, err := serializeSchema(f.layout.stored)
	if err != nil {
		return err
	}
	pairs[arrowSchemaKey] = arrowSchema

	// Readers fetch all indexes of a kind at once, so those lie together.
	f.writeIndexes(func(c *writtenChunk) *pageIndex { return &c.columnIndex })
	f.writeIndexes(func(c *writtenChunk) *pageIndex { return &c.offsetIndex })
	footer := f.thrift.message(func() { f.describeFile(pairs) })
	if len(footer) > math.MaxInt32 {
		return errors.New("the Parquet footer passes 2 GiB; use larger row groups, or several files")
	}
	if err := f.write(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic)); err != nil {
		return err
	}
	return f.out.Flush()
}

func (f *fileWriter) writeIndexes(indexOf func(*writtenChunk) *pageIndex) {
	for _, group := range f.groups {
		for i := range group.chunks {
			index := indexOf(&group.chunks[i])
			index.offset = f.offset
			_ = f.write(index.encoded) // the footer's write repeats an error
		}
	}
}

// describeFile writes a FileMetaData.
func (f *fileWriter) describeFile(pairs map[string]string) {
	t := f.thrift
	keys := slices.Sorted(maps.Keys(pairs))
	var rows int64
	for _, group := range f.groups {
		rows += group.rows
	}
	t.int32(1, formatVersion)
	t.structures(2, len(f.layout.elements), func(i int) { f.layout.elements[i].describe(t) })
	t.int64(3, rows)
	t.structures(4, len(f.groups), func(i int) { f.groups[i].describe(t) })
	t.structures(5, len(keys), func(i int) {
		t.binary(1, []byte(keys[i]))
		t.binary(2, []byte(pairs[keys[i]]))
	})
	t.binary(6, []byte(createdBy()))
	// Each column's bounds are in the order of its type. Readers ignore them unless this says so.
	t.structures(7, len(f.layout.leaves), func(int) { t.structure(1, func() {}) })
}

// describe writes a RowGroup.
func (g *writtenGroup) describe(t *thriftWriter) {
	t.structures(1, len(g.chunks), func(i int) { g.chunks[i].describe(t) })
	t.int64(2, g.rawSize)
	t.int64(3, g.rows)
	t.int64(5, g.offset)
	t.int64(6, g.storedSize)
}

// describe writes a ColumnChunk.
func (c *writtenChunk) describe(t *thriftWriter) {
	t.int64(2, 0) // file_offset is required, and deprecated
	t.field(3, thrift.STRUCT)
	t.messageValue(c.metadata)
	if c.offsetIndex.encoded != nil {
		t.int64(4, c.offsetIndex.offset)
		t.int32(5, len(c.offsetIndex.encoded))
	}
	if c.columnIndex.encoded != nil {
		t.int64(6, c.columnIndex.offset)
		t.int32(7, len(c.columnIndex.encoded))
	}
}

// serializeSchema returns the schema's IPC message, as Arrow's readers look for it in a Parquet footer.
func serializeSchema(s *arrow.Schema) (string, error) {
	const endOfStreamSize = 8
	var stream bytes.Buffer
	if err := ipc.NewWriter(&stream, ipc.WithSchema(s)).Close(); err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(stream.Bytes()[:stream.Len()-endOfStreamSize]), nil
}
