package pqread

import (
	"encoding/binary"
	"errors"
	"slices"
)

// runs are levels or indices in Parquet's hybrid encoding. A run repeats one value, or packs groups of eight.
//
// Five bytes can stand for two billion values, and the library decodes all that it is given.
// So it is given a piece at a time, in which a run that is too long is cut short.
type runs[T byte | int32] struct {
	decode   func(dst []T, piece []byte) ([]T, error)
	bitWidth int
	rest     []byte

	// The current run has that many values left, or groups if it is packed. If it is not, rest starts with its value.
	left     int
	isPacked bool

	piece   []byte
	decoded []T
	ready   []T // the end of decoded, which is not yet taken
}

func (r *runs[T]) reset(encoded []byte, bitWidth int, decode func([]T, []byte) ([]T, error)) {
	*r = runs[T]{decode: decode, bitWidth: bitWidth, rest: encoded, piece: r.piece, decoded: r.decoded}
}

// appendTo appends the next values.
func (r *runs[T]) appendTo(dst []T, count int) (_ []T, err error) {
	for count > 0 {
		if len(r.ready) == 0 {
			if err := r.decodePiece(count); err != nil {
				return dst, err
			}
		}
		taken := min(count, len(r.ready))
		dst = append(dst, r.ready[:taken]...)
		r.ready = r.ready[taken:]
		count -= taken
	}
	return dst, nil
}

// decodePiece makes about that many values ready, and at least one.
func (r *runs[T]) decodePiece(wanted int) (err error) {
	r.piece = r.piece[:0]
	count := 0
	for count < wanted && (r.left > 0 || r.startRun()) {
		if r.isPacked {
			count += r.takeGroups(wanted - count)
		} else {
			count += r.takeRepeats(wanted - count)
		}
	}
	if count == 0 {
		return errFewValues
	}
	const padding = 64 // with which the library need not copy the end
	r.piece = slices.Grow(r.piece, padding)
	r.decoded, err = r.decode(r.decoded[:0], r.piece)
	if err == nil && len(r.decoded) < count {
		err = errors.New("a run cannot be decoded")
	}
	if err == nil {
		r.ready = r.decoded[:count]
	}
	return err
}

// startRun reports whether there is another.
func (r *runs[T]) startRun() bool {
	header, length := binary.Uvarint(r.rest)
	if length <= 0 || header >= 1<<32 {
		return false
	}
	r.rest = r.rest[length:]
	r.left = int(header >> 1)
	r.isPacked = header&1 == 1
	if !r.isPacked && len(r.rest) < r.valueSize() {
		r.left = 0
		r.rest = nil
		return false
	}
	return true
}

func (r *runs[T]) valueSize() int { return (r.bitWidth + 7) / 8 }

func (r *runs[T]) takeRepeats(wanted int) int {
	count := min(wanted, r.left)
	if count > 0 {
		r.piece = binary.AppendUvarint(r.piece, uint64(count)<<1)
		r.piece = append(r.piece, r.rest[:r.valueSize()]...)
	}
	r.left -= count
	if r.left == 0 {
		r.rest = r.rest[r.valueSize():]
	}
	return count
}

func (r *runs[T]) takeGroups(wanted int) int {
	groups := min((wanted+7)/8, r.left)
	r.left -= groups
	size := groups * r.bitWidth
	stored := r.rest[:min(size, len(r.rest))]
	r.rest = r.rest[len(stored):]
	r.piece = binary.AppendUvarint(r.piece, uint64(groups)<<1|1)
	r.piece = append(r.piece, stored...)
	if len(stored) == size {
		return 8 * groups
	}
	// Some writers leave out the unused end of the last group.
	r.piece = append(r.piece, make([]byte, size-len(stored))...)
	r.left = 0
	return 8 * len(stored) / r.bitWidth
}
