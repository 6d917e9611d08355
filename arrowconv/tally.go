package arrowconv

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

var dtypeOfKind = [...]schema.DType{wire.Bytes: schema.Bytes, wire.Float: schema.Float32, wire.Int64: schema.Int64}

// pendingTally is what one tile shows of one key.
type pendingTally struct {
	sums
	touched bool
	// firstRecord is, by kind, one more than the first row of the tile that has it.
	firstRecord [len(dtypeOfKind)]int
	sample      wire.Cell
	// knownBinary outlasts the tile, to spare the check for text.
	knownBinary bool
}

func (t *pendingTally) reset() { *t = pendingTally{knownBinary: t.knownBinary} }

// count adds cells. An error comes with its cell.
func (t *pendingTally) count(s *wire.Scanner, cells []wire.Cell, recordOf func(cell int) int) (int, error) {
	for i, cell := range cells {
		if cell.Len == 0 {
			continue
		}
		kind, encoded, err := s.Values(cell)
		n := 0
		switch {
		case err != nil:
		case kind == wire.NoKind:
			continue
		case kind == wire.Float:
			n = len(encoded) / wire.FloatSize
		case kind == wire.Int64:
			n, err = wire.CountVarints(encoded)
		default:
			n, err = t.countStrings(encoded)
		}
		if err != nil {
			return i, err
		}
		if t.firstRecord[kind] == 0 {
			t.firstRecord[kind] = recordOf(i) + 1
		}
		if t.Most == 0 {
			t.sample = cell
		}
		if t.Present == 0 || n < t.Least {
			t.Least = n
		}
		t.Most = max(t.Most, n)
		t.Present++
	}
	return 0, nil
}

func (t *pendingTally) countStrings(list []byte) (n int, err error) {
	for ; len(list) > 0; n++ {
		var value []byte
		if value, list, err = wire.NextBytes(list); value == nil {
			break
		}
		t.Binary = t.Binary || t.knownBinary || !isText(value)
	}
	return n, err
}

// isText reports whether value is UTF-8 with no control character but tab, CR and LF.
func isText(value []byte) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for len(value) > 0 {
		if len(value) >= 8 {
			// No byte is below a space, or above a tilde.
			if w := binary.LittleEndian.Uint64(value); ((w-' '*ones)|(w+ones)|w)&highBits == 0 {
				value = value[8:]
				continue
			}
		}
		r, size := utf8.DecodeRune(value)
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && r != '\t' && r != '\r' && r != '\n' {
			return false
		}
		value = value[size:]
	}
	return true
}

func (t *pendingTally) commit(to *tally, s *wire.Scanner, positionOf func(row int) position) {
	to.add(t.sums)
	t.knownBinary = t.knownBinary || t.Binary
	for kind, row := range t.firstRecord {
		if row > 0 {
			to.Kinds = noteFirst(to.Kinds, dtypeOfKind[kind], positionOf(row-1))
		}
	}
	if to.Sample == "" && t.Most > 0 {
		to.Sample = describeValues(s, t.sample)
	}
}

// describeValues shows the first values of a well-formed feature, safely for a terminal.
func describeValues(s *wire.Scanner, cell wire.Cell) string {
	const maxValues, maxRunes, maxBytes = 3, 24, 8
	kind, encoded, _ := s.Values(cell)
	var shown []string
	for len(encoded) > 0 && len(shown) < maxValues {
		switch kind {
		case wire.Float:
			shown = append(shown, fmt.Sprintf("%.5g", math.Float32frombits(binary.LittleEndian.Uint32(encoded))))
			encoded = encoded[wire.FloatSize:]
		case wire.Int64:
			v, size := binary.Uvarint(encoded)
			shown, encoded = append(shown, fmt.Sprint(int64(v))), encoded[size:]
		default:
			var value []byte
			value, encoded, _ = wire.NextBytes(encoded)
			text, cut := fmt.Sprintf("%+.*q", maxBytes, value), len(value) > maxBytes
			if head := value[:min(len(value), 4*maxRunes+4)]; isText(value) {
				text, cut = fmt.Sprintf("%.*q", maxRunes, head), utf8.RuneCount(head) > maxRunes
			}
			if cut {
				return strings.Join(append(shown, text+"..."), ", ")
			}
			shown = append(shown, text)
		}
	}
	if len(encoded) > 0 {
		shown = append(shown, "...")
	}
	return strings.Join(shown, ", ")
}
