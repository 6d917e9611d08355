package record

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
)

// TileBytes is the size at which a tile ends.
const TileBytes = 64 << 10

// A Block is some whole records of one input, which lie in one buffer.
type Block interface {
	Len() int
	Bytes() []byte
	// Record checks the checksum of a record, and returns where it lies in the buffer.
	Record(i int) (start, end int, err error)
	// Position returns a record's number in the input, and the offset and length of the bytes that store it there.
	Position(i int) (number, offset, length int64)
}

// A TileUser takes the tiles of a block.
type TileUser interface {
	// TileRows returns the most records in a tile.
	TileRows() int
	// UseTile takes all of the records or none. first is the place of the first
	// one in the block. The fault need be exact only for a single record.
	UseTile(records []wire.Cell, first int) *Fault
	// ShouldContinue is asked between tiles.
	ShouldContinue() bool
}

// A Tiler checks the checksums of a block's records, groups them into tiles, and finds the bad ones.
//
// A tile that its user refuses is tried again record by record. That finds the
// bad record, and keeps all bookkeeping out of the user's inner loops.
type Tiler struct {
	user     TileUser
	skipsBad bool
	input    *Input
	block    Block
	tile     []wire.Cell
	faults   []*Fault
}

// NewTiler returns a Tiler for user. Unless it skipsBad, the first bad record ends a block.
func NewTiler(user TileUser, skipsBad bool) *Tiler { return &Tiler{user: user, skipsBad: skipsBad} }

// Run passes the records of a block to the user.
func (t *Tiler) Run(input *Input, block Block) {
	t.input = input
	t.block = block
	for next := 0; next < block.Len(); {
		if next > 0 && !t.user.ShouldContinue() {
			return
		}
		damage := t.gatherTile(next)
		if !t.useTile(next) {
			return
		}
		next += len(t.tile)
		if damage != nil {
			next += t.addDamage(damage, next)
			if !t.skipsBad {
				return
			}
		}
	}
}

// addDamage notes a damaged record, and with it those that follow in the same chunk. It returns how many they are.
func (t *Tiler) addDamage(damage error, first int) int {
	fault := NewFault(damage)
	t.addFault(fault, first)
	for next := first + 1; next < t.block.Len(); next++ {
		_, offset, length := t.block.Position(next)
		if offset != fault.Offset || offset < 0 {
			break
		}
		fault.Records++
		fault.Length += length
	}
	return int(fault.Records)
}

// gatherTile starts a tile at the record first. The tile ends early at a record
// whose checksum fails, and then that error is returned.
func (t *Tiler) gatherTile(first int) error {
	t.tile = t.tile[:0]
	limit := min(t.block.Len(), first+t.user.TileRows())
	size := 0
	for i := first; i < limit && size < TileBytes; i++ {
		start, end, err := t.block.Record(i)
		if err != nil {
			return err
		}
		t.tile = append(t.tile, wire.Span(start, end))
		size += end - start
	}
	return nil
}

// useTile passes on the tile, whole if it can, and reports whether to go on with the block.
func (t *Tiler) useTile(first int) bool {
	if len(t.tile) > 1 {
		fault := t.user.UseTile(t.tile, first)
		if fault == nil {
			return true
		}
	}
	return t.useOneByOne(first)
}

func (t *Tiler) useOneByOne(first int) bool {
	for i, record := range t.tile {
		if i > 0 && !t.user.ShouldContinue() {
			return false
		}
		fault := t.user.UseTile(t.tile[i:i+1], first+i)
		if fault == nil {
			continue
		}
		fault.Data = bytes.Clone(t.block.Bytes()[record.Start:][:record.Len])
		t.addFault(fault, first+i)
		if !t.skipsBad {
			return false
		}
	}
	return true
}

func (t *Tiler) addFault(fault *Fault, record int) {
	number, offset, length := t.block.Position(record)
	fault.Length = length
	if errors.Is(fault.Err, wire.ErrOtherMessage) && strings.Contains(path.Base(t.input.Name), "tfevents") {
		fault.Err = fmt.Errorf("%w; a file with tfevents in its name may be for --format tensorboard", fault.Err)
	}
	t.faults = append(t.faults, fault.InInput(t.input, number, offset))
}

// Position returns the place in its input of a record of the current block.
func (t *Tiler) Position(record int) Position {
	number, offset, _ := t.block.Position(record)
	return Position{Source: t.input.Name, Record: number, Offset: offset}
}

// TakeFaults returns the bad records since the last call, and the memory that they hold.
func (t *Tiler) TakeFaults() (faults []*Fault, size int64) {
	const faultSize = 256
	faults = t.faults
	t.faults = nil
	for _, fault := range faults {
		size += faultSize + int64(len(fault.Data))
	}
	return faults, size
}
