package cmd_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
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

// TestConformance runs the cases whose expected values come from TensorFlow and protobuf.
func TestConformance(t *testing.T) {
	t.Parallel()
	cases := filepath.Join(testdata, "conformance", "cases")
	for _, entry := range kit.Must(os.ReadDir(cases))(t) {
		dir := filepath.Join(cases, entry.Name())
		t.Run(entry.Name(), func(t *testing.T) {
			eachTool(t, func(f folder, tool, _ string) { runCase(f, tool, dir) })
		})
	}
}

// conformanceCase is a case.json.
type conformanceCase struct {
	Spec  string
	Input string
	Args  []string
	Warns []string
	Error *struct {
		Status   int
		Record   *int
		Mentions []string
	}
}

func runCase(f folder, tool, dir string) {
	c := conformanceCase{Input: "input.tfrecord"}
	kit.Check(f, json.Unmarshal(kit.Must(os.ReadFile(filepath.Join(dir, "case.json")))(f), &c))
	input := filepath.Join(dir, c.Input)
	args := slices.Concat(c.Args, []string{input})
	if c.Spec != "" {
		args = append(args, "--spec", filepath.Join(dir, c.Spec))
	}
	args = slices.Clip(args)
	if c.Error != nil {
		r := f.run(cmp.Or(c.Error.Status, 1), tool, append(args, "-o", "out")...)
		kit.Mentions(f, r.stderr, c.Error.Mentions...)
		if c.Error.Record != nil {
			kit.Mentions(f, r.stderr, fmt.Sprintf("input.tfrecord: record %d (offset ", *c.Error.Record))
		}
		kit.Equal(f, f.names("."), []string{"n.json"})
		return
	}
	kit.Mentions(f, f.run(0, tool, append(args, "-o", "out")...).stderr, c.Warns...)
	schema, rows := readback.Table(f, f.read("out"))
	wantSchema, want := readback.Table(f, kit.Must(os.ReadFile(filepath.Join(dir, "expected.arrow")))(f))
	kit.Equal(f, rows, want)
	if tool == "tf2arrow" { // pqarrow does not give every stored type back; check.py compares Parquet's with pyarrow
		kit.Equal(f, columnTypes(schema), columnTypes(wantSchema))
	}

	f.write("printed.json", []byte(f.run(0, tool, append(args, "--print-spec")...).stdout))
	f.run(0, tool, append(flagsOutsideTheSpec(c.Args), input, "--spec", "printed.json", "-o", "again")...)
	if !bytes.Equal(f.read("again"), f.read("out")) {
		f.Error("the printed spec gives other bytes")
	}

	// Files of a quarter of the size cut each kind of column in mid-batch.
	f.run(0, tool, append(args, "-o", "parts/", "--file-size", fmt.Sprint(len(f.read("out"))/4))...)
	rows = nil
	for _, name := range f.names("parts")[1:] {
		rows = append(rows, f.rows(filepath.Join("parts", name))...)
	}
	kit.Equal(f, rows, want)
}

// flagsOutsideTheSpec returns those of a case's flags that a printed spec does not replace.
func flagsOutsideTheSpec(args []string) (flags []string) {
	for i, arg := range args {
		switch arg {
		case "--tfds":
			flags = append(flags, arg)
		case "--batch-size", "--split":
			flags = append(flags, arg, args[i+1])
		}
	}
	return flags
}
