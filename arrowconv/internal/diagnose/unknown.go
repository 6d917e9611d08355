package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// An UnknownField is a number that records have in a message, and that the message's schema lacks.
type UnknownField struct {
	Message string `json:"message"`
	Number  int32  `json:"number"`
	Count   int64  `json:"count"`
}

func (f UnknownField) compare(other UnknownField) int {
	return cmp.Or(cmp.Compare(f.Number, other.Number), cmp.Compare(f.Message, other.Message))
}

// AddUnknownField counts a field. Only the lowest numbers are kept, one more than a warning names, and their counts are exact.
func (c *Counts) AddUnknownField(field UnknownField) {
	switch at, isKnown := slices.BinarySearchFunc(c.unknown, field, UnknownField.compare); {
	case isKnown:
		c.unknown[at].Count += field.Count
	case at <= maxListed:
		c.unknown = slices.Insert(c.unknown, at, field)
		c.unknown = c.unknown[:min(len(c.unknown), maxListed+1)]
	}
}

func (l *Log) unknownFields() []Warning {
	fields := l.counts.unknown
	if len(fields) == 0 {
		return nil
	}
	var listed []string
	for _, f := range fields[:min(len(fields), maxListed)] {
		listed = append(listed, fmt.Sprintf("%d of %s (%s)", f.Number, f.Message, wording.Count(f.Count, "time")))
	}
	if len(fields) > maxListed {
		listed = append(listed, "and more")
	}
	text := fmt.Sprintf("the records have fields that the schema lacks, which are left out: %s; a newer .proto file may have them", strings.Join(listed, ", "))
	return []Warning{{Kind: UnknownFields, Feature: fields[0].Message, Message: text}}
}
