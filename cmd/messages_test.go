package cmd_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

const tripProto = `syntax = "proto3";
message Trip { string id = 1; repeated Track tracks = 2; map<string, Track> by = 3; bytes raw = 4; }
message Track { int32 id = 1; repeated State states = 2; }
message State { optional int32 x = 1; optional int32 y = 2; }`

func newTripFolder(t *testing.T) folder {
	t.Parallel()
	f := newFolder(t)
	f.write("trip.proto", []byte(tripProto))
	track := slices.Concat(kit.Varint(1, 7), kit.Field(2, kit.Varint(1, 1), kit.Varint(2, 2)), kit.Field(2, kit.Varint(1, 3)))
	trip := slices.Concat(kit.Field(1, []byte("a")), kit.Field(2, track), kit.Field(3, kit.Field(1, []byte("k")), kit.Field(2, track)), kit.Field(4, []byte{5, 6}))
	f.write("d/day=1/in", kit.Framed(trip, nil))
	return f
}

func TestFlagsTakeThePathsOfAMessage(t *testing.T) {
	f := newTripFolder(t)
	for flags, want := range map[string]string{
		"--columns day,tracks.states.y,id":                       `{"day": 1, "tracks": [{"states": [{"y": 2}, {"y": null}]}], "id": "a"}`,
		"--columns by.value.id":                                  `{"by": [{"key": "k", "value": {"id": 7}}]}`,
		"--columns by.key --exclude by.value.states":             `{"by": [{"key": "k", "value": {"id": 7}}]}`,
		"--columns *.x --exclude by":                             `{"tracks": [{"states": [{"x": 1}, {"x": 3}]}]}`,
		"--columns *,id --exclude tracks.states,by,raw,day":      `{"tracks": [{"id": 7}], "id": "a"}`,
		"--columns raw --decode raw=uint8[2] --rename raw=pair":  `{"pair": [5, 6]}`,
		"--columns tracks.id --explode tracks --rename tracks=t": `{"t": {"id": 7}, "_index": 0}`,
		"--columns by.value.id --explode by":                     `{"by": {"key": "k", "value": {"id": 7}}, "_index": 0}`,
	} {
		args := append(strings.Fields(flags), "--spec", "trip.proto", "d")
		kit.Equal(t, []string{f.run(0, "tf2arrow", append(args, "--head", "1")...).stdout}, []string{want + "\n"})
	}
	for flags, want := range map[string]string{
		"--columns tracks.states.z": `did you mean "tracks.states.`, "--exclude by.key": "needs both its key and its value",
		"--exclude id,by,raw,day,tracks.*": "leaves no column", "--bytes tracks.id": "does not hold bytes", "--decode tracks=bool": "of the type message",
		"--decode by.key=uint8": "key of a map", "--utf8 auto": "by their paths", "--format example": "need the format protobuf",
		"--explode tracks.states": "no list column", "--rename id=day": "--rename", "--print-survey": "no features to survey",
		"--columns by.key --exclude by.value": "needs both", "--columns by.value.id --exclude by.key": "needs both",
		"--columns by.key,by.value.states.x --exclude by.value.states": "needs both",
		"--rename id=tracks.id": "a path into it", "--exclude raw --rename id=raw": "picked or not",
	} {
		action := []string{"-o", "out"}
		kit.Mentions(t, f.run(2, "tf2arrow", slices.Concat(strings.Fields(flags), action, []string{"--spec", "trip.proto", "d"})...).stderr, want)
	}
	kit.Mentions(t, f.run(2, "tf2arrow", "--format", "protobuf", "d", "-o", "out").stderr, "--spec FILE.proto")
}

func TestAnExtensionIsNoPathIntoAField(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("e.proto", []byte(`syntax = "proto2"; package p; message P { optional int32 ext = 1; }
		message E { optional P p = 1; extensions 9; } extend E { optional int32 ext = 9; }`))
	f.write("in", kit.Framed(slices.Concat(kit.Field(1, kit.Varint(1, 1)), kit.Varint(9, 2))))
	for flag, want := range map[string]string{"--exclude=p": `{"[p.ext]": 2}`, "--columns=p.ext": `{"p": {"ext": 1}}`} {
		kit.Equal(t, []string{f.run(0, "tf2arrow", "--spec", "e.proto", "in", "--head", "1", flag).stdout}, []string{want + "\n"})
	}
}

func TestInspectShowsTheLeavesOfAMessage(t *testing.T) {
	f := newTripFolder(t)
	shown := strings.Join(strings.Fields(f.run(0, "tf2arrow", "--inspect", "--spec", "trip.proto", "d").stdout), " ")
	kit.Mentions(t, shown, "rows: 2", "id utf8 100% 1", "tracks.states.x list<list<int32>> 50.0% 2", "tracks.states.y list<list<int32>> 50.0% 1", "by.key map<utf8>")
}

func TestAStoredMessageNeedsNoProtoFileAndIsNotWrittenBack(t *testing.T) {
	f := newTripFolder(t)
	f.write("d/day=2/in", kit.Framed(kit.Field(2, kit.Varint(9, 1), kit.Varint(9, 1))))
	const warning = "9 of Track (2 times)"
	kit.Mentions(t, f.run(0, "tf2parquet", "--spec", "trip.proto", "d", "-o", "out/").stderr, warning)
	before := f.contents("out")
	f.write("stored.parquet", f.read("out/day=1/in.parquet"))
	f.write("trip.proto", nil)
	kit.Mentions(t, f.run(0, "tf2parquet", "--spec", "stored.parquet", "d", "-o", "out/", "--resume").stderr, warning, "2 outputs kept")
	kit.Equal(t, []string{fmt.Sprint(f.contents("out"))}, []string{fmt.Sprint(before)})
	kit.Mentions(t, f.run(2, "parquet2tf", "out", "-o", "back").stderr, "the format protobuf cannot be written")
}

func TestAnInputOfOnlyUnknownFieldsIsRefused(t *testing.T) {
	f := newTripFolder(t)
	f.write("other", kit.Framed(kit.Varint(9, 1), nil))
	kit.Mentions(t, f.run(1, "tf2arrow", "--spec", "trip.proto", "d", "other", "-o", "out").stderr, "other: no record has any field", "some other protobuf message")
}

func TestAPathLeadsIntoAMessageOfBillionsOfLeaves(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	text := `syntax = "proto3"; message M20 { int32 n = 1; }`
	record := kit.Varint(1, 5)
	for i := range 20 {
		text += fmt.Sprintf("message M%d { M%d a = 1; M%[2]d b = 2; M%[2]d c = 3; }", i, i+1)
		record = kit.Field(2, record)
	}
	f.write("deep.proto", []byte(text))
	f.write("in", kit.Framed(record))
	f.run(0, "tf2parquet", "--spec", "deep.proto", "--columns", strings.Repeat("b.", 20)+"n", "in", "-o", "out")
	kit.Equal(t, f.rows("out"), []string{strings.Repeat("[", 20) + "5" + strings.Repeat("]", 20)})
	kit.Mentions(t, f.run(2, "tf2parquet", "--spec", "deep.proto", "--columns", "*.n", "in", "--head", "1").stderr, "whole paths")
}

func TestTensorBoardReadsOnlyTheLogsOfADirectory(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	event := slices.Concat(kit.Varint(2, 3), kit.Field(5, kit.Field(1, kit.Field(1, []byte("loss")), []byte{0x15, 0, 0, 0xc0, 0x3f})))
	f.write("logs/lr=5/events.out.tfevents.1", kit.Framed(kit.Varint(2, 0), event))
	f.write("logs/lr=5/model.ckpt", []byte("no records, but long enough"))
	r := f.run(0, "tf2parquet", "--format", "tensorboard", "logs", "--exclude", "wall_time,summary", "--source-columns", "--strict", "-o", "out")
	kit.Equal(t, f.rows("out"), []string{`3 "loss" 1.5 5 "logs/lr=5/events.out.tfevents.1" 1`})
	kit.Mentions(t, r.stderr, "1 row of 2 records")
	kit.Mentions(t, f.run(1, "tf2parquet", "logs/lr=5/events.out.tfevents.1", "--head", "1").stderr, "--format tensorboard")
	f.write("none/model.ckpt", nil)
	kit.Mentions(t, f.run(1, "tf2parquet", "--format", "tensorboard", "none", "--head", "1").stderr, "tfevents")
}
