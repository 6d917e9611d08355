package pqwrite

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// maxLiteralGroups is how many bit-packed groups a header of one byte can count.
	maxLiteralGroups = 63
	// leastRunBytes is what a run costs, with the header of the literal after it. Equal levels that take less stay packed.
	leastRunBytes = 4
)

// A levelEncoder writes levels in the hybrid encoding as they come. It works on
// groups of eight, each a word with a byte per level, so that its output
// depends only on the levels, and not on how many came with each call.
type levelEncoder struct {
	width int // in bits, below 8; 0 for levels that are not stored
	out   []byte

	// partial holds the first few levels of the next group.
	partial      uint64
	partialCount int
	// runGroups groups that equal runWord, whose levels are all the same, are still to be written.
	runWord   uint64
	runGroups int
	// literalGroups bit-packed groups end out. Their header is at literalHeader.
	literalGroups, literalHeader int
}

// add appends levels.
func (e *levelEncoder) add(levels []byte) {
	if e.width == 0 {
		return
	}
	for ; e.partialCount > 0 && len(levels) > 0; levels = levels[1:] {
		e.addOne(levels[0])
	}
	for len(levels) >= groupSize {
		word := binary.LittleEndian.Uint64(levels)
		if isUniform(word) {
			groups := countEqualGroups(levels, word)
			e.addGroups(word, groups)
			levels = levels[groups*groupSize:]
		} else {
			e.endRun()
			levels = e.packMixed(levels)
		}
	}
	for _, level := range levels {
		e.addOne(level)
	}
}

// repeat appends one level count times, at a cost that does not grow with count.
func (e *levelEncoder) repeat(level uint8, count int) {
	if e.width == 0 {
		return
	}
	for ; e.partialCount > 0 && count > 0; count-- {
		e.addOne(level)
	}
	if count >= groupSize {
		e.addGroups(uint64(level)*everyByte, count/groupSize)
	}
	for range count % groupSize {
		e.addOne(level)
	}
}

func (e *levelEncoder) addOne(level uint8) {
	e.partial |= uint64(level) << (8 * e.partialCount)
	e.partialCount++
	if e.partialCount == groupSize {
		e.addGroups(e.partial, 1)
		e.partial = 0
		e.partialCount = 0
	}
}

// addGroups appends a group. count must be 1 unless its levels are all the same.
func (e *levelEncoder) addGroups(word uint64, count int) {
	if word != e.runWord {
		e.endRun()
	}
	if isUniform(word) {
		e.runWord = word
		e.runGroups += count
	} else {
		e.pack(word)
	}
}

// endRun writes the run, or packs its groups if that is shorter.
func (e *levelEncoder) endRun() {
	if e.runGroups*e.width >= leastRunBytes {
		e.writeRun(groupSize * e.runGroups)
		return
	}
	for ; e.runGroups > 0; e.runGroups-- {
		e.pack(e.runWord)
	}
}

func (e *levelEncoder) writeRun(count int) {
	e.out = binary.AppendUvarint(e.out, uint64(count)<<1)
	e.out = append(e.out, byte(e.runWord))
	e.runGroups = 0
	e.literalGroups = 0
}

func isUniform(group uint64) bool { return group == bits.RotateLeft64(group, 8) }

func countEqualGroups(levels []byte, group uint64) (count int) {
	for ; len(levels) >= groupSize && binary.LittleEndian.Uint64(levels) == group; levels = levels[groupSize:] {
		count++
	}
	return count
}

// pack adds a group to the literal.
func (e *levelEncoder) pack(group uint64) {
	e.openLiteral()
	e.out = binary.LittleEndian.AppendUint64(e.out, gapsOf(e.width).pack(group))[:len(e.out)+e.width]
	e.countLiteral(1)
}

// packMixed is pack for a group whose levels are not all the same, and for those after it, as far as
// one literal takes them. It returns the rest, which starts with any groups that may belong to a run.
func (e *levelEncoder) packMixed(levels []byte) []byte {
	e.openLiteral()
	width := e.width
	most := min(len(levels)/groupSize, maxLiteralGroups-e.literalGroups)
	e.out = slices.Grow(e.out, most*width+wordSize)
	count := packUntilRun(e.out[len(e.out):cap(e.out)], levels[:most*groupSize], width)
	e.out = e.out[:len(e.out)+count*width]
	e.countLiteral(count)
	return levels[count*groupSize:]
}

// packUntilRun packs groups until enough uniform ones follow each other to make a run, and returns
// the count up to the last mixed one. It is not inlined, so that its loop keeps to registers.
//
//go:noinline
func packUntilRun(out, levels []byte, width int) int {
	gaps := gapsOf(width)
	end := 0 // of the last mixed group
	for at := 0; len(levels) >= groupSize && at-end < leastRunBytes; levels = levels[groupSize:] {
		group := binary.LittleEndian.Uint64(levels)
		binary.LittleEndian.PutUint64(out[at:at+wordSize], gaps.pack(group))
		at += width
		if !isUniform(group) {
			end = at
		}
	}
	return end / width
}

// openLiteral makes sure that out ends with a literal that can take a group.
func (e *levelEncoder) openLiteral() {
	if e.literalGroups == 0 || e.literalGroups == maxLiteralGroups {
		e.literalHeader = len(e.out)
		e.literalGroups = 0
		e.out = append(e.out, 0)
	}
}

func (e *levelEncoder) countLiteral(groups int) {
	e.literalGroups += groups
	e.out[e.literalHeader] = byte(e.literalGroups<<1 | 1)
}

// gaps lie between a group's levels. Each is what the upper one of two neighbours counts too much.
// At a width of 2, the bytes 3 and 1 are 3 + 1×256 and should be 3 + 1×4, so the gap between bytes is 252.
type gaps struct{ bytes, pairs, fours uint64 }

func gapsOf(width int) gaps {
	return gaps{bytes: 1<<8 - 1<<width, pairs: 1<<16 - 1<<(2*width), fours: 1<<32 - 1<<(4*width)}
}

// pack closes the gaps of a group: in pairs, then in fours, then all eight.
func (g gaps) pack(group uint64) uint64 {
	group -= (group >> 8 & 0x00ff00ff00ff00ff) * g.bytes
	group -= (group >> 16 & 0x0000ffff0000ffff) * g.pairs
	return group - (group>>32)*g.fours
}

// finish returns the encoded levels, which last until the next call of any method, and starts afresh.
func (e *levelEncoder) finish() []byte {
	partialOfRun := e.runWord & (1<<(8*e.partialCount) - 1)
	switch count := groupSize*e.runGroups + e.partialCount; {
	case count == 0:
	case e.partial == partialOfRun && e.runGroups > 0:
		e.writeRun(count)
	default:
		e.endRun()
		e.pack(e.partial) // readers know how many levels there are, and ignore the rest
	}
	encoded := e.out
	*e = levelEncoder{width: e.width, out: encoded[:0]}
	return encoded
}

// joinLevels returns encoded levels as a data page holds them: those that the leaf has, each after its length.
func (l *leaf) joinLevels(rep, def []byte) (joined []byte) {
	if l.maxRep > 0 {
		joined = append(binary.LittleEndian.AppendUint32(joined, uint32(len(rep))), rep...)
	}
	if l.maxDef > 0 {
		joined = append(binary.LittleEndian.AppendUint32(joined, uint32(len(def))), def...)
	}
	return joined
}
