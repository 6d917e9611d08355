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
	lastingTally
}

// lastingTally outlasts the tile, to spare the check for text and the maps of a survey.
type lastingTally struct {
	knownBinary bool
	survey      *Survey
	target      *tally // in survey
	targetHas   [len(dtypeOfKind)]bool
}

func (t *pendingTally) reset() { *t = pendingTally{lastingTally: t.lastingTally} }

// count adds cells. An error comes with its cell.
func (t *pendingTally) count(s *wire.Scanner, cells []wire.Cell, recordOf func(cell int) int) (int, error) {
	for i := 0; i < len(cells); i++ {
		if cells[i].Len == 0 {
			continue
		}
		kind, n, err := t.countOne(s, cells[i])
		if err != nil {
			return i, err
		} else if kind == wire.NoKind {
			continue
		}
		if t.firstRecord[kind] == 0 {
			t.firstRecord[kind] = recordOf(i) + 1
		}
		if t.Most == 0 {
			t.sample = cells[i]
		}
		if t.Present == 0 || n < t.Least {
			t.Least = n
		}
		t.Most = max(t.Most, n)
		t.Present++
		if t.Most == 1 && n == 1 {
			i += t.countScalars(s, kind, cells[i+1:])
		}
	}
	return 0, nil
}

func (t *pendingTally) countOne(s *wire.Scanner, cell wire.Cell) (kind wire.Kind, n int, err error) {
	kind, encoded, err := s.Values(cell)
	switch {
	case err != nil || kind == wire.NoKind:
	case kind == wire.Float:
		n = len(encoded) / wire.FloatSize
	case kind == wire.Int64:
		n, err = wire.CountVarints(encoded)
	default:
		n, err = t.countStrings(encoded)
	}
	return kind, n, err
}

// countScalars takes the leading cells that are empty or, like the one before, hold one value of the kind.
func (t *pendingTally) countScalars(s *wire.Scanner, kind wire.Kind, cells []wire.Cell) int {
	var taken, present int
	switch kind {
	case wire.Int64:
		taken, present = s.CountInt64Run(cells)
	case wire.Float:
		taken, present = s.CountFloatRun(cells)
	default:
		taken, present = s.CountBytesRun(cells, !t.Binary && !t.knownBinary)
	}
	t.Present += int64(present)
	return taken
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
	for value = wire.TrimPlainText(value); len(value) > 0; {
		r, size := utf8.DecodeRune(value)
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && r != '\t' && r != '\r' && r != '\n' {
			return false
		}
		value = wire.TrimPlainText(value[size:])
	}
	return true
}

func (t *pendingTally) commit(survey *Survey, name sectionKey, s *wire.Scanner, positionOf func(row int) position) {
	if t.survey != survey {
		t.lastingTally = lastingTally{knownBinary: t.knownBinary, survey: survey, target: survey.tally(name.section, name.key)}
	}
	to := t.target
	to.add(t.sums)
	t.knownBinary = t.knownBinary || t.Binary
	for kind, row := range t.firstRecord {
		if row > 0 && !t.targetHas[kind] {
			to.Kinds, t.targetHas[kind] = noteFirst(to.Kinds, dtypeOfKind[kind], positionOf(row-1)), true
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
