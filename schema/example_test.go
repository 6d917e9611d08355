package schema_test

import (
	"fmt"
	"log"

	"github.com/tfarrow/tfarrow/schema"
)

func ExampleSpec_ArrowSchema() {
	spec := &schema.Spec{Features: []schema.Feature{
		{Name: "label", Kind: schema.FixedLen, DType: schema.Int64, Default: -1},
		{Name: "embedding", Kind: schema.FixedLen, DType: schema.Float32, Shape: []int{128}},
		{Name: "tags", Kind: schema.VarLen, DType: schema.UTF8},
	}}
	s, err := spec.ArrowSchema()
	if err != nil {
		log.Fatal(err)
	}
	for _, field := range s.Fields() {
		fmt.Println(field.Name, field.Type, field.Nullable)
	}
	// Output:
	// label int64 false
	// embedding fixed_size_list<item: float32>[128] false
	// tags list<item: utf8> true
}
