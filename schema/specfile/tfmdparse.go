package specfile

import (
	"bytes"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/internal/spectext"
)

const tfmdMaxDepth = 100

func parseTextSchema(text []byte) (*schema.Spec, error) {
	if err := checkTextLimits(text); err != nil {
		return nil, err
	}
	root := newSchemaNode()
	if err := (prototext.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(text, root.Interface()); err != nil {
		if !strings.Contains(err.Error(), "(line ") { // the text ended too soon
			return nil, fmt.Errorf("line %d: %w", spectext.Line(bytes.TrimSpace(text), len(text)), err)
		}
		return nil, err
	}
	return fromTFMD(root)
}

// checkTextLimits comes before prototext, which takes kilobytes per feature, and
// skips unknown fields by a recursion that can overflow the stack.
func checkTextLimits(text []byte) error {
	depth, features := 0, 0
	var until byte // the end of a string or comment
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\' && until != '\n':
			at++
		case until != 0:
			if c == until {
				until = 0
			}
		case c == '"' || c == '\'':
			until = c
		case c == '#':
			until = '\n'
		case c == '}' || c == '>' || c == ']':
			depth--
		case c == '{' || c == '<' || c == '[':
			if depth++; depth > tfmdMaxDepth {
				return fmt.Errorf("line %d: messages are nested deeper than the limit of %d", spectext.Line(text, at), tfmdMaxDepth)
			}
			if name, ok := bytes.CutSuffix(bytes.TrimRight(text[:at], ": \t\r\n"), []byte("feature")); ok && !bytes.HasSuffix(name, []byte("_")) {
				if features++; features > spectext.MaxFeatures+1 { // one may be ##SEQUENCE##
					return spectext.ErrTooManyFeatures
				}
			}
		}
	}
	return nil
}

func parseBinarySchema(data []byte) (*schema.Spec, error) {
	for rest, features := data, 0; len(rest) > 0; {
		number, _, size := protowire.ConsumeField(rest)
		if size < 0 {
			break // for Unmarshal to report
		}
		if rest = rest[size:]; number == 1 {
			if features++; features > spectext.MaxFeatures+1 {
				return nil, spectext.ErrTooManyFeatures
			}
		}
	}
	root := newSchemaNode()
	if err := (proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: tfmdMaxDepth}).Unmarshal(data, root.Interface()); err != nil {
		return nil, fmt.Errorf("it is not a binary TensorFlow Metadata schema: %w", err)
	}
	return fromTFMD(root)
}
