package pqwrite

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

const (
	magic          = "PAR1"
	arrowSchemaKey = "ARROW:schema"
	// createdBy is in the form that Spark must be able to parse before it trusts string statistics.
	createdBy = "tfarrow version 1.0.0"
)

// output lays pages out in the file, and builds the footer as it goes.
type output struct {
	w      *bufio.Writer
	offset int64
	footer *metadata.FileMetaDataBuilder
	groups int
}

func newOutput(w io.Writer, l *layout, compression compress.Compression) *output {
	properties := parquet.NewWriterProperties(parquet.WithCompression(compression), parquet.WithCreatedBy(createdBy))
	o := &output{w: bufio.NewWriterSize(w, 32<<10), footer: metadata.NewFileMetadataBuilder(l.parquet, properties, nil)}
	_ = o.write([]byte(magic)) // only buffered
	return o
}

func (o *output) write(data []byte) error {
	o.offset += int64(len(data))
	_, err := o.w.Write(data)
	return err
}

// chunk is the part of a column chunk that is in the file so far.
type chunk struct {
	info       metadata.ChunkMetaInfo
	encodings  metadata.EncodingStats
	statistics statistics
}

func newChunk() *chunk {
	return &chunk{
		info:      metadata.ChunkMetaInfo{IndexPageOffset: -1},
		encodings: metadata.EncodingStats{DictEncodingStats: map[parquet.Encoding]int32{}, DataEncodingStats: map[parquet.Encoding]int32{}},
	}
}

func (o *output) writePages(c *chunk, j *job) error {
	c.info.NumValues += j.entries
	c.statistics.merge(j.statistics)
	for _, p := range j.pages {
		if p.isDictionary {
			c.info.DictPageOffset = o.offset
			c.encodings.DictEncodingStats[p.encoding]++
		} else {
			if c.info.DataPageOffset == 0 {
				c.info.DataPageOffset = o.offset
			}
			c.encodings.DataEncodingStats[p.encoding]++
		}
		c.info.UncompressedSize += int64(p.rawSize)
		c.info.CompressedSize += int64(p.size())
		for _, part := range p.parts {
			if err := o.write(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// endRowGroup enters the chunks, one per leaf, in the footer.
func (o *output) endRowGroup(rows int, leaves []leaf, chunks []*chunk) error {
	group := o.footer.AppendRowGroup()
	group.SetNumRows(rows)
	for i, c := range chunks {
		column := group.NextColumnChunk()
		encoded, exactMin, exactMax := c.statistics.encode(&leaves[i])
		column.SetStats(encoded)
		if stored := column.Contents().MetaData.Statistics; encoded.HasMin {
			stored.IsMinValueExact, stored.IsMaxValueExact = &exactMin, &exactMax
		}
		if err := column.Finish(c.info, c.info.DictPageOffset > 0, false, c.encodings); err != nil {
			return err
		}
	}
	o.groups++
	return group.Finish(0, int16(min(o.groups-1, math.MaxInt16)))
}

func (o *output) finish(stored *arrow.Schema, extra map[string]string) error {
	pairs := stored.Metadata().ToMap()
	maps.Copy(pairs, extra)
	var err error
	if pairs[arrowSchemaKey], err = serializeSchema(stored); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if err := o.footer.AppendKeyValueMetadata(key, pairs[key]); err != nil {
			return err
		}
	}
	footer, err := o.footer.Finish()
	if err != nil {
		return err
	}
	if o.groups > math.MaxInt16 {
		for _, group := range footer.RowGroups {
			group.Ordinal = nil // it is optional, and only 16 bits
		}
	}
	size, err := footer.WriteTo(o.w, nil)
	if err != nil {
		return err
	} else if size > math.MaxInt32 {
		return errors.New("the Parquet footer passes 2 GiB; use larger row groups, or several files")
	}
	if err := o.write(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...)); err != nil {
		return err
	}
	return o.w.Flush()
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
