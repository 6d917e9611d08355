package arrowconv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/tfrecord"
)

// maxTableCells bounds a table that grows as keys are found.
const maxTableCells = 1 << 20

var errTileTooWide = errors.New("too many new keys for one tile")

// surveyor counts the features of tiles. A tile's counts are pending until all
// its records prove good, so that a bad record leaves no trace.
type surveyor struct {
	index
	given schema.Format // or "", to tell each record's format

	pending [len(sections)][]pendingTally // by section and key
	touched []keyNumber
	formats []schema.Format // of each record in the tile
	steps   []wire.Cell
}

type keyNumber struct{ section, key int }

func newSurveyor(c *config) *surveyor {
	s := &surveyor{index: newIndex(new(wire.Scanner)), given: c.format}
	for _, section := range sections {
		table := s.table(section)
		for _, name := range c.columns {
			table.Keys.Add(name)
			table.Keys.Add(strings.TrimPrefix(strings.TrimPrefix(name, "feature_lists/"), "example_features/"))
		}
		if len(c.columns) == 0 {
			table.OnUnlisted = func(key []byte) error { return s.addKey(table, key) }
		}
	}
	return s
}

func (s *surveyor) addKey(table *wire.Table, key []byte) error {
	keys := len(table.Keys.Names())
	switch {
	case !utf8.Valid(key):
		return fmt.Errorf("%w: the key %.40q is not UTF-8", wire.ErrMalformed, key)
	case keys >= maxFeatures:
		return errTooManyKeys
	case keys*table.Rows() > maxTableCells && table != s.items:
		return errTileTooWide
	}
	table.Keys.Add(string(key))
	return nil
}

func (s *surveyor) tileRows() int { return rowsPerTile(s.context, s.lists) }

// formatFor returns how to cut a record apart, and the format that it is evidence of.
func (s *surveyor) formatFor(record wire.Cell) (cut, evidence schema.Format, err error) {
	shape := s.scanner.Classify(record)
	evidence = formatOf(shape)
	cut = family(evidence)
	if s.given != "" {
		cut = family(s.given)
		// An EIE is a valid Example, if that is what the user wants.
		if evidence != "" && family(evidence) != cut && (evidence != schema.RankingEIE || cut != schema.Example) {
			return "", "", fmt.Errorf("it looks like %s, but the format is %s", shape, s.given)
		}
	} else if shape == wire.Blank && s.scanner.HasEmptyItems(record) {
		cut = schema.RankingELWC // its empty items count, should the others be ranking records
	}
	if cut == schema.Example && s.given != schema.Example && s.given != schema.RankingExample {
		cut = schema.SequenceExample
	}
	return cut, evidence, nil
}

// count sets the pending tallies to those of the records.
func (s *surveyor) count(records []wire.Cell) *RecordError {
	for _, at := range s.touched {
		s.pending[at.section][at.key].reset()
	}
	s.touched, s.formats = s.touched[:0], s.formats[:0]
	s.reset(len(records))
	for row, record := range records {
		cut, evidence, err := s.formatFor(record)
		if err == nil {
			_, err = s.add(cut, record, row)
		}
		if err != nil {
			return recordFault(err)
		}
		s.formats = append(s.formats, evidence)
		if len(s.itemEnds) == row {
			s.itemEnds = append(s.itemEnds, len(s.itemCells))
		}
	}
	if fault := s.countTable(0, func(row int) int { return row }); fault != nil {
		return fault
	}
	if fault := s.countLists(); fault != nil {
		return fault
	}
	return s.eachItemChunk(s.itemCells, func(first int) *RecordError {
		fault := s.countTable(2, func(item int) int {
			row, _ := slices.BinarySearch(s.itemEnds, first+item+1)
			return row
		})
		if fault != nil {
			fault.Item += first
		}
		return fault
	})
}

func (s *surveyor) touch(section, key int) *pendingTally {
	for len(s.pending[section]) <= key {
		s.pending[section] = append(s.pending[section], pendingTally{})
	}
	t := &s.pending[section][key]
	if !t.touched {
		t.touched, s.touched = true, append(s.touched, keyNumber{section, key})
	}
	return t
}

// countTable counts the context or the items. recordOf maps a row of the table to one of the tile.
func (s *surveyor) countTable(section int, recordOf func(row int) int) *RecordError {
	table := s.table(sections[section])
	for key := range table.Found {
		if row, err := s.touch(section, key).count(s.scanner, table.Column(key), recordOf); err != nil {
			fault := featureFault(table.Keys.Names()[key], err)
			if table == s.items {
				fault.Item = row
			}
			return fault
		}
	}
	return nil
}

func (s *surveyor) countLists() *RecordError {
	for key := range s.lists.Found {
		t := s.touch(1, key)
		for row, list := range s.lists.Column(key) {
			if list.Absent() {
				continue
			}
			var err error
			step := -1
			if s.steps, err = s.scanner.AppendSteps(s.steps[:0], list); err == nil {
				step, err = t.count(s.scanner, s.steps, func(int) int { return row })
			}
			if err != nil {
				fault := featureFault(s.lists.Keys.Names()[key], err)
				fault.Step = step
				return fault
			}
			t.Lists, t.Steps = t.Lists+1, t.Steps+int64(len(s.steps))
		}
	}
	return nil
}

func (s *surveyor) name(at keyNumber) sectionKey {
	return sectionKey{sections[at.section], s.table(sections[at.section]).Keys.Names()[at.key]}
}

// commit adds the pending tallies to a survey.
func (s *surveyor) commit(survey *Survey, positionOf func(row int) position) {
	c := &survey.counts
	c.Records, c.Items = c.Records+int64(len(s.formats)), c.Items+int64(len(s.itemCells))
	for row, format := range s.formats {
		if format != "" && (row == 0 || format != s.formats[row-1]) {
			c.Formats = noteFirst(c.Formats, format, positionOf(row))
		}
	}
	for _, at := range s.touched {
		s.pending[at.section][at.key].commit(survey, s.name(at), s.scanner, positionOf)
	}
}

// keysOf returns the keys of those records that are well formed.
func (s *surveyor) keysOf(buf []byte, records []wire.Cell) (keys []sectionKey) {
	s.scanner.Buf = buf
	for i := range records {
		if s.count(records[i:i+1]) == nil {
			for _, at := range s.touched {
				keys = append(keys, s.name(at))
			}
		}
	}
	s.scanner.Buf = nil
	return keys
}

// surveyed is the survey of one block, and its bad records.
type surveyed struct {
	survey *Survey
	faults []*RecordError
	size   int64
}

func (s *surveyed) Size() int64 { return s.size }
func (s *surveyed) Release()    {}

// blockSurveyor is the worker of Scan.
type blockSurveyor struct {
	*surveyor
	tiler
	paths []string

	source string
	block  *tfrecord.Block
	survey *Survey
}

func newBlockSurveyor(c *config, paths []string) *blockSurveyor {
	return &blockSurveyor{surveyor: newSurveyor(c), tiler: tiler{keepGoing: c.onBadRecord != nil}, paths: paths}
}

func (b *blockSurveyor) Process(input int, block *tfrecord.Block, _ func(*surveyed) bool) *surveyed {
	b.source, b.block, b.survey, b.scanner.Buf = b.paths[input], block, new(Survey), block.Bytes()
	b.run(b.source, block, b)
	b.scanner.Buf = nil
	result := &surveyed{survey: b.survey}
	result.faults, result.size = b.takeFaults()
	for _, tallies := range b.survey.counts.Tallies {
		result.size += 512 * int64(len(tallies))
	}
	return result
}

func (b *blockSurveyor) useTile(records []wire.Cell, first int) *RecordError {
	fault := b.count(records)
	if fault == nil {
		b.commit(b.survey, func(row int) position {
			record, offset, _ := b.block.Position(first + row)
			return position{b.source, record, offset}
		})
	}
	return fault
}

func (b *blockSurveyor) goOn() bool {
	return len(b.faults) == 0 || !errors.Is(b.faults[len(b.faults)-1], errTooManyKeys)
}

func (b *blockSurveyor) Release() {}
