package cmd_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// typeName leaves out child names and nullability, which the cases do not fix.
func typeName(t arrow.DataType) string {
	name := t.Name()
	if fixed, ok := t.(*arrow.FixedSizeListType); ok {
		name += fmt.Sprint(fixed.Len())
	}
	if nested, ok := t.(arrow.NestedType); ok {
		for _, child := range nested.Fields() {
			name += "<" + typeName(child.Type) + ">"
		}
	}
	return name
}

func columnTypes(s *arrow.Schema) (columns []string) {
	for _, field := range s.Fields() {
		columns = append(columns, field.Name+" "+typeName(field.Type))
	}
	return columns
}

// TestConformance runs the cases whose expected values come from TensorFlow.
func TestConformance(t *testing.T) {
	cases := filepath.Join(testdata, "conformance", "cases")
	for _, entry := range kit.Must(os.ReadDir(cases))(t) {
		dir := filepath.Join(cases, entry.Name())
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			eachTool(t, func(f folder, tool, _ string) { runCase(f, tool, dir) })
		})
	}
}

func runCase(f folder, tool, dir string) {
	var c struct {
		Spec  string
		Args  []string
		Error *struct {
			Record   int
			Mentions []string
		}
	}
	kit.Check(f, json.Unmarshal(kit.Must(os.ReadFile(filepath.Join(dir, "case.json")))(f), &c))
	input := filepath.Join(dir, "input.tfrecord")
	args := slices.Clip(append(c.Args, input))
	if c.Spec != "" {
		args = slices.Clip(append(args, "--spec", filepath.Join(dir, c.Spec)))
	}
	if c.Error != nil {
		r := f.run(1, tool, append(args, "-o", "out")...)
		kit.Mentions(f, r.stderr, append(c.Error.Mentions, fmt.Sprintf("input.tfrecord: record %d (offset ", c.Error.Record))...)
		kit.Equal(f, f.names("."), []string{"n.json"})
		return
	}
	f.run(0, tool, append(args, "-o", "out")...)
	schema, rows := kit.Read(f, f.read("out"))
	wantSchema, want := kit.Read(f, kit.Must(os.ReadFile(filepath.Join(dir, "expected.arrow")))(f))
	kit.Equal(f, rows, want)
	if tool == "tf2arrow" { // pqarrow does not give every stored type back; check.py compares Parquet's with pyarrow
		kit.Equal(f, columnTypes(schema), columnTypes(wantSchema))
	}

	f.write("printed.json", []byte(f.run(0, tool, append(args, "--print-spec")...).stdout))
	again := []string{input, "--spec", "printed.json", "-o", "again"}
	if i := slices.Index(c.Args, "--batch-size"); i >= 0 {
		again = append(again, c.Args[i:i+2]...)
	}
	if f.run(0, tool, again...); !bytes.Equal(f.read("again"), f.read("out")) {
		f.Error("the printed spec gives other bytes")
	}
}
