// Package protofile makes a spec of a protobuf message, from a .proto file or a descriptor set.
package protofile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/internal/spectext"
)

// A Reader reads one file.
type Reader struct {
	// File is its path, and Pick the name of the message, or empty.
	File, Pick string
	// ImportPaths are searched first.
	ImportPaths []string
	Open        spectext.Opener
}

// Source reads the text of a .proto file, and the files that it imports.
func (r Reader) Source(text []byte) (*schema.Spec, error) {
	folders := append(slices.Clone(r.ImportPaths), foldersAbove(r.File)...)
	return r.compile([]string{r.File}, func(name string) (protocompile.SearchResult, error) {
		if name == r.File {
			return protocompile.SearchResult{Source: bytes.NewReader(text)}, nil
		}
		for _, folder := range folders {
			imported, err := spectext.Read(r.Open, strings.TrimSuffix(folder, "/")+"/"+name)
			if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				return protocompile.SearchResult{Source: bytes.NewReader(imported)}, err
			}
		}
		return protocompile.SearchResult{}, fmt.Errorf("the import %q is in none of the folders %q; name its root with --proto-path", name, folders)
	})
}

// foldersAbove returns the folder of a local path or a URL, and then those above it.
func foldersAbove(path string) (folders []string) {
	root := 0
	if scheme, _, isURL := strings.Cut(path, "://"); isURL {
		root = len(scheme + "://")
	} else if absolute, err := filepath.Abs(path); err == nil {
		path = filepath.ToSlash(absolute)
	}
	for end := strings.LastIndexByte(path, '/'); end >= root; end = strings.LastIndexByte(path[:end], '/') {
		folders = append(folders, path[:end])
	}
	return folders
}

// DescriptorSet reads a serialized FileDescriptorSet. Its own files are those that no other imports.
func (r Reader) DescriptorSet(data []byte) (*schema.Spec, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(data, &set); err != nil || len(set.File) == 0 {
		return nil, errors.New("it is no FileDescriptorSet, as protoc writes with --descriptor_set_out")
	}
	byName := make(map[string]*descriptorpb.FileDescriptorProto)
	isImported := make(map[string]bool)
	for _, file := range set.File {
		byName[file.GetName()] = file
		for _, name := range file.Dependency {
			isImported[name] = true
		}
	}
	var own []string
	for _, file := range set.File {
		if !isImported[file.GetName()] && byName[file.GetName()] == file {
			own = append(own, file.GetName())
		}
	}
	return r.compile(own, func(name string) (protocompile.SearchResult, error) {
		if byName[name] == nil {
			return protocompile.SearchResult{}, fmt.Errorf("it lacks the import %q; write it with protoc --include_imports", name)
		}
		return protocompile.SearchResult{Proto: byName[name]}, nil
	})
}

func (r Reader) compile(names []string, find protocompile.ResolverFunc) (*schema.Spec, error) {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(find), MaxParallelism: 1}
	compiled, err := compiler.Compile(context.Background(), names...)
	if placed, ok := errors.AsType[reporter.ErrorWithPos](err); ok {
		return nil, r.place(placed)
	}
	if err != nil {
		return nil, err
	}
	var own []protoreflect.FileDescriptor
	for _, file := range compiled {
		own = append(own, file)
	}
	all := gather(own)
	root, err := all.choose(r.Pick, own)
	if err != nil {
		return nil, err
	}
	return all.spec(root), nil
}

// place names the line of an error, and its file unless that is the Reader's own, which the caller names.
func (r Reader) place(err reporter.ErrorWithPos) error {
	position := err.GetPosition()
	placed := err.Unwrap()
	if position.Line > 0 {
		placed = fmt.Errorf("line %d: %w", position.Line, placed)
	}
	if position.Filename != r.File {
		placed = fmt.Errorf("%s: %w", position.Filename, placed)
	}
	return placed
}
