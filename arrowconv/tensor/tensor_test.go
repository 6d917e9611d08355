package tensor_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/tensor"
	"github.com/tfarrow/tfarrow/schema"
	. "github.com/tfarrow/tfarrow/testdata/testkit"
)

type described struct {
	View                    string
	Values                  []string
	Shape, Indices, Lengths []int64
	Splits                  [][]int64
}

func decode(t *testing.T, spec *schema.Spec, records ...[]byte) (arrow.RecordBatch, []schema.Column) {
	d := Must(arrowconv.NewDecoder(spec, arrowconv.WithAllocator(Allocator(t))))(t)
	Must(d.AppendAll(records))(t)
	batch := d.Flush()
	t.Cleanup(batch.Release)
	return batch, Must(spec.Layout())(t)
}

func show[T tensor.Element](values []T) (texts []string) {
	for _, value := range values {
		switch v := any(value).(type) {
		case float32:
			texts = append(texts, fmt.Sprintf("%08x", math.Float32bits(v)))
		case int64:
			texts = append(texts, fmt.Sprint(v))
		default:
			texts = append(texts, fmt.Sprintf("%x", v))
		}
	}
	return texts
}

func view[T tensor.Element](t *testing.T, a arrow.Array, column schema.Column, name string) described {
	switch name {
	case "dense":
		d := Must(tensor.AsDense[T](a, column))(t)
		if column.Section != schema.FeatureLists {
			d.Lengths = nil // TensorFlow gives them for feature lists only
		}
		return described{View: name, Values: show(d.Values), Shape: d.Shape, Lengths: d.Lengths}
	case "sparse":
		s := Must(tensor.AsSparse[T](a, column))(t)
		return described{View: name, Values: show(s.Values), Shape: s.DenseShape, Indices: s.Indices}
	case "ragged int32":
		return viewRagged[T, int32](t, a, column)
	}
	return viewRagged[T, int64](t, a, column)
}

func viewRagged[T tensor.Element, S int32 | int64](t *testing.T, a arrow.Array, column schema.Column) described {
	r := Must(tensor.AsRagged[T, S](a, column))(t)
	d := described{View: fmt.Sprintf("ragged %T", S(0)), Values: show(r.Values), Shape: r.InnerShape, Splits: make([][]int64, len(r.Splits))}
	for level, splits := range r.Splits {
		for _, split := range splits {
			d.Splits[level] = append(d.Splits[level], int64(split))
		}
	}
	return d
}

func TestViewsEqualTensorFlows(t *testing.T) {
	type viewer = func(*testing.T, arrow.Array, schema.Column, string) described
	viewers := map[schema.DType][]viewer{
		schema.Int64: {view[int64]}, schema.Float32: {view[float32]},
		schema.Bytes: {view[[]byte], view[string]}, schema.UTF8: {view[[]byte], view[string]},
	}
	compared := 0
	for line := range bytes.Lines(Must(os.ReadFile("../../testdata/tensors/fixtures.jsonl"))(t)) {
		var fixture struct {
			Name    string
			Spec    *schema.Spec
			Records [][]byte
			Slices  []struct {
				From, To int64
				Tensors  map[string]described
			}
		}
		Check(t, json.Unmarshal(line, &fixture))
		batch, columns := decode(t, fixture.Spec, fixture.Records...)
		for _, slice := range fixture.Slices {
			for i, column := range columns {
				a, want := array.NewSlice(batch.Column(i), slice.From, slice.To), slice.Tensors[column.Field.Name]
				for _, view := range viewers[column.Feature.DType] {
					if got := view(t, a, column, want.View); fmt.Sprint(got) != fmt.Sprint(want) || len(got.Values) != len(want.Values) {
						t.Errorf("%s, %s[%d:%d]:\n got %v\nwant %v", fixture.Name, column.Field.Name, slice.From, slice.To, got, want)
					}
					compared++
				}
				a.Release()
			}
		}
	}
	if compared == 0 {
		t.Error("no fixtures")
	}
}

func TestViewsShareTheArraysMemory(t *testing.T) {
	record := Example(Features{"v": Floats(1, 2), "r": Ints(1, 2, 3)})
	batch, columns := decode(t, Spec(`{'features': [
		{'name': 'v', 'kind': 'fixed_len', 'dtype': 'float32', 'shape': [2]}, {'name': 'r', 'kind': 'ragged', 'dtype': 'int64'}]}`), record, record)
	second := array.NewSlice(batch.Column(0), 1, 2)
	defer second.Release()
	stored := batch.Column(0).(*array.FixedSizeList).ListValues().(*array.Float32).Float32Values()
	if dense := Must(tensor.AsDense[float32](second, columns[0]))(t); &dense.Values[0] != &stored[2] {
		t.Error("the dense values were copied")
	}
	list, ragged := batch.Column(1).(*array.List), Must(tensor.AsRagged[int64, int32](batch.Column(1), columns[1]))(t)
	if &ragged.Splits[0][0] != &list.Offsets()[0] || &ragged.Values[0] != &list.ListValues().(*array.Int64).Int64Values()[0] {
		t.Error("the ragged splits or values were copied")
	}
}

func TestRankingAndNullableViews(t *testing.T) {
	item := Features{"pair": Ints(5, 6), "words": Strings("a", "b"), "i": Ints(4), "v": Floats(1)}
	batch, columns := decode(t, Spec(`{'format': 'ranking_elwc', 'size_feature': 'size',
		'features': [{'name': 'maybe', 'kind': 'fixed_len', 'dtype': 'int64', 'shape': [2], 'nullable': true}],
		'example_features': [
		{'name': 'pair', 'kind': 'fixed_len', 'dtype': 'int64', 'shape': [2], 'default': [-1, -2]},
		{'name': 'words', 'kind': 'var_len', 'dtype': 'utf8'},
		{'name': 'v', 'kind': 'sparse', 'dtype': 'float32', 'index_keys': ['i'], 'size': [-1]}]}`),
		ELWC(nil, item), ELWC(Features{"maybe": Ints(8, 9)}, nil, item))
	got := []string{
		fmt.Sprint(Must(tensor.AsDense[int64](batch.Column(0), columns[0]))(t)),
		fmt.Sprint(Must(tensor.AsDense[int64](batch.Column(1), columns[1]))(t)),
		fmt.Sprint(Must(tensor.AsSparse[string](batch.Column(2), columns[2]))(t)),
		fmt.Sprint(Must(tensor.AsSparse[float32](batch.Column(3), columns[3]))(t)),
		fmt.Sprint(Must(tensor.AsDense[int32](batch.Column(4), columns[4]))(t)),
	}
	Equal(t, got, []string{
		"{[0 0 8 9] [2 2] []}",
		"{[5 6 -1 -2 -1 -2 5 6] [2 2 2] [1 2]}",
		"{[0 0 0 0 0 1 1 1 0 1 1 1] [a b a b] [2 2 2]}",
		"{[0 0 4 1 1 4] [1 1] [2 2 5]}",
		"{[1 2] [2] []}",
	})

	none := array.NewSlice(batch.Column(1), 1, 1)
	defer none.Release()
	if d := Must(tensor.AsDense[int64](none, columns[1]))(t); !slices.Equal(d.Shape, []int64{0, 0, 2}) {
		t.Errorf("no rows: got %v", d)
	}
	_, err := tensor.AsDense[float32](batch.Column(1), columns[1])
	Mentions(t, err, `"pair"`, "int64", "float32")
	_, err = tensor.AsSparse[int64](batch.Column(1), columns[1])
	Mentions(t, err, "only a var_len or sparse")
	_, err = tensor.AsRagged[string, int64](batch.Column(2), columns[2])
	Mentions(t, err, "row_splits_dtype is not int64")
}
