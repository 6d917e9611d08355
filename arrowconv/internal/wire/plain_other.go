//go:build !amd64

package wire

func decodeShortVarints(out []int64, packed []byte) (n int, ok bool) {
	return decodeShortVarintsPlain(out, packed)
}

func (t *Table) scanPredicted(buf []byte, pos, end, row int, last *pattern) (int, *pattern) {
	return t.scanPredictedPlain(buf, pos, end, row, last)
}
