package typed

import (
	"errors"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
)

// flat reads all the numbers of a feature as one array.
type flat struct {
	*array
	numbers cast
}

func (f *flat) AppendBytes([]byte) error { return errors.ErrUnsupported }

func (f *flat) Append(kind wire.Kind, encoded []byte, given []int64) (int, error) {
	if err := f.checkShapeCount(1, len(given)); err != nil {
		return 0, err
	}
	count, err := f.numbers.Append(kind, encoded, nil)
	if err != nil {
		return 0, err
	}
	shape, err := f.startShape(given)
	if err != nil {
		return 0, err
	}
	if err := f.completeShape(shape, int64(count)); err != nil {
		return 0, err
	}
	_, err = f.addLists(shape)
	return 1, err
}
