// Package schema says what the columns are: a feature spec as plain data, its
// JSON form, its validation, and its mapping to an Arrow schema.
//
// Build a [Spec] in Go or [Load] it from JSON. Package specfile reads Python
// dicts, TensorFlow Metadata schemas and .proto files, and package arrowconv infers a spec
// from data.
package schema

// MetadataKey is the key of the Arrow schema metadata that holds the spec as JSON.
const MetadataKey = "tfarrow.spec"

// NeverNullKey is the key of the field metadata that marks a fixed-size list which
// is nullable only for Hugging Face's sake. Parquet can then keep its fixed size.
const NeverNullKey = "tfarrow.never_null"

// Format is the kind of message that each record holds.
type Format string

// The formats, with the TensorFlow or TF-Ranking function that each one follows.
const (
	Example         Format = "example"          // parse_example
	SequenceExample Format = "sequence_example" // parse_sequence_example
	RankingExample  Format = "ranking_example"  // parse_from_tf_example
	RankingELWC     Format = "ranking_elwc"     // parse_from_example_list
	RankingEIE      Format = "ranking_eie"      // parse_from_example_in_example
	RankingSequence Format = "ranking_sequence" // parse_from_sequence_example
)

// Raw is the format of records that are not parsed. Its spec has one feature, a FixedLen
// scalar of Bytes or UTF8 with the key [RawKey], whose value is the whole record.
const Raw Format = "raw"

// RawKey is the key of the one feature of the format [Raw].
const RawKey = "record"

// The formats of records that hold no Examples. They cannot be inferred, or written.
const (
	// Protobuf is any message, as the spec's Messages describe it. Each of its fields is a column.
	Protobuf Format = "protobuf"
	// TensorBoard is the events of a log. Each value of an event's summary is a row. The spec needs nothing but this format.
	TensorBoard Format = "tensorboard"
)

// Kind is how a feature's values are arranged.
type Kind string

// The kinds, with their counterparts in tf.io.
const (
	FixedLen         Kind = "fixed_len"          // FixedLenFeature
	VarLen           Kind = "var_len"            // VarLenFeature
	FixedLenSequence Kind = "fixed_len_sequence" // FixedLenSequenceFeature
	Ragged           Kind = "ragged"             // RaggedFeature
	Sparse           Kind = "sparse"             // SparseFeature
)

// PartitionKind is how a [Partition] cuts values into rows.
type PartitionKind string

// The partitions of tf.io.RaggedFeature.
const (
	RowSplits        PartitionKind = "row_splits"
	RowLengths       PartitionKind = "row_lengths"
	RowStarts        PartitionKind = "row_starts"
	RowLimits        PartitionKind = "row_limits"
	ValueRowIDs      PartitionKind = "value_rowids"
	UniformRowLength PartitionKind = "uniform_row_length"
)

// A Partition adds one level to a ragged feature.
type Partition struct {
	Kind   PartitionKind
	Key    string // of the int64 feature that holds the partition
	Length int    // in place of Key, for UniformRowLength
}

// A Feature describes one column. Fields that do not belong to its Kind must be zero.
type Feature struct {
	Name     string `json:"name"`
	Kind     Kind   `json:"kind"`
	DType    DType  `json:"dtype"`
	ValueKey string `json:"value_key,omitempty"` // the key in the record; Name if empty

	// As, unless nil, says what each stored value means, in a feature of any kind.
	As *Meaning `json:"as,omitempty"`

	// Shape belongs to FixedLen and FixedLenSequence. Empty is a scalar. For
	// FixedLen, one size may be -1, and then follows from the number of values.
	Shape []int `json:"shape,omitempty"`
	// Default replaces a missing FixedLen feature. It is a number, a string or
	// a []byte that fills the shape, or a slice of them, flat or nested. For
	// FixedLenSequence it is the one value that pads a tensor view. It is given
	// in the stored form, whatever As says.
	Default any `json:"default,omitempty"`
	// Nullable makes a missing FixedLen feature without a default null, not an error.
	Nullable bool `json:"nullable,omitempty"`
	// AllowMissing makes an absent FixedLenSequence feature list null, not an error.
	AllowMissing bool `json:"allow_missing,omitempty"`

	// Partitions belong to Ragged, outermost first.
	Partitions []Partition `json:"partitions,omitempty"`
	// RowSplitsDType is Int32 (the default; Arrow lists) or Int64 (large lists).
	RowSplitsDType DType `json:"row_splits_dtype,omitempty"`

	// IndexKeys and Size belong to Sparse, one of each per dimension. A size of -1 is unknown.
	IndexKeys []string `json:"index_keys,omitempty"`
	Size      []int64  `json:"size,omitempty"`
	// AlreadySorted keeps a Sparse feature's entries in their stored order.
	AlreadySorted bool `json:"already_sorted,omitempty"`
}

// Keys returns the keys that f reads: that of its values, then those of its
// partitions or indices, and last those of its values' shapes or sizes.
func (f *Feature) Keys() []string {
	keys := []string{f.Name}
	if f.ValueKey != "" {
		keys[0] = f.ValueKey
	}
	for _, p := range f.Partitions {
		if p.Kind != UniformRowLength {
			keys = append(keys, p.Key)
		}
	}
	keys = append(keys, f.IndexKeys...)
	return append(keys, f.As.keys()...)
}

// A Spec says how records become rows.
type Spec struct {
	Format Format `json:"format,omitempty"` // Example if empty

	// Messages belong to Protobuf. The first is that of the records, and the others are those that it uses.
	Messages []Message `json:"messages,omitempty"`
	// Enums has the names of the numbers, for each enum that the Messages use.
	Enums map[string]map[int32]string `json:"enums,omitempty"`

	// Features are those of an Example, or the context in the formats that are made of Examples.
	// For Protobuf, each is named by the path of a field, and gives the field's values its DType and As.
	Features []Feature `json:"features,omitempty"`
	// FeatureLists belong to SequenceExample.
	FeatureLists []Feature `json:"feature_lists,omitempty"`
	// ExampleFeatures are the features of each item, in the ranking formats.
	ExampleFeatures []Feature `json:"example_features,omitempty"`

	// SizeFeature and MaskFeature name optional ranking columns: the number of
	// items before any cut, and which items are not padding.
	SizeFeature string `json:"size_feature,omitempty"`
	MaskFeature string `json:"mask_feature,omitempty"`
	// ListSize, if not 0, pads or cuts every ranking list to that many items.
	ListSize int `json:"list_size,omitempty"`

	// Columns, if not empty, picks and orders the columns by name. For Protobuf, an
	// entry may be a path such as tracks.states.x, which keeps the lists and structs around it.
	Columns []string `json:"columns,omitempty"`

	// Explode, if not empty, gives a row for each element of some list columns,
	// and repeats the other columns. A name is a column, a prefix ("steps" for the
	// lists among "steps/..."), or the section feature_lists or example_features.
	Explode []string `json:"explode,omitempty"`

	// Sampled marks a spec that was inferred from only some records. Unless
	// Columns is set, a record with a key that the spec lacks is then refused,
	// so that no value is dropped unnoticed. It is not part of the JSON form.
	Sampled bool `json:"-"`
}
