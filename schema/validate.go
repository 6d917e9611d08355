package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/schema/internal/spectext"
)

// MaxFeatures is the most features in a spec, given or inferred.
const MaxFeatures = spectext.MaxFeatures

const (
	maxNesting       = 32
	maxEmptyRowBytes = 256 << 20
)

// ErrInvalid is wrapped by every error that finds fault with a spec.
var ErrInvalid = errors.New("invalid spec")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

// Validate returns the first fault of the spec, or nil.
func (s *Spec) Validate() error {
	_, err := s.Layout()
	return err
}

// IsRanking reports whether records of the format hold a list of items.
func (f Format) IsRanking() bool {
	return f == RankingExample || f == RankingELWC || f == RankingEIE || f == RankingSequence
}

// IsMessage reports whether the format is Protobuf or TensorBoard, whose records have fields and no features.
func (f Format) IsMessage() bool { return f == Protobuf || f == TensorBoard }

// Validate returns an error unless f is one of the formats, or empty.
func (f Format) Validate() error {
	if f == "" || f == Example || f == SequenceExample || f == Raw || f.IsRanking() || f.IsMessage() {
		return nil
	}
	return invalid("unknown format %q: want example, sequence_example, ranking_example, ranking_elwc, ranking_eie, ranking_sequence, protobuf, tensorboard or raw", f)
}

func (s *Spec) validateSections() error {
	if s == nil {
		return invalid("there is no spec")
	}
	count := len(s.Features) + len(s.FeatureLists) + len(s.ExampleFeatures)
	switch err := s.Format.Validate(); {
	case err != nil:
		return err
	case count > MaxFeatures:
		return invalid("%w", spectext.ErrTooManyFeatures)
	case s.Format == Raw && (len(s.Features) != 1 || !s.Features[0].isWholeRecord()):
		return invalid("the format raw has just one feature, %q, a fixed_len of one bytes value; --format raw needs no spec", RawKey)
	case len(s.Messages)+len(s.Enums) > 0 && s.Format != Protobuf:
		return invalid("messages and enums, as from a .proto file, need the format protobuf")
	case s.Format == TensorBoard && len(s.Features)+len(s.Explode) > 0:
		return invalid("the format tensorboard has its own columns and rows, so it takes no features and no explode")
	case len(s.FeatureLists) > 0 && s.Format != SequenceExample:
		return invalid("feature_lists need the format sequence_example")
	case (len(s.ExampleFeatures) > 0 || s.SizeFeature != "" || s.MaskFeature != "") && !s.Format.IsRanking():
		return invalid("example_features, size_feature and mask_feature need a ranking format: ranking_example, ranking_elwc, ranking_eie or ranking_sequence")
	case s.ListSize != 0 && (!s.Format.IsRanking() || s.Format == RankingExample):
		return invalid("list_size needs the format ranking_elwc, ranking_eie or ranking_sequence")
	case s.ListSize < 0 || s.ListSize > math.MaxInt32:
		return invalid("list_size %d is not between 1 and 2^31-1", s.ListSize)
	case s.Format == RankingSequence && len(s.ExampleFeatures) == 0:
		return invalid("ranking_sequence counts items by its example_features, and there are none")
	}
	return nil
}

func (f *Feature) isWholeRecord() bool {
	return slices.Equal(f.Keys(), []string{RawKey}) && f.Kind == FixedLen && len(f.Shape) == 0 && (f.DType == Bytes || f.DType == UTF8)
}

func (f *Feature) validate(section Section) error {
	if !slices.Contains([]Kind{FixedLen, VarLen, FixedLenSequence, Ragged, Sparse}, f.Kind) {
		return fmt.Errorf("unknown kind %q: want fixed_len, var_len, fixed_len_sequence, ragged or sparse", f.Kind)
	}
	if !slices.Contains([]DType{Int64, Float32, Bytes, UTF8}, f.DType) {
		return fmt.Errorf(`unknown dtype %q: want int64, float32, bytes or utf8; other types go under "as"`, f.DType)
	}
	if f.As != nil {
		if err := f.As.validate(f.DType); err != nil {
			return fmt.Errorf("as: %w", err)
		}
	}
	isSingle := f.Kind == FixedLen || f.Kind == FixedLenSequence && section == FeatureLists
	if f.As != nil && f.As.Encoding == FlatEncoding && (!isSingle || len(f.Shape) > 0 || f.Default != nil) {
		return errors.New("the encoding flat makes one array of all the values, so it needs a fixed_len, " +
			"or as a feature list a fixed_len_sequence, without a shape or a default of its own")
	}
	if err := f.validateFieldsOfKind(); err != nil {
		return err
	}
	if slices.ContainsFunc(append(f.Keys(), f.Name), func(key string) bool { return !utf8.ValidString(key) }) {
		return errors.New("names and keys must be UTF-8")
	}
	if section == FeatureLists && (f.Kind == FixedLen || f.Kind == Sparse) {
		return fmt.Errorf("a feature list cannot be %s: want fixed_len_sequence, var_len or ragged", f.Kind)
	}
	if depth := f.nesting(section); depth > maxNesting {
		return fmt.Errorf("%d levels of nesting are more than the limit of %d", depth, maxNesting)
	}
	switch f.Kind {
	case Ragged:
		return f.validateRagged()
	case Sparse:
		return f.validateSparse()
	default:
		return f.validateShape(section)
	}
}

func (f *Feature) validateFieldsOfKind() error {
	dense := f.Kind == FixedLen || f.Kind == FixedLenSequence
	for _, field := range []struct {
		name         string
		set, allowed bool
	}{
		{"shape", len(f.Shape) > 0, dense},
		{"default", f.Default != nil, dense},
		{"nullable", f.Nullable, f.Kind == FixedLen},
		{"allow_missing", f.AllowMissing, f.Kind == FixedLenSequence},
		{"partitions", len(f.Partitions) > 0, f.Kind == Ragged},
		{"row_splits_dtype", f.RowSplitsDType != "", f.Kind == Ragged},
		{"index_keys", len(f.IndexKeys) > 0, f.Kind == Sparse},
		{"size", len(f.Size) > 0, f.Kind == Sparse},
		{"already_sorted", f.AlreadySorted, f.Kind == Sparse},
	} {
		if field.set && !field.allowed {
			return fmt.Errorf("a %s feature has no %s; remove that field, or change the kind", f.Kind, field.name)
		}
	}
	return nil
}

// nesting counts the lists around the feature's values.
func (f *Feature) nesting(section Section) int {
	depth := len(f.Shape) + len(f.Partitions) + f.As.nesting()
	if f.Kind != FixedLen {
		depth++
	}
	if section == ExampleFeatures || section == FeatureLists && f.Kind != FixedLenSequence {
		depth++
	}
	return depth
}

func (f *Feature) validateShape(section Section) error {
	if err := checkSizes(f.Shape); err != nil {
		return err
	}
	switch {
	case f.Kind == FixedLen:
		return checkFollowsFromCount(f.Shape, "")
	case slices.Contains(f.Shape, FreeSize):
		return fmt.Errorf("shape %v has a negative size; that of a fixed_len_sequence is the shape of one element", f.Shape)
	case slices.Contains(f.Shape, 0) && section != FeatureLists:
		return fmt.Errorf("values cannot be cut into blocks of shape %v", f.Shape)
	}
	return nil
}

func (f *Feature) validateRagged() error {
	if f.RowSplitsDType != "" && f.RowSplitsDType != Int32 && f.RowSplitsDType != Int64 {
		return fmt.Errorf("unknown row_splits_dtype %q: want int32 or int64", f.RowSplitsDType)
	}
	for _, p := range f.Partitions {
		switch p.Kind {
		case UniformRowLength:
			if p.Length < 1 || p.Length > math.MaxInt32 || p.Key != "" {
				return fmt.Errorf("uniform_row_length needs a length between 1 and 2^31-1 and no key, found %d", p.Length)
			}
		case RowSplits, RowLengths, RowStarts, RowLimits, ValueRowIDs:
			if p.Key == "" || p.Length != 0 {
				return fmt.Errorf("%s needs a key and no length", p.Kind)
			}
		default:
			return fmt.Errorf("unknown partition %q: want row_splits, row_lengths, row_starts, row_limits, value_rowids or uniform_row_length", p.Kind)
		}
	}
	return nil
}

func (f *Feature) validateSparse() error {
	if len(f.IndexKeys) == 0 || len(f.IndexKeys) != len(f.Size) {
		return fmt.Errorf("a sparse feature needs one index key and one size per dimension, found %d and %d", len(f.IndexKeys), len(f.Size))
	}
	if slices.Min(f.Size) < -1 {
		return fmt.Errorf("size %v is negative; only -1 stands for unknown", f.Size)
	}
	return nil
}
