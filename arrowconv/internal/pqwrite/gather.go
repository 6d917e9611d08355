package pqwrite

import (
	"encoding/binary"
)

// A page's values are gathered in the plain encoding: numbers side by side, and
// each string after its length. Only booleans, at a byte each, and narrow
// integers, at their own width, are not yet as Parquet has them.

// lengthSize is what a plain-encoded string takes besides its bytes.
const lengthSize = 4

// gather appends the values of some runs. It borrows them if that takes loans of loanBytes on average.
func (l *leaf) gather(dst *body, runs []run, loanBytes int) error {
	size := 0
	for _, r := range runs {
		size += l.gatheredSize(r)
	}
	if size == 0 {
		return nil
	}
	maxLoans := size / loanBytes // more would be shorter than loanBytes on average
	if l.mayBorrow(runs, maxLoans) {
		for _, r := range runs {
			borrowRun(dst, r)
		}
		return nil
	}
	out := dst.own.extend(size)
	for _, r := range runs {
		written, err := l.gatherRun(out, r)
		if err != nil {
			return err
		}
		out = out[written:]
	}
	return nil
}

// mayBorrow reports whether the batches have the values as they are gathered, in no more than maxLoans stretches.
func (l *leaf) mayBorrow(runs []run, maxLoans int) bool {
	if l.physical == booleanType || l.isConvertedWhenGathered() {
		return false
	}
	loans := 0
	for _, r := range runs {
		if l.physical == byteArrayType {
			loans += r.to - r.from
		} else {
			loans++
		}
		if loans > maxLoans || r.array.owner == nil {
			return false
		}
	}
	return true
}

// isConvertedWhenGathered leaves out narrow integers, which are widened later if at all.
func (l *leaf) isConvertedWhenGathered() bool { return l.convert != nil && !l.isNarrow() }

func borrowRun(dst *body, r run) {
	v := r.array
	if !v.isString() {
		dst.borrow(v.data[r.from*v.bits/8:r.to*v.bits/8], v.owner)
		return
	}
	for i := r.from; i < r.to; i++ {
		blob := v.data[v.start(i):v.start(i+1)]
		binary.LittleEndian.PutUint32(dst.own.extend(lengthSize), uint32(len(blob)))
		dst.borrow(blob, v.owner)
	}
}

func (l *leaf) gatheredSize(r run) int {
	count := r.to - r.from
	switch {
	case l.physical == byteArrayType:
		return lengthSize*count + r.array.start(r.to) - r.array.start(r.from)
	case l.isNarrow():
		return count * l.arrowWidth
	}
	return count * max(l.width, 1)
}

// gatherRun returns how many bytes it has written.
func (l *leaf) gatherRun(out []byte, r run) (int, error) {
	v := r.array
	switch {
	case v.ends32 != nil:
		return gatherStrings(out, v.data, v.ends32[r.from:r.to+1]), nil
	case v.ends64 != nil:
		return gatherStrings(out, v.data, v.ends64[r.from:r.to+1]), nil
	case l.physical == booleanType:
		for i := r.from; i < r.to; i++ {
			out[i-r.from] = v.data[i>>3] >> (i & 7) & 1
		}
		return r.to - r.from, nil
	case l.isConvertedWhenGathered():
		return l.gatheredSize(r), l.convert(out, v.data[r.from*l.arrowWidth:r.to*l.arrowWidth])
	}
	return copy(out, v.data[r.from*v.bits/8:r.to*v.bits/8]), nil
}

// gatherStrings returns the size of the strings. It may write up to readSlack bytes more.
func gatherStrings[T int32 | int64](out, data []byte, offsets []T) int {
	out = out[:cap(out)]
	at := 0
	start := int(offsets[0])
	for _, offset := range offsets[1:] {
		length := int(offset) - start
		if length <= readSlack && start+readSlack <= len(data) {
			// Copying a fixed size needs no call. The next string overwrites the excess.
			to := (*[lengthSize + readSlack]byte)(out[at : at+lengthSize+readSlack])
			from := (*[readSlack]byte)(data[start : start+readSlack])
			binary.LittleEndian.PutUint32(to[:], uint32(length))
			binary.LittleEndian.PutUint64(to[4:], binary.LittleEndian.Uint64(from[:]))
			binary.LittleEndian.PutUint64(to[12:], binary.LittleEndian.Uint64(from[8:]))
		} else {
			binary.LittleEndian.PutUint32(out[at:], uint32(length))
			copy(out[at+lengthSize:], data[start:start+length])
		}
		at += lengthSize + length
		start += length
	}
	return at
}

// nextString splits gathered strings into the first and the rest.
func nextString(gathered []byte) (value, rest []byte) {
	end := lengthSize + int(binary.LittleEndian.Uint32(gathered))
	return gathered[lengthSize:end], gathered[end:]
}

// splitRuns returns the runs of the first n values, and those of the others.
func splitRuns(runs []run, n int) (head, rest []run) {
	for i, r := range runs {
		if n < r.to-r.from {
			runs[i].from += n
			return append(runs[:i:i], run{array: r.array, from: r.from, to: r.from + n}), runs[i:]
		}
		n -= r.to - r.from
	}
	return runs, nil
}

// packBooleans turns gathered booleans into bits, in place.
func packBooleans(values *buffer) {
	flags := values.bytes()
	for start := 0; start < len(flags); start += 8 {
		var packed byte
		for bit, flag := range flags[start:min(start+8, len(flags))] {
			packed |= flag << bit
		}
		flags[start/8] = packed
	}
	values.used = (len(flags) + 7) / 8
}
