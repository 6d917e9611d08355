package specfile_test

import (
	"os"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/apipb"

	"github.com/tfarrow/tfarrow/schema/specfile"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestTheMessageOfAProtoFile(t *testing.T) {
	set := descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(apipb.File_google_protobuf_api_proto)}}
	t.Chdir(t.TempDir())
	kit.Check(t, os.MkdirAll("root/a/b", 0o700))
	kit.Check(t, os.MkdirAll("elsewhere", 0o700))
	for path, text := range map[string]string{
		"root/a/b/scene.proto": "\ufeffsyntax = \"proto3\";\r\npackage p;\r\nimport \"a/part.proto\";\r\nmessage Scene { Part part = 1; Scene next = 2; }\r\n",
		"root/a/part.proto":    `syntax = "proto3"; package p; message Part { message Id { int32 n = 1; } Id id = 1; } message Other { message Id {} }`,
		"root/loop.proto":      `syntax = "proto3"; message A { B b = 1; } message B { A a = 1; }`,
		"root/broken.proto":    "syntax = \"proto3\";\nmessage A {\n  int32 n 1;\n}",
		"root/imports.proto":   `syntax = "proto3"; import "broken.proto";`,
		"root/far.proto":       `syntax = "proto3"; import "away.proto"; message Far { Away away = 1; }`,
		"elsewhere/away.proto": `syntax = "proto3"; message Away { Nope n = 1; }`,
		"root/api.desc":        string(kit.Must(proto.Marshal(&set))(t)),
		"root/text.binpb":      "message A {}",
	} {
		kit.Check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	t.Chdir("root/a")
	for path, want := range map[string]string{
		"b/scene.proto": "p.Scene", "b/scene.proto:Part": "p.Part", "b/scene.proto:.p.Part": "p.Part", "part.proto:Part.Id": "p.Part.Id",
		"../loop.proto:B": "B", "../api.desc": "google.protobuf.Api", "../api.desc:SourceContext": "google.protobuf.SourceContext",
	} {
		if got := kit.Must(specfile.Load(path))(t).Messages[0].Name; got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
	for path, want := range map[string]string{
		"part.proto": "p.Part, p.Other", "part.proto:Id": "p.Part.Id, p.Other.Id", "part.proto:Prat": `no message "Prat"`,
		"part.proto:Other": "has no fields", "../loop.proto": "every message is used", "../text.binpb": "no FileDescriptorSet",
		"../broken.proto": "../broken.proto: invalid spec: line 3: syntax error", "../imports.proto": "invalid spec: broken.proto: line 3",
		"../far.proto": `line 1: the import "away.proto" is in none`,
	} {
		_, err := specfile.Load(path)
		kit.Mentions(t, err, want)
	}
	_, err := specfile.Loader{ProtoPaths: []string{"../../elsewhere"}}.Load("../far.proto")
	kit.Mentions(t, err, "away.proto: line 1", "unknown type Nope")
}
