package specfile_test

import (
	"fmt"
	"log"

	"github.com/tfarrow/tfarrow/schema/specfile"
)

func ExampleLoad() {
	spec, err := specfile.Load("../../testdata/sample/features.py")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range spec.Features[3:] {
		fmt.Println(f.Name, f.Kind, f.DType, f.Shape)
	}
	// Output:
	// price fixed_len float32 []
	// embedding fixed_len float32 [4]
	// tokens var_len int64 []
}
