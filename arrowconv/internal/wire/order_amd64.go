package wire

// minVectorBytes is the size from which a message's entries pay for a call of assembly.
const minVectorBytes = 96

func (t *Table) scanPredicted(buf []byte, pos, end, row int, last *pattern) (int, *pattern) {
	// The assembly checks no index, so the table must have the row's cell of every key that has a pattern.
	hasCells := uint(row) < uint(t.rows) && len(t.order.patterns) <= len(t.found) && len(t.found)*t.rows <= len(t.cells)
	if hasAVX2 && end-pos >= minVectorBytes && hasCells {
		return scanPredictedAVX2(t, buf, pos, end, row, last)
	}
	return t.scanPredictedPlain(buf, pos, end, row, last)
}

// scanPredictedAVX2 is [Table.scanPredictedPlain], with one vector for a whole pattern.
//
//go:noescape
func scanPredictedAVX2(t *Table, buf []byte, pos, end, row int, last *pattern) (stop int, lastFound *pattern)
