package decode

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// A column of the spec may have the name of a key=value folder. Query engines then show the folder's value
// in place of the column's. So the two must agree, and the folder fills in where a record has no value.

// ErrFolderDiffers is the fault of a record that disagrees with its folder. The job is at fault and not the record, so it cannot be skipped.
var ErrFolderDiffers = cause.Errorf(cause.ErrValue, "has another value than its folder")

// A folderValue is what every record of one input has in a filled column.
type folderValue struct {
	// folder is its name, for a message.
	folder string
	// kind and values are as [wire.Scanner.Values] gives them. The kind is NoKind if the folder stands for null.
	kind   wire.Kind
	values []byte
	// buffer holds a Feature with those values, after one byte: a cell that starts at 0 would count as absent.
	buffer []byte
}

func newFolderValue(dtype schema.DType, key string, value *string) (v *folderValue, err error) {
	if value == nil {
		return &folderValue{folder: key + "=NULL"}, nil
	}
	v = &folderValue{folder: key + "=" + *value}
	var list []byte
	switch dtype {
	case schema.Int64:
		var number int64
		number, err = strconv.ParseInt(*value, 10, 64)
		v.kind = wire.Int64
		v.values = protowire.AppendVarint(nil, uint64(number))
		list = appendField(nil, 1, v.values)
	case schema.Float32:
		var number float64
		number, err = strconv.ParseFloat(*value, 32)
		v.kind = wire.Float
		v.values = protowire.AppendFixed32(nil, math.Float32bits(float32(number)))
		list = appendField(nil, 1, v.values)
	default:
		v.kind = wire.Bytes
		v.values = appendField(nil, 1, []byte(*value))
		list = v.values
	}
	v.buffer = appendField([]byte{0}, protowire.Number(v.kind), list)
	return v, err
}

func appendField(dst []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(dst, number, protowire.BytesType), value)
}

// CanFill reports whether a column can take a folder's value, which is nil for null.
func CanFill(c schema.Column, value *string) bool {
	if c.Section != schema.Features || len(c.Feature.Keys()) > 1 || c.Exploded != nil {
		return false
	}
	_, err := newFolderValue(c.Feature.DType, "", value)
	return err == nil && !slices.ContainsFunc(c.Feature.Shape, func(size int) bool { return size != 1 && size != schema.FreeSize })
}

// fill checks the column's cells against its folder, and then decodes the folder's Feature in place of each of them.
// That way a filled column may be of any kind and meaning, and needs no code of its own to build it.
func (c *boundColumn) fill(scanner *wire.Scanner) *record.Fault {
	cells := c.table.Column(c.keys[0])
	for _, cell := range cells {
		kind, values, err := scanner.Values(cell)
		if err == nil && len(values) > 0 && (kind != c.folder.kind || !bytes.Equal(values, c.folder.values)) {
			err = fmt.Errorf("%w %s, which a query engine would show in its place; keep both with --rename %s=NEW", ErrFolderDiffers, c.folder.folder, c.name)
		}
		if err != nil {
			return record.NewFault(err).InFeature(c.name)
		}
	}
	if c.folder.kind == wire.NoKind {
		_, fault := c.appendTable()
		return fault
	}
	records := scanner.Buf
	defer func() { scanner.Buf = records }()
	scanner.Buf = c.folder.buffer
	c.cells[0] = slices.Repeat([]wire.Cell{wire.Span(1, len(scanner.Buf))}, len(cells))
	_, fault := c.appendCells()
	return fault
}
