//go:build !amd64

package wire

func decodeShortVarints(out []int64, packed []byte) (n int, ok bool) {
	return decodeShortVarintsPlain(out, packed)
}
