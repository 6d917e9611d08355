package arrowconv

import (
	"errors"
	"fmt"

	"github.com/tfarrow/tfarrow/arrowconv/internal/column"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
)

// recordsSampledForKeys is how many records of a block are searched for the key that a spec may have meant.
const recordsSampledForKeys = 16

var errNewKey = errors.New("was not in the sample")

// watch is the part of a decoder that notices when the spec and the data do not belong together.
type watch struct {
	warnings         *Warnings
	tileNotes, notes notes
	// unseen marks, per table, the keys that no record has had yet.
	unseen      map[schema.Section][]bool
	unseenCount int
	newlySeen   []sectionKey

	// lookalike is the shape of a record that had none of the keys and was
	// not of the format, but that might belong among records that are.
	lookalike wire.Shape
	listProbe *wire.Table
	surveyor  *surveyor
}

type notes struct{ records, listsLeftOut, listsCut, itemsCut int64 }

func (n *notes) add(other notes) {
	n.records += other.records
	n.listsLeftOut += other.listsLeftOut
	n.listsCut += other.listsCut
	n.itemsCut += other.itemsCut
}

func (d *batchDecoder) startWatching(warnings *Warnings) {
	d.warnings, d.unseen, d.listProbe = warnings, make(map[schema.Section][]bool), &wire.Table{Keys: d.context.Keys}
	refuse := func(key []byte) error { return fmt.Errorf("the key %.80q %w", key, errNewKey) }
	for _, section := range sections {
		table := d.table(section)
		for range table.Keys.Names() {
			d.unseen[section] = append(d.unseen[section], true)
			d.unseenCount++
		}
		// The context of a ranking_example is its item too, and the item has every key.
		if d.strict && (d.format != schema.RankingExample || table == d.items) {
			table.OnUnlisted = refuse
		}
	}
}

// checkUnusual looks closer at a record that has feature lists, or none of the keys indexed so far.
func (d *batchDecoder) checkUnusual(record wire.Cell, row int, hasLists, hasKeys bool) error {
	readsLists := d.format == schema.SequenceExample || d.format == schema.RankingSequence
	if hasLists && !readsLists {
		if d.strict {
			return fmt.Errorf("it has feature lists, a part that %w", errNewKey)
		}
		d.tileNotes.listsLeftOut++
	}
	if hasKeys {
		return nil
	}
	switch shape := d.scanner.Classify(record); {
	case d.excludes(shape) && !d.itemsHaveKeys(row):
		return errors.New("the record has none of the spec's keys")
	case shape == wire.Unrelated:
		d.lookalike = shape
	case d.picked: // a shard may well lack the few keys that were picked
	case shape == wire.SequenceShape && !readsLists:
		// Keys in the wrong section call for a warning, not a refusal.
		d.listProbe.Reset(1)
		_, _ = d.scanner.Example(record, 0, nil, d.listProbe) // unread lists may be malformed
		d.lookalike = shape
	case shape == wire.ExampleShape && readsLists:
		d.lookalike = shape
	}
	return nil
}

// excludes reports whether records of a shape cannot be meant by the format.
func (d *batchDecoder) excludes(shape wire.Shape) bool {
	format := formatOf(shape)
	return format != "" && family(format) != family(d.format)
}

func (d *batchDecoder) itemsHaveKeys(row int) bool {
	if len(d.itemEnds) == 0 {
		return false
	}
	before := d.items.Hits
	_ = d.eachItemChunk(d.itemsOf(row), func(int) *RecordError { return nil }) // only hits matter here
	return d.items.Hits > before
}

// advise adds to a record's error what the user can do about it.
func (d *batchDecoder) advise(fault *RecordError, record wire.Cell) {
	switch shape := d.scanner.Classify(record); {
	case fault.Err == errRowTooLarge: //nolint:errorlint // never wrapped
	case d.excludes(shape):
		fault.Err = fmt.Errorf("%w; %s", fault.Err, looksLike(shape, d.format))
	case d.sampled && !errors.Is(fault.Err, wire.ErrMalformed):
		fault.Err = fmt.Errorf("%w; the spec was inferred from a sample: infer from more records, or give a spec", fault.Err)
	case errors.Is(fault.Err, column.ErrMissing):
		for _, col := range d.columns {
			if col.Field.Name != fault.Feature {
				continue
			}
			wanted := sectionKey{stored(d.format, col.Section), col.Feature.Keys()[0]}
			if hint := suggestKey(wanted, d.keysOf([]wire.Cell{record}), maxTypo); hint != "" {
				fault.Err = fmt.Errorf("%w; %s", fault.Err, hint)
			}
		}
	}
}

func looksLike(shape wire.Shape, format schema.Format) string {
	text := fmt.Sprintf("it looks like %s, but the spec's format is %s", shape, format)
	if better := formatOf(shape); better != "" {
		text += fmt.Sprintf(" (try the format %s)", better)
	}
	return text
}

// keysOf returns the keys, not in the spec, that records have. Faults are for the decoder to report.
func (d *batchDecoder) keysOf(records []wire.Cell) (keys []sectionKey) {
	if d.surveyor == nil {
		d.surveyor = newSurveyor(&config{})
	}
	for _, key := range d.surveyor.keysOf(d.scanner.Buf, records) {
		if !d.reads(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (d *batchDecoder) reads(key sectionKey) bool {
	return d.table(key.section).Keys.Has(key.key) || d.format == schema.RankingExample && d.items.Keys.Has(key.key)
}

// sampleKeys remembers what other keys there are, for as long as one of the spec's has not been seen.
func (d *batchDecoder) sampleKeys(records []wire.Cell) {
	if d.warnings != nil && d.unseenCount > 0 {
		d.warnings.addOtherKeys(d.keysOf(records[:min(len(records), recordsSampledForKeys)]))
	}
}

func (d *batchDecoder) noteFound(section schema.Section) {
	if d.unseenCount == 0 {
		return
	}
	table, unseen := d.table(section), d.unseen[section]
	for key := range table.Found {
		if unseen[key] {
			unseen[key] = false
			d.unseenCount--
			d.newlySeen = append(d.newlySeen, sectionKey{stored(d.format, section), table.Keys.Names()[key]})
		}
	}
}

func (d *batchDecoder) keepNotes(records int) {
	d.tileNotes.records = int64(records)
	d.notes.add(d.tileNotes)
	d.noteFound(schema.Features)
	d.noteFound(schema.FeatureLists)
}

func (d *batchDecoder) reportNotes() {
	d.warnings.addNotes(d.notes, d.newlySeen)
	d.notes, d.newlySeen = notes{}, d.newlySeen[:0]
}
