package infer

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/internal/filekind"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// How much of a feature a sample shows.
const (
	sampleValues = 3
	sampleRunes  = 24 // of text
	sampleBytes  = 8  // of anything else
)

// isText reports whether value is UTF-8 with no control character but tab, CR and LF.
func isText(value []byte) bool {
	for {
		value = wire.TrimPlainText(value)
		if len(value) == 0 {
			return true
		}
		r, size := utf8.DecodeRune(value)
		invalid := r == utf8.RuneError && size == 1
		if invalid || unicode.IsControl(r) && r != '\t' && r != '\r' && r != '\n' {
			return false
		}
		value = value[size:]
	}
}

// describeValues shows the first values of a well-formed feature, safely for a terminal.
func describeValues(s *wire.Scanner, cell wire.Cell) string {
	kind, encoded, _ := s.Values(cell)
	var shown []string
	for len(encoded) > 0 && len(shown) < sampleValues {
		switch kind {
		case wire.Float:
			value := math.Float32frombits(binary.LittleEndian.Uint32(encoded))
			shown = append(shown, fmt.Sprintf("%.5g", value))
			encoded = encoded[wire.FloatSize:]
		case wire.Int64:
			value, size := binary.Uvarint(encoded)
			shown = append(shown, fmt.Sprint(int64(value)))
			encoded = encoded[size:]
		default:
			value, rest, _ := wire.NextBytes(encoded)
			text, isCut := quoteStart(value)
			if kind := filekind.Of(value); kind != "" && !isText(value) {
				text = fmt.Sprintf("%s (%s)", kind, wording.Bytes(int64(len(value))))
			} else if isCut {
				return strings.Join(append(shown, text+"..."), ", ")
			}
			shown = append(shown, text)
			encoded = rest
		}
	}
	if len(encoded) > 0 {
		shown = append(shown, "...")
	}
	return strings.Join(shown, ", ")
}

// quoteStart quotes the start of a value, and reports whether there is more.
func quoteStart(value []byte) (text string, isCut bool) {
	if !isText(value) {
		return fmt.Sprintf("%+.*q", sampleBytes, value), len(value) > sampleBytes
	}
	head := value[:min(len(value), utf8.UTFMax*(sampleRunes+1))]
	return fmt.Sprintf("%.*q", sampleRunes, head), utf8.RuneCount(head) > sampleRunes
}
