package protofile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tfarrow/tfarrow/schema"
)

// declarations are those of some files and of all that they import.
type declarations struct {
	messages []protoreflect.MessageDescriptor
	// extensions go by the message that they extend.
	extensions map[protoreflect.FullName][]protoreflect.FieldDescriptor
}

// A scope is a file or a message.
type scope interface {
	Messages() protoreflect.MessageDescriptors
	Extensions() protoreflect.ExtensionDescriptors
}

// itemsOf returns one of protoreflect's lists as a slice.
func itemsOf[T any](list interface {
	Len() int
	Get(int) T
}) []T {
	items := make([]T, list.Len())
	for i := range items {
		items[i] = list.Get(i)
	}
	return items
}

func gather(own []protoreflect.FileDescriptor) *declarations {
	d := &declarations{extensions: make(map[protoreflect.FullName][]protoreflect.FieldDescriptor)}
	isSeen := make(map[string]bool)
	for files := slices.Clone(own); len(files) > 0; files = files[1:] {
		if file := files[0]; !isSeen[file.Path()] {
			isSeen[file.Path()] = true
			d.add(file)
			for _, imported := range itemsOf(file.Imports()) {
				files = append(files, imported.FileDescriptor)
			}
		}
	}
	return d
}

func (d *declarations) add(s scope) {
	for _, extension := range itemsOf(s.Extensions()) {
		extended := extension.ContainingMessage().FullName()
		d.extensions[extended] = append(d.extensions[extended], extension)
	}
	for _, message := range itemsOf(s.Messages()) {
		d.messages = append(d.messages, message)
		d.add(message)
	}
}

// fields returns those of a message as they were declared, and then its extensions by number.
func (d *declarations) fields(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	byNumber := func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(a.Number(), b.Number()) }
	return append(itemsOf(message.Fields()), slices.SortedFunc(slices.Values(d.extensions[message.FullName()]), byNumber)...)
}

// choose returns the message of a name or, without one, the only top-level message of the own files that no other uses.
func (d *declarations) choose(name string, own []protoreflect.FileDescriptor) (protoreflect.MessageDescriptor, error) {
	var topLevel, found []protoreflect.MessageDescriptor
	for _, file := range own {
		topLevel = append(topLevel, itemsOf(file.Messages())...)
	}
	if name == "" {
		found = d.unused(topLevel)
	}
	for _, message := range d.messages {
		if string(message.FullName()) == strings.TrimPrefix(name, ".") {
			return message, nil
		}
		if strings.HasSuffix(string(message.FullName()), "."+name) {
			found = append(found, message)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, choiceError("several messages could be meant", found)
	case len(topLevel) == 0:
		return nil, errors.New("it declares no message")
	case name == "":
		return nil, choiceError("every message is used by another", topLevel)
	}
	return nil, choiceError(fmt.Sprintf("there is no message %q", name), topLevel)
}

// unused returns the messages that are the type of no field, other than of their own or of one nested in them.
func (d *declarations) unused(messages []protoreflect.MessageDescriptor) []protoreflect.MessageDescriptor {
	isUsed := make(map[protoreflect.FullName]bool)
	for _, user := range d.messages {
		for _, field := range d.fields(user) {
			if used := field.Message(); used != nil && !strings.HasPrefix(string(user.FullName())+".", string(used.FullName())+".") {
				isUsed[used.FullName()] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(messages), func(m protoreflect.MessageDescriptor) bool { return isUsed[m.FullName()] })
}

func choiceError(problem string, messages []protoreflect.MessageDescriptor) error {
	const mostShown = 20
	var names []string
	for _, message := range messages[:min(len(messages), mostShown)] {
		names = append(names, string(message.FullName()))
	}
	if len(messages) > mostShown {
		names = append(names, "and more")
	}
	return fmt.Errorf("%s; name that of the records after a colon, as in FILE:NAME: %s", problem, strings.Join(names, ", "))
}

// spec describes a message, and all the messages and enums that it leads to.
func (d *declarations) spec(root protoreflect.MessageDescriptor) *schema.Spec {
	spec := &schema.Spec{Format: schema.Protobuf}
	isSeen := map[protoreflect.FullName]bool{root.FullName(): true}
	for waiting := []protoreflect.MessageDescriptor{root}; len(waiting) > 0; waiting = waiting[1:] {
		message := schema.Message{Name: string(waiting[0].FullName())}
		for _, field := range d.fields(waiting[0]) {
			message.Fields = append(message.Fields, describeField(field))
			if used := field.Message(); used != nil && !isSeen[used.FullName()] {
				isSeen[used.FullName()] = true
				waiting = append(waiting, used)
			}
			if used := field.Enum(); used != nil && !isSeen[used.FullName()] {
				isSeen[used.FullName()] = true
				addEnum(spec, used)
			}
		}
		spec.Messages = append(spec.Messages, message)
	}
	return spec
}

func describeField(field protoreflect.FieldDescriptor) schema.MessageField {
	f := schema.MessageField{Name: string(field.Name()), Number: int32(field.Number()), Type: field.Kind().String()}
	if field.IsExtension() {
		f.Name = string(field.FullName())
		// With a field p beside it, p.ext would be a path into that. Protobuf's text format has these brackets too.
		if first, _, _ := strings.Cut(f.Name, "."); field.ContainingMessage().Fields().ByName(protoreflect.Name(first)) != nil {
			f.Name = "[" + f.Name + "]"
		}
	}
	switch {
	case field.Message() != nil:
		f.Of = string(field.Message().FullName())
	case field.Enum() != nil:
		f.Of = string(field.Enum().FullName())
	}
	switch {
	case field.IsMap():
		f.Label = schema.Map
	case field.IsList():
		f.Label = schema.Repeated
	case field.HasPresence() && !field.ContainingMessage().IsMapEntry():
		f.Label = schema.Optional
	}
	if oneOf := field.ContainingOneof(); oneOf != nil && !oneOf.IsSynthetic() {
		f.OneOf = string(oneOf.Name())
	}
	return f
}

// addEnum gives a number that has several names the first.
func addEnum(spec *schema.Spec, enum protoreflect.EnumDescriptor) {
	names := make(map[int32]string)
	for _, value := range slices.Backward(itemsOf(enum.Values())) {
		names[int32(value.Number())] = string(value.Name())
	}
	if spec.Enums == nil {
		spec.Enums = make(map[string]map[int32]string)
	}
	spec.Enums[string(enum.FullName())] = names
}
