// Package pqfooter reads what a Parquet file says of itself as a whole.
//
// arrow-go's package parquet/file can do that too, but it links arrow/compute,
// which would add about 25 MB to every program that runs a job.
package pqfooter

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

// A file is the magic, its pages, the footer, the footer's size in four bytes, and the magic again.
const (
	magic       = "PAR1"
	trailerSize = 4 + len(magic)
)

// The numbers of the fields that are read, from parquet.thrift.
const (
	// of FileMetaData
	rowsField      = 3
	metadataField  = 5
	createdByField = 6
	// of KeyValue
	keyField   = 1
	valueField = 2
)

// A Footer is a file's FileMetaData, without the schema and the row groups.
type Footer struct {
	// Encoded is the whole footer, as the file has it.
	Encoded   []byte
	Rows      int64
	CreatedBy string
	Metadata  map[string]string
}

// Read returns the footer of a file. An error of the file's own is returned as it is.
func Read(file *io.SectionReader) (*Footer, error) {
	encoded, err := readEncoded(file)
	if err != nil {
		return nil, err
	}
	// No string or list can be longer than the footer, so a damaged length reserves no memory.
	limits := &thrift.TConfiguration{MaxMessageSize: int32(len(encoded))}
	buffer := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(encoded)}
	d := decoder{ctx: context.Background(), protocol: thrift.NewTCompactProtocolConf(buffer, limits)}
	footer := &Footer{Encoded: encoded, Rows: -1, Metadata: make(map[string]string)}
	if err := d.readFileMetaData(footer); err != nil {
		// The error is not wrapped, since it may be io.EOF.
		return nil, fmt.Errorf("the Parquet footer cannot be decoded: %s", err.Error())
	}
	if footer.Rows < 0 {
		return nil, errors.New("the Parquet footer has no count of rows")
	}
	return footer, nil
}

// readEncoded returns the footer's bytes.
func readEncoded(file *io.SectionReader) ([]byte, error) {
	end := file.Size() - int64(trailerSize)
	if end < int64(len(magic)) {
		return nil, errors.New("it is too short for a Parquet file")
	}
	trailer := make([]byte, trailerSize)
	if _, err := io.ReadFull(io.NewSectionReader(file, end, int64(trailerSize)), trailer); err != nil {
		return nil, err
	}
	if !bytes.HasSuffix(trailer, []byte(magic)) {
		return nil, errors.New("it does not end in a Parquet footer")
	}
	size := int64(int32(binary.LittleEndian.Uint32(trailer)))
	if size <= 0 || size > end-int64(len(magic)) {
		return nil, fmt.Errorf("its Parquet footer claims a size of %d bytes", size)
	}
	encoded := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(file, end-size, size), encoded)
	return encoded, err
}

// A decoder reads Thrift's compact protocol.
type decoder struct {
	ctx      context.Context // the protocol asks for one, and does not use it
	protocol *thrift.TCompactProtocol
}

// A field is the number and the type by which a struct's field is known.
type field struct {
	number int16
	kind   thrift.TType
}

// readStruct calls readField for each field, which must read or skip the field's value.
func (d decoder) readStruct(readField func(field) error) error {
	if _, err := d.protocol.ReadStructBegin(d.ctx); err != nil {
		return err
	}
	for {
		_, kind, number, err := d.protocol.ReadFieldBegin(d.ctx)
		if err != nil {
			return err
		}
		if kind == thrift.STOP {
			return d.protocol.ReadStructEnd(d.ctx)
		}
		if err := readField(field{number, kind}); err != nil {
			return err
		}
	}
}

func (d decoder) readFileMetaData(footer *Footer) error {
	return d.readStruct(func(f field) (err error) {
		switch f {
		case field{rowsField, thrift.I64}:
			footer.Rows, err = d.protocol.ReadI64(d.ctx)
		case field{metadataField, thrift.LIST}:
			err = d.readKeyValues(footer.Metadata)
		case field{createdByField, thrift.STRING}:
			footer.CreatedBy, err = d.protocol.ReadString(d.ctx)
		default:
			err = d.protocol.Skip(d.ctx, f.kind)
		}
		return err
	})
}

func (d decoder) readKeyValues(metadata map[string]string) error {
	_, count, err := d.protocol.ReadListBegin(d.ctx)
	if err != nil {
		return err
	}
	for range count {
		key, value, err := d.readKeyValue()
		if err != nil {
			return err
		}
		metadata[key] = value
	}
	return nil
}

func (d decoder) readKeyValue() (key, value string, err error) {
	err = d.readStruct(func(f field) (err error) {
		switch f {
		case field{keyField, thrift.STRING}:
			key, err = d.protocol.ReadString(d.ctx)
		case field{valueField, thrift.STRING}:
			value, err = d.protocol.ReadString(d.ctx)
		default:
			err = d.protocol.Skip(d.ctx, f.kind)
		}
		return err
	})
	return key, value, err
}
