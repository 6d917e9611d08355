package dataset_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

const (
	toyVersion = "toy/small/1.0.0/"
	toyInfo    = `{"name": "toy", "splits": [{"name": "train", "shardLengths": ["2", "1"]}, {"name": "test", "shardLengths": [1]}]}`
)

// newToy returns a folder with a TFDS dataset, and the job that converts it to a directory.
func newToy(t *testing.T) (folder, dataset.Job) {
	f := newFolder(t)
	f.write(toyVersion+"dataset_info.json", []byte(toyInfo))
	f.write(toyVersion+"features.json", []byte(`{"pythonClassName": "FeaturesDict", "featuresDict": {"features": {"n": {"tensor": {"dtype": "uint8"}}}}}`))
	f.write(toyVersion+"toy-train.tfrecord-00000-of-00002", shard(0, 2))
	f.write(toyVersion+"toy-train.tfrecord-00001-of-00002", shard(2, 3))
	f.write(toyVersion+"toy-test.tfrecord-00000-of-00001", shard(3, 4))
	return f, dataset.Job{Inputs: []string{"toy"}, TFDS: true, Output: "out/", Columns: []string{"n"}}
}

func TestSplitsGetTheNamesThatHuggingFaceKnows(t *testing.T) {
	f, j := newToy(t)
	j.Resume = true
	f.warns(j)
	kit.Equal(t, slices.Sorted(maps.Keys(f.contents("out"))),
		[]string{"_SUCCESS", "test-00000-of-00001.parquet", "train-00000-of-00002.parquet", "train-00001-of-00002.parquet"})
	kit.Equal(t, f.rows("out/test-00000-of-00001.parquet"), numbers(3, 4))

	j.Inputs = []string{toyVersion}
	if resumed := f.convert(j); len(resumed.kept()) != 3 || resumed.Rows != 4 {
		t.Errorf("with the version's own folder: %s", resumed.Report)
	}
}

func TestASingleOutputTakesOneSplit(t *testing.T) {
	f, j := newToy(t)
	j.Output = "out.parquet"
	f.refuses(j, "train", "test", "--split")
	j.Splits = []string{"validation"}
	f.refuses(j, `no split "validation", only train, test`)
	j.Splits = []string{"train"}
	f.convert(j)
	kit.Equal(t, f.rows("out.parquet"), numbers(0, 3))
}

func TestAShardMustHoldTheRecordsThatAreListed(t *testing.T) {
	const name = toyVersion + "toy-train.tfrecord-00000-of-00002"
	f, j := newToy(t)
	j.Resume = true
	j.MaxBadRecords = 5
	for records, want := range []string{0: "0 records", 1: "1 record", 3: "3 records"} {
		if want != "" {
			f.write(name, shard(0, records))
			f.fails(j, false, name, "it holds "+want+", but dataset_info.json says 2")
		}
	}

	f.write(name, kit.Framed(kit.Example(kit.Features{"n": kit.Ints(256)}), kit.Example(kit.Features{"n": kit.Ints(255)})))
	kit.Mentions(t, f.convert(j).Report, "3 rows", "1 bad record")

	// An output that is otherwise current must not hide the difference.
	f.write(toyVersion+"dataset_info.json", []byte(strings.Replace(toyInfo, "[1]", "[9]", 1)))
	f.fails(j, false, "toy-test", "says 9")

	kit.Check(t, os.Remove(name))
	f.fails(j, false, name, `a shard of the split "train" is missing`)
}

func TestABadDescriptionIsRefused(t *testing.T) {
	for want, change := range map[string][2]string{
		`stored as "parquet"`:             {`"name": "toy"`, `"fileFormat": "parquet"`},
		"must not lead out of the folder": {`"name": "toy"`, `"name": "../toy"`},
		"twice":                           {`"name": "test"`, `"name": "test", "filepathTemplate": "toy-train.tfrecord-00000-of-00002"`},
		`"test" has no shardLengths`:      {"[1]", "[]"},
		`a shard length of "-1"`:          {"[1]", "[-1]"},
		"dataset_info.json: line 2":       {"[1]", "[1,\n]"},
	} {
		f, j := newToy(t)
		f.write(toyVersion+"dataset_info.json", []byte(strings.Replace(toyInfo, change[0], change[1], 1)))
		f.refuses(j, want)
	}
}

func TestTheFolderMustHoldOneVersion(t *testing.T) {
	f, j := newToy(t)
	f.write("toy/small/2.0.0.incompleteA1/dataset_info.json", []byte(toyInfo))
	f.convert(j)
	f.write("toy/small/2.0.0/dataset_info.json", []byte(toyInfo))
	f.refuses(j, "holds 2 datasets or versions")
	j.Inputs = []string{"out"}
	f.refuses(j, "no TensorFlow Datasets folder")
}

func TestARunBesideFeaturesJSONNamesTheFlag(t *testing.T) {
	f, _ := newToy(t)
	j := dataset.Job{Inputs: []string{toyVersion + "toy-test*"}, Output: "out.parquet", Overwrite: true}
	f.hints(j, "give it with --tfds")
	kit.Check(t, os.Remove(toyVersion+"dataset_info.json"))
	f.hints(j, "add --spec "+toyVersion+"features.json")
	j.SpecFile = toyVersion + "features.json"
	f.hints(j)
}

func TestAFixedSequenceKeepsItsUnequalRows(t *testing.T) {
	f := newFolder(t)
	f.write("features.json", []byte(`{"pythonClassName": "FeaturesDict", "featuresDict": {"features": {"x":
		{"sequence": {"length": "2", "feature": {"sequence": {"length": "-1", "feature": {"tensor": {"dtype": "int32"}}}}}}}}}`))
	f.write("in", kit.Framed(kit.Example(kit.Features{"x/ragged_flat_values": kit.Ints(1, 2, 3, 4), "x/ragged_row_lengths_0": kit.Ints(1, 3)})))
	f.convert(dataset.Job{Inputs: []string{"in"}, Output: "out.parquet", SpecFile: "features.json"})
	kit.Equal(t, f.rows("out.parquet"), []string{"[[1] [2 3 4]]"})
}

func TestAFeatureThatCannotBeReadMustBeLeftOut(t *testing.T) {
	f, j := newToy(t)
	f.write(toyVersion+"features.json", []byte(`{"pythonClassName": "FeaturesDict", "featuresDict": {"features": {
		"n": {"tensor": {"dtype": "uint8"}}, "mesh": {"pythonClassName": "mine.Mesh", "jsonFeature": {"json": "{}"}}}}}`))
	j.Overwrite = true
	j.Columns = []string{"*"}
	f.refuses(j, `feature "mesh"`, "--exclude")
	for _, exclude := range []string{"mesh", "mesh/*", "m*"} {
		j.Exclude = []string{exclude}
		f.convert(j)
		kit.Equal(t, f.rows("out/test-00000-of-00001.parquet"), numbers(3, 4))
	}
}

func TestCheckGoesOnAfterAShortShard(t *testing.T) {
	f, j := newToy(t)
	f.write(toyVersion+"toy-train.tfrecord-00000-of-00002", shard(0, 1))
	report, err := dataset.Check(t.Context(), j, nil)
	kit.Mentions(t, err, "1 of 3 inputs")
	kit.Mentions(t, report.Inputs[0].Error, "it holds 1 record, but dataset_info.json says 2")
	if report.Records != 3 {
		t.Errorf("checked %d records, want 3", report.Records)
	}
}

func TestOneFormatOfADatasetIsRead(t *testing.T) {
	f, j := newToy(t)
	j.Splits, j.Output, j.Overwrite = []string{"train"}, "out.parquet", true
	f.write(toyVersion+"dataset_info.json", []byte(strings.Replace(toyInfo, "{", `{"alternativeFileFormats": ["array_record"], `, 1)))
	f.write(toyVersion+"toy-train.array_record-00000-of-00002", kit.ArrayRecord('z', 1, kit.Numbered(0, 2, 8)...))
	f.write(toyVersion+"toy-train.array_record-00001-of-00002", kit.ArrayRecord('z', 1, kit.Numbered(2, 1, 8)...))
	f.refuses(job("all.parquet", toyVersion), "one shard in two formats", "--tfds")
	for _, format := range []string{"tfrecord", "array_record"} {
		kit.Mentions(t, f.convert(j).inputs(), "."+format+"-00000")
		kit.Equal(t, f.rows("out.parquet"), numbers(0, 3))
		kit.Check(t, os.Remove(toyVersion+"toy-train."+format+"-00001-of-00002"))
	}
	f.fails(j, false, `a shard of the split "train" is missing`)
}

func TestADatasetWithoutFeaturesIsInferred(t *testing.T) {
	f, j := newToy(t)
	kit.Check(t, os.Remove(toyVersion+"features.json"))
	f.hints(j, "no features.json")
	kit.Equal(t, f.rows("out/test-00000-of-00001.parquet"), numbers(3, 4))
}

func TestTheDataTellsWhetherAudioIsAFile(t *testing.T) {
	f := newFolder(t)
	f.write("features.json", []byte(`{"pythonClassName": "FeaturesDict", "featuresDict": {"features": {"clip":
		{"audio": {"shape": {"dimensions": [-1]}, "dtype": "int64", "fileFormat": "wav"}}}}}`))
	for want, clip := range map[string][]byte{"[1 2]": kit.Ints(1, 2), `["RIFF" null]`: kit.Strings("RIFF")} {
		f.write("in", kit.Framed(kit.Example(kit.Features{"clip": clip})))
		f.convert(dataset.Job{Inputs: []string{"in"}, Output: "out.arrow", SpecFile: "features.json", Overwrite: true})
		kit.Equal(t, f.rows("out.arrow"), []string{want})
	}
}

func TestTheListOfSplitsFollowsTheDirectory(t *testing.T) {
	const list = ".huggingface.yaml"
	f, j := newToy(t)
	f.write(toyVersion+"dataset_info.json", []byte(strings.Replace(toyInfo, "test", "extra", 1)))
	f.write(toyVersion+"toy-extra.tfrecord-00000-of-00001", shard(3, 4))
	j.Splits = []string{"extra"}
	f.convert(j)
	j.Splits, j.Append = []string{"train"}, true
	f.convert(j)
	kit.Mentions(t, f.contents("out")[list], `split: "extra"`, `"extra-00000-of-00001.parquet"`, `split: "train"`, `"train-00001-of-00002.parquet"`)

	f.writeShards("more")
	f.convert(dataset.Job{Inputs: []string{"more"}, Output: "out/", Append: true, Spec: kit.Must(dataset.Spec(t.Context(), j))(t)})
	kit.Mentions(t, f.contents("out")[list], `split: "extra"`, `split: "other"`)

	j.Append, j.Overwrite = false, true
	f.convert(j)
	if text, exists := f.contents("out")[list]; exists {
		t.Errorf("the names now tell the splits, but this stays: %s", text)
	}
	f.write("out/README.md", []byte("---\nconfigs: []\n---\n"))
	j.Splits = nil
	f.convert(j)
	kit.Equal(t, []string{f.contents("out")[list]}, []string{""})
	f.write("out/"+list, []byte("mine"))
	f.convert(j)
	kit.Equal(t, []string{f.contents("out")[list]}, []string{"mine"})
}
