package schema

import (
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// huggingFaceKey is the schema metadata from which datasets.load_dataset takes its Image, Audio and ClassLabel features.
const huggingFaceKey = "huggingface"

// fileType is the Arrow type of Hugging Face's Image and Audio.
var fileType = arrow.StructOf(
	arrow.Field{Name: "bytes", Type: arrow.BinaryTypes.Binary, Nullable: true},
	arrow.Field{Name: "path", Type: arrow.BinaryTypes.String, Nullable: true},
)

// huggingFaceFeature is the JSON of one of that library's features.
type huggingFaceFeature struct {
	Type    string              `json:"_type"`
	Names   []string            `json:"names,omitempty"`
	Feature *huggingFaceFeature `json:"feature,omitempty"`
	Length  int32               `json:"length,omitempty"`
}

// huggingFaceLeaf returns the feature for a column's values, or nil if it needs none or can have none.
func (c *Column) huggingFaceLeaf() *huggingFaceFeature {
	if c.Feature == nil || c.Feature.As == nil || c.Feature.Kind == Sparse {
		return nil
	}
	meaning := c.Feature.As
	switch meaning.Encoding {
	case ImageEncoding:
		return &huggingFaceFeature{Type: "Image"}
	case AudioEncoding:
		return &huggingFaceFeature{Type: "Audio"}
	}
	// A ClassLabel is always int64, and one name twice would make the whole dataset fail to load.
	distinct := slices.Compact(slices.Sorted(slices.Values(meaning.Labels)))
	if len(distinct) == 0 || len(distinct) < len(meaning.Labels) || meaning.DType != Int64 {
		return nil
	}
	return &huggingFaceFeature{Type: "ClassLabel", Names: meaning.Labels}
}

// markForHuggingFace makes files and labels nullable at every level, without which that library ignores the metadata.
func markForHuggingFace(columns []Column) {
	for i := range columns {
		column := &columns[i]
		if column.huggingFaceLeaf() == nil {
			continue
		}
		column.Field = nullableThroughout(column.Field)
		if column.Exploded != nil {
			column.Exploded = nullableThroughout(arrow.Field{Type: column.Exploded}).Type
		}
	}
}

func nullableThroughout(field arrow.Field) arrow.Field {
	switch t := field.Type.(type) {
	case *arrow.ListType:
		field.Type = arrow.ListOfField(nullableThroughout(t.ElemField()))
	case *arrow.LargeListType:
		field.Type = arrow.LargeListOfField(nullableThroughout(t.ElemField()))
	case *arrow.FixedSizeListType:
		field.Type = arrow.FixedSizeListOfField(t.Len(), nullableThroughout(t.ElemField()))
		if !field.Nullable {
			field.Metadata = arrow.NewMetadata([]string{NeverNullKey}, []string{"true"})
		}
	}
	return nullable(field)
}

// huggingFaceMetadata returns the value under huggingFaceKey, or "" if no column needs one.
func huggingFaceMetadata(columns []Column) string {
	features := make(map[string]*huggingFaceFeature)
	for _, column := range columns {
		if leaf := column.huggingFaceLeaf(); leaf != nil {
			features[column.Field.Name] = inListsOf(column.Field.Type, leaf)
		}
	}
	if len(features) == 0 {
		return ""
	}
	text, _ := json.Marshal(map[string]any{"info": map[string]any{"features": features}}) // plain values cannot fail
	return string(text)
}

// inListsOf puts a feature into as many lists as a type has. Version 4 of the library has renamed Sequence to List, and reads both.
func inListsOf(dataType arrow.DataType, leaf *huggingFaceFeature) *huggingFaceFeature {
	switch t := dataType.(type) {
	case *arrow.ListType:
		return &huggingFaceFeature{Type: "Sequence", Feature: inListsOf(t.Elem(), leaf)}
	case *arrow.LargeListType:
		return &huggingFaceFeature{Type: "LargeList", Feature: inListsOf(t.Elem(), leaf)}
	case *arrow.FixedSizeListType:
		return &huggingFaceFeature{Type: "Sequence", Feature: inListsOf(t.Elem(), leaf), Length: t.Len()}
	}
	return leaf
}
