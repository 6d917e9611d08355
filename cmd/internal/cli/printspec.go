package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tfarrow/tfarrow/schema"
)

func (j *job) showSpec(ctx context.Context, given *schema.Spec) error {
	spec, err := j.resolveSpec(ctx, given)
	if err != nil {
		return err
	}
	text, err := formatSpec(spec)
	if err != nil {
		return err
	}
	return printText(text)
}

// formatSpec writes JSON with a line for each feature, which is easy to edit.
func formatSpec(spec *schema.Spec) (string, error) {
	compact, err := spec.MarshalJSON()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	depth, inString, escaped := 0, false, false
	for _, r := range printableJSON(compact) {
		if inString {
			out.WriteRune(r)
			inString, escaped = escaped || r != '"', !escaped && r == '\\'
			continue
		}
		newline := func() { out.WriteString("\n" + strings.Repeat("  ", depth)) }
		const featureDepth = 2
		switch r {
		case '{', '[':
			out.WriteRune(r)
			if depth++; depth <= featureDepth {
				newline()
			}
		case '}', ']':
			if depth--; depth < featureDepth {
				newline()
			}
			out.WriteRune(r)
		case ',', ':':
			if out.WriteRune(r); r == ',' && depth <= featureDepth {
				newline()
			} else {
				out.WriteByte(' ')
			}
		default:
			out.WriteRune(r)
			inString = r == '"'
		}
	}
	return out.String() + "\n", nil
}

// printableJSON escapes the characters that encoding/json leaves and a terminal may obey.
func printableJSON(text json.RawMessage) string {
	var out strings.Builder
	for _, r := range string(text) {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
