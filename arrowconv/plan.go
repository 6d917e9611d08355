package arrowconv

import (
	"cmp"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/endian"

	"github.com/tfarrow/tfarrow/schema"
)

// plan is what decoders need of a spec. It is shared, and never changes.
type plan struct {
	format  schema.Format
	columns []schema.Column
	schema  *arrow.Schema
	sampled bool
	strict  bool // refuse unlisted keys
	picked  bool // Columns may leave out the keys that records have

	listSize int // 0 keeps each record's own
	// itemKeys are those of all example features, picked or not, so that the
	// size of a ranking_sequence does not depend on the columns.
	itemKeys []string

	emptyRowBytes, emptyItemBytes int64
}

func newPlan(spec *schema.Spec) (*plan, error) {
	if endian.IsBigEndian {
		return nil, errors.New("big-endian machines are not supported")
	}
	columns, err := spec.Layout()
	if err != nil {
		return nil, err
	}
	p := &plan{
		format: cmp.Or(spec.Format, schema.Example), columns: columns, listSize: spec.ListSize,
		sampled: spec.Sampled, strict: spec.Sampled && len(spec.Columns) == 0, picked: len(spec.Columns) > 0,
	}
	for i, column := range columns {
		if column.Feature != nil {
			feature := *column.Feature
			columns[i].Feature = &feature
		}
		if column.Section == schema.ExampleFeatures || column.Section == schema.MaskFeature {
			p.emptyItemBytes += column.EmptyBytes
		} else {
			p.emptyRowBytes += column.EmptyBytes
		}
	}
	p.emptyRowBytes += p.emptyItemBytes * int64(max(p.listSize, 1))
	for _, feature := range spec.ExampleFeatures {
		p.itemKeys = append(p.itemKeys, feature.Keys()...)
	}
	p.schema, err = spec.ArrowSchema()
	return p, err
}

// stored returns the section of a record that holds a column's keys.
func stored(format schema.Format, section schema.Section) schema.Section {
	switch {
	case section == schema.ExampleFeatures && format == schema.RankingSequence:
		return schema.FeatureLists
	case format == schema.RankingExample:
		return schema.Features
	}
	return section
}

// sectionKey is a key in one section of a record.
type sectionKey struct {
	section schema.Section
	key     string
}
