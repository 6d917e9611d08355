package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// A fill is a feature's default, in the forms in which it is appended. It repeats to make a row.
type fill struct {
	count   int
	numbers []byte // as Arrow holds them, or nil for strings
	stored  stored
}

// newFill takes a [schema.Column.Default], and returns nil if there is none.
func newFill(defaults any) *fill {
	var encoded []byte
	switch defaults := defaults.(type) {
	case []int64:
		for _, number := range defaults {
			encoded = protowire.AppendVarint(encoded, uint64(number))
		}
		return &fill{count: len(defaults), numbers: arrow.GetBytes(defaults), stored: stored{kind: wire.Int64, encoded: encoded}}
	case []float32:
		encoded = arrow.GetBytes(defaults)
		return &fill{count: len(defaults), numbers: encoded, stored: stored{kind: wire.Float, encoded: encoded}}
	case []string:
		for _, text := range defaults {
			encoded = protowire.AppendTag(encoded, 1, protowire.BytesType)
			encoded = protowire.AppendString(encoded, text)
		}
		return &fill{count: len(defaults), stored: stored{kind: wire.Bytes, encoded: encoded}}
	}
	return nil
}

// appendFill adds count values of a default, which has that many or one.
func (v *values) appendFill(f *fill, count int) error {
	if v.typed == nil && v.kind != wire.Bytes {
		builder.Repeat(v.leaf.Data.Extend(count*v.leaf.ValueWidth()), f.numbers)
		return nil
	}
	for done := 0; done < count; done += f.count {
		if _, err := v.appendStored(f.stored); err != nil {
			return cause.Errorf(cause.ErrMissing, "is missing, and its default does not fit: %s", err.Error())
		}
	}
	return nil
}

// CheckDefault returns an error if a fixed_len feature has an encoded default that does not decode.
// An empty one passes, since training code gives it to features that are never missing. It fails where it is needed.
func CheckDefault(c schema.Column) error {
	defaults, _ := c.Default.([]string)
	if c.Feature.As == nil || c.Feature.Kind != schema.FixedLen || len(defaults) == 0 || isEmptyDefault(defaults) {
		return nil
	}
	dataType := c.Field.Type
	if c.Exploded != nil {
		dataType = c.Exploded
	}
	lists := len(c.Feature.Shape)
	if c.Section == schema.ExampleFeatures {
		lists++
	}
	node := builder.NewNode(&builder.Arena{Allocator: memory.DefaultAllocator}, dataType)
	defer node.Release()
	var work typed.Workspace
	work.Room.Reset(typed.MaxRecordBytes)
	_, err := typed.New(c.Feature.Name, c.Feature.As, node.Below(lists), &work).Append(wire.Bytes, newFill(defaults).stored.encoded, nil)
	return err
}

func isEmptyDefault(texts []string) bool { return len(texts) == 1 && texts[0] == "" }
