package schema

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// Encoding is how a stored value holds an array or a file.
type Encoding string

// The encodings. Without one, a stored number is read as another type of number.
const (
	// RawEncoding is little-endian elements in row-major order, as numpy's tobytes gives them.
	RawEncoding Encoding = "raw"
	// ZlibEncoding is the same, compressed.
	ZlibEncoding Encoding = "zlib"
	// PNGEncoding is a grid of float32, each stored as the four bytes of an RGBA pixel. TensorFlow Datasets stores depth so.
	PNGEncoding Encoding = "png"
	// TensorEncoding is a TensorProto, as tf.io.serialize_tensor gives it.
	TensorEncoding Encoding = "tensor"
	// FlatEncoding is for stored numbers. All that a record, step or item has under the key are one array, in row-major order.
	FlatEncoding Encoding = "flat"
	// ImageEncoding is a picture. It stays encoded, in the struct that Hugging Face knows.
	ImageEncoding Encoding = "image"
	// AudioEncoding is a sound file, in the same struct.
	AudioEncoding Encoding = "audio"
)

// IsFile reports whether the encoding's values stay as they are, in a struct of their bytes and a path.
func (e Encoding) IsFile() bool { return e == ImageEncoding || e == AudioEncoding }

// FreeSize in a shape is a dimension whose size differs from value to value. It becomes a list.
const FreeSize = -1

// A Meaning says what each stored value of a feature stands for. Its type takes
// the place of the feature's DType in the column. A value that does not fit is a bad record.
type Meaning struct {
	Encoding Encoding `json:"encoding,omitempty"`
	// DType is that of the elements. A file has none.
	DType DType `json:"dtype,omitempty"`
	// Shape is that of one encoded array. Empty is one element.
	Shape []int `json:"shape,omitempty"`
	// ShapeKey names an int64 feature that holds each value's whole shape, one after another.
	// The raw, zlib and flat encodings need it, or SizeKeys, for more than one [FreeSize].
	ShapeKey string `json:"shape_key,omitempty"`
	// SizeKeys has an entry for each [FreeSize]. It names an int64 feature that holds that size,
	// for each value or once for all. One entry may be empty, for a size that follows from the others.
	SizeKeys []string `json:"size_keys,omitempty"`
	// Labels are the class names of an integer, from 0 up. They only go into the metadata.
	Labels []string `json:"labels,omitempty"`
}

// keys returns the keys that give the values' sizes.
func (m *Meaning) keys() (keys []string) {
	if m == nil {
		return nil
	}
	for _, key := range append([]string{m.ShapeKey}, m.SizeKeys...) {
		if key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func (m *Meaning) hasSizes() bool { return len(m.Shape) > 0 || m.ShapeKey != "" || len(m.SizeKeys) > 0 }

// validate checks the meaning of values that are stored as that dtype.
func (m *Meaning) validate(stored DType) error {
	if len(m.Labels) > 0 && !m.DType.isInteger() {
		return errors.New("labels need an integer dtype")
	}
	if slices.ContainsFunc(m.Labels, func(label string) bool { return !utf8.ValidString(label) }) {
		return errors.New("labels must be UTF-8")
	}
	switch m.Encoding {
	case "", FlatEncoding:
		return m.validateNumbers(stored)
	case RawEncoding, ZlibEncoding, PNGEncoding, TensorEncoding, ImageEncoding, AudioEncoding:
	default:
		return fmt.Errorf("unknown encoding %q: want raw, zlib, png, tensor, flat, image or audio", m.Encoding)
	}
	switch {
	case stored != Bytes:
		return fmt.Errorf("the encoding %s needs a feature of dtype bytes, not %s", m.Encoding, stored)
	case !m.Encoding.IsFile():
		return m.validateArray()
	case m.DType != "" || m.hasSizes():
		return fmt.Errorf("the encoding %s leaves a file as it is, so it has no dtype, shape, shape_key or size_keys", m.Encoding)
	}
	return nil
}

func (m *Meaning) validateNumbers(stored DType) error {
	switch {
	case stored != Int64 && stored != Float32:
		return errors.New("bytes need an encoding: raw, zlib, png, tensor, image or audio")
	case m.Encoding == "" && m.hasSizes():
		return errors.New("a shape needs an encoding; numbers take the feature's own shape, or the encoding flat")
	case m.DType == stored || m.DType == Float64:
	case stored == Float32:
		return fmt.Errorf("float32 values cannot become %q: want float32 or float64", m.DType)
	case m.DType != Bool && !m.DType.isInteger():
		return fmt.Errorf("int64 values cannot become %q: want bool, int8 to int64, uint8 to uint64, or float64", m.DType)
	}
	return m.validateArray()
}

func (m *Meaning) validateArray() error {
	isTensor := m.Encoding == TensorEncoding
	if m.DType.Size() == 0 && (!isTensor || m.DType != Bytes) {
		return fmt.Errorf("unknown dtype %q: want bool, int8 to int64, uint8 to uint64, float16, bfloat16, float32, float64, or for a tensor bytes", m.DType)
	}
	if err := checkSizes(m.Shape); err != nil {
		return err
	}
	isGrid := len(m.Shape) == 2 || len(m.Shape) == 3 && m.Shape[2] == 1
	bringsShape := isTensor || m.Encoding == PNGEncoding
	switch {
	case m.Encoding == PNGEncoding && (m.DType != Float32 || !isGrid):
		return errors.New("the encoding png needs the dtype float32, and the shape [height, width] or [height, width, 1]")
	case bringsShape && (m.ShapeKey != "" || len(m.SizeKeys) > 0):
		return fmt.Errorf("a %s brings its own shape, so it has no shape_key or size_keys", m.Encoding)
	case len(m.SizeKeys) > 0:
		return m.validateSizeKeys()
	case bringsShape || m.ShapeKey != "":
		return nil
	}
	return checkFollowsFromCount(m.Shape, "; give a shape_key or size_keys, or in --decode the features that hold the sizes")
}

func (m *Meaning) validateSizeKeys() error {
	free := 0
	for _, size := range m.Shape {
		if size == FreeSize {
			free++
		}
	}
	switch {
	case m.ShapeKey != "":
		return errors.New("give a shape_key or size_keys, not both")
	case len(m.SizeKeys) != free:
		return fmt.Errorf("size_keys needs an entry for each -1 in the shape %v, found %d", m.Shape, len(m.SizeKeys))
	case len(m.keys()) < max(1, free-1):
		return errors.New("size_keys must name a key, and only one size can follow from the others")
	}
	return nil
}

// checkCastDefault refuses a default that the meaning cannot hold. Encoded ones are checked by the decoder.
func (m *Meaning) checkCastDefault(flat any) error {
	numbers, _ := flat.([]int64)
	for _, n := range numbers {
		if !m.DType.Holds(n) {
			return fmt.Errorf("the default %d does not fit %s", n, m.DType)
		}
	}
	return nil
}

// nesting counts the lists and structs that one value becomes.
func (m *Meaning) nesting() int {
	switch {
	case m == nil:
		return 0
	case m.Encoding.IsFile():
		return 1
	}
	return len(m.Shape)
}
