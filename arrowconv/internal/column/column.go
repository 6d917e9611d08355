// Package column turns indexed features into Arrow columns, one file per kind.
//
// A column is given its cells many rows at a time. It does not know whether the
// rows are records, steps of a feature list, or ranking items.
package column

import (
	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/typed"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// A Column appends rows to its builder node.
type Column interface {
	// Append takes the rows' cells for each of the feature's keys. After an
	// error, which comes with its row, the node must be truncated.
	Append(cells [][]wire.Cell) (row int, err error)
}

// Env is what the columns of one decoder share.
type Env struct {
	Scanner wire.Scanner
	// Round changes whenever decoding moves on to other records.
	Round int64
	Typed typed.Workspace

	ints, shapes, sizes []int64
}

// New returns the column of a feature. For an example feature, node is that of one item.
func New(c schema.Column, node *builder.Node, env *Env) Column {
	if c.Section == schema.FeatureLists {
		return newFeatureList(c, node, env)
	}
	return newKind(c, node, env)
}

func newKind(c schema.Column, node *builder.Node, env *Env) Column {
	switch c.Feature.Kind {
	case schema.FixedLen:
		return newDense(c.Feature, c.Default, node, env)
	case schema.Sparse:
		return newSparse(c.Feature, node, env)
	}
	if len(c.Feature.Partitions) > 0 {
		return newRagged(c.Feature, node, env)
	}
	return newList(c.Feature, node, env)
}
