package tensor_test

import (
	"fmt"
	"log"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/tensor"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/testdata/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A batch of SequenceExamples, as tf.io.parse_sequence_example returns it.
func Example_sequenceExample() {
	records := [][]byte{ // serialized SequenceExamples, from anywhere
		testkit.Sequence(nil, testkit.Lists{
			"xy":   {testkit.Floats(1, 2), testkit.Floats(3, 4)},
			"tags": {testkit.Ints(7, 8), testkit.Ints(9)},
		}),
		testkit.Sequence(nil, testkit.Lists{"xy": {testkit.Floats(5, 6)}}),
	}
	spec := &schema.Spec{Format: schema.SequenceExample, FeatureLists: []schema.Feature{
		{Name: "xy", Kind: schema.FixedLenSequence, DType: schema.Float32, Shape: []int{2}},
		{Name: "tags", Kind: schema.Ragged, DType: schema.Int64},
	}}
	decoder := must(arrowconv.NewDecoder(spec))
	defer decoder.Release()
	must(decoder.AppendAll(records))
	batch, columns := decoder.Flush(), must(spec.Layout())
	defer batch.Release()

	xy := must(tensor.AsDense[float32](batch.Column(0), columns[0]))
	fmt.Println("xy:", xy.Values, "shape", xy.Shape, "lengths", xy.Lengths)
	tags := must(tensor.AsRagged[int64, int32](batch.Column(1), columns[1]))
	fmt.Println("tags:", tags.Values, "splits", tags.Splits)
	// Output:
	// xy: [1 2 3 4 5 6 0 0] shape [2 2 2] lengths [2 1]
	// tags: [7 8 9] splits [[0 2 2] [0 2 3]]
}

// A ranking list, padded to three items, with its mask.
func Example_ranking() {
	record := testkit.ELWC(nil, // a serialized ExampleListWithContext
		testkit.Features{"relevance": testkit.Floats(2)},
		testkit.Features{"relevance": testkit.Floats(0)},
	)
	spec := &schema.Spec{
		Format: schema.RankingELWC, ListSize: 3, MaskFeature: "mask",
		ExampleFeatures: []schema.Feature{{Name: "relevance", Kind: schema.FixedLen, DType: schema.Float32, Default: -1}},
	}
	decoder := must(arrowconv.NewDecoder(spec))
	defer decoder.Release()
	if err := decoder.Append(record); err != nil {
		log.Fatal(err)
	}
	batch, columns := decoder.Flush(), must(spec.Layout())
	defer batch.Release()

	fmt.Println(must(tensor.AsDense[float32](batch.Column(0), columns[0])).Values)
	fmt.Println(must(tensor.AsDense[bool](batch.Column(1), columns[1])).Values)
	// Output:
	// [2 0 -1]
	// [true true false]
}
