package wire

import (
	"fmt"

	"github.com/tfarrow/tfarrow/arrowconv/internal/cause"
)

// The two keys of an Example-in-Example record.
const (
	eieContextKey = "serialized_context"
	eieItemsKey   = "serialized_examples"
)

// ErrOtherMessage is wrapped by the error for a record that is protobuf, but of no format that is read.
var ErrOtherMessage = cause.Errorf(cause.ErrOtherFormat, "the record is not an Example: it is some other protobuf message")

func (f *fields) isForeign() bool { return f.tag>>3 <= 2 && f.tag != tag1 && f.tag != tag2 }

// Example indexes an Example or SequenceExample into one row of features and
// of lists, and reports whether it has feature lists. Either table may be nil.
func (s *Scanner) Example(record Cell, row int, features, lists *Table) (hasLists bool, err error) {
	f := s.fields(record)
	for err == nil && f.next() {
		switch {
		case f.tag == tag1 && features != nil:
			err = s.scanMap(f.value, features, row)
		case f.tag == tag2 && f.value.Len > 0:
			hasLists = true
			if lists != nil {
				err = s.scanMap(f.value, lists, row)
			}
		case f.isForeign():
			err = ErrOtherMessage
		}
	}
	if err != nil {
		return false, err
	}
	return hasLists, f.err
}

// Nested indexes an Example that is stored inside a ranking record.
func (s *Scanner) Nested(example Cell, row int, features *Table) error {
	f := s.fields(example)
	for f.next() {
		if f.tag == tag1 {
			if err := s.scanMap(f.value, features, row); err != nil {
				return err
			}
		}
	}
	return f.err
}

// ELWC indexes the context of an ExampleListWithContext, and appends its items.
func (s *Scanner) ELWC(record Cell, row int, context *Table, items []Cell) (_ []Cell, err error) {
	f := s.fields(record)
	for err == nil && f.next() {
		switch {
		case f.tag == tag1:
			items = append(items, f.value)
		case f.tag == tag2:
			err = s.Nested(f.value, row, context)
		case f.isForeign():
			err = ErrOtherMessage
		}
	}
	if err != nil {
		return items, err
	}
	return items, f.err
}

// EIE indexes the context of an Example-in-Example record, and appends its items.
// A record with no features at all has an empty context, as in the other formats.
func (s *Scanner) EIE(record Cell, row int, context *Table, items []Cell) ([]Cell, error) {
	if s.envelope == nil {
		s.envelope = NewTable()
		s.envelope.Keys.Add(eieContextKey)
		s.envelope.Keys.Add(eieItemsKey)
	}
	s.envelope.Reset(1)
	if _, err := s.Example(record, 0, s.envelope, nil); err != nil {
		return items, err
	}
	contexts, err := s.appendMessages(items, eieContextKey, s.envelope.Column(0)[0])
	if err != nil {
		return items, err
	}
	found := len(contexts) - len(items)
	if found == 0 && !s.Classify(record).HasFeatures() {
		return items, nil
	}
	if found != 1 {
		return items, cause.Errorf(cause.ErrOtherFormat, "%s needs 1 value, found %d", eieContextKey, found)
	}
	if err := s.Nested(contexts[len(items)], row, context); err != nil {
		return items, fmt.Errorf("%s: %w", eieContextKey, err)
	}
	return s.appendMessages(contexts[:len(items)], eieItemsKey, s.envelope.Column(1)[0])
}

func (s *Scanner) appendMessages(messages []Cell, key string, feature Cell) ([]Cell, error) {
	kind, lists, err := s.listsOf(feature)
	if err == nil && kind != NoKind && kind != Bytes {
		err = cause.Errorf(cause.ErrOtherFormat, "needs bytes values, found %s", kind)
	}
	if err == nil {
		messages, err = s.appendRepeated(messages, lists)
	}
	if err != nil {
		return messages, fmt.Errorf("%s: %w", key, err)
	}
	return messages, nil
}

// AppendSteps appends the steps of a FeatureList.
func (s *Scanner) AppendSteps(steps []Cell, list Cell) ([]Cell, error) {
	return s.appendRepeated(steps, s.valueParts(list))
}

// appendRepeated appends field 1 of each message.
func (s *Scanner) appendRepeated(values, messages []Cell) ([]Cell, error) {
	for _, message := range messages {
		f := s.fields(message)
		for {
			// The shortcut takes the values whose length is one byte.
			buf := f.buf[:f.end]
			pos := f.pos
			for pos+1 < len(buf) && buf[pos] == tag1 {
				length := int(buf[pos+1])
				if length >= 0x80 || pos+2+length > len(buf) {
					break
				}
				values = append(values, Cell{uint32(pos + 2), uint32(length)})
				pos += 2 + length
			}
			f.pos = pos
			if !f.next() {
				break
			}
			if f.tag == tag1 {
				values = append(values, f.value)
			}
		}
		if f.err != nil {
			return values, f.err
		}
	}
	return values, nil
}
