package column

import (
	"fmt"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/schema"
)

// readShapes returns the shapes that other features give a row's arrays, one after another. They last until the next call.
func (v *values) readShapes(keys [][]wire.Cell, row int) (shapes []int64, err error) {
	env := v.env
	switch {
	case len(v.sizeKeys) > 0:
		return v.readSizes(keys, row)
	case v.meaning == nil || v.meaning.ShapeKey == "":
		return nil, nil
	}
	env.shapes, _, err = env.readInts(env.shapes[:0], keys[len(keys)-1][row])
	if err != nil {
		return nil, fmt.Errorf("shape key %q: %w", v.meaning.ShapeKey, err)
	}
	return env.shapes, nil
}

// readSizes is readShapes for a meaning with size keys. A size that has no key stays free.
func (v *values) readSizes(keys [][]wire.Cell, row int) (shapes []int64, err error) {
	env := v.env
	kind, encoded, err := env.Scanner.Values(keys[0][row])
	count := 1
	if kind == wire.Bytes && err == nil {
		count, err = typed.CountBytes(encoded)
	}
	if kind == wire.NoKind || count == 0 || err != nil {
		return nil, err
	}
	shapes = env.shapes[:0]
	for range count {
		shapes = typed.AppendSizes(shapes, v.meaning.Shape, schema.FreeSize)
	}
	env.shapes = shapes
	for i, key := range v.sizeKeys {
		env.sizes, _, err = env.readInts(env.sizes[:0], keys[len(keys)-len(v.sizeKeys)+i][row])
		sizes := env.sizes
		switch {
		case err != nil:
			return nil, fmt.Errorf("size key %q: %w", key.Name, err)
		case len(sizes) == 0:
			return nil, cause.Errorf(cause.ErrValue, "a size is to come from the feature %q, which is missing beside it", key.Name)
		case len(sizes) != 1 && len(sizes) != count:
			return nil, cause.Errorf(cause.ErrValue, "the size key %q has %s for %s", key.Name, wording.Count(len(sizes), "number"), wording.Count(count, "array"))
		case slices.Min(sizes) < 0:
			return nil, cause.Errorf(cause.ErrValue, "the size key %q has the negative size %d", key.Name, slices.Min(sizes))
		}
		for value := range count {
			shapes[value*len(v.meaning.Shape)+key.Dimension] = sizes[value%len(sizes)]
		}
	}
	return shapes, nil
}
