package epoch

import (
	"math/rand/v2"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/internal/gather"
)

// pass sends rows of one byte through a window, each as a batch of its own. It returns them as they came out, and the longest stay.
func pass(w *window, rows int) (due []gather.Row, longestStay int) {
	for now := range rows {
		w.add(piece{batch: int32(now), to: 1})
		earlier := len(due)
		due = w.advance(due, 1)
		for _, row := range due[earlier:] {
			longestStay = max(longestStay, now-int(row.Batch))
		}
	}
	return w.drain(due), longestStay
}

func TestRowsThatFitComeInAUniformOrder(t *testing.T) {
	const rows, rounds = 60, 2000
	random := rand.New(rand.NewPCG(1, 1))
	// counts[a][b] is how often a row of the input's third a came in the output's third b.
	var counts [3][3]int
	for range rounds {
		due, _ := pass(newWindow(windowSlots, random), rows)
		for place, row := range due {
			counts[row.Batch*3/rows][place*3/rows]++
		}
	}
	for _, third := range counts {
		for _, count := range third {
			if want := rows * rounds / 9; count < want*97/100 || count > want*103/100 {
				t.Fatalf("got %v, want each near %d", counts, want)
			}
		}
	}
}

func TestNoRowStaysLongerThanTheBuffer(t *testing.T) {
	const buffer, rows = 640, 5000
	due, longestStay := pass(newWindow(buffer, rand.New(rand.NewPCG(1, 1))), rows)
	if len(due) != rows || longestStay > buffer || longestStay < buffer*9/10 {
		t.Errorf("%d of %d rows came out, after at most %d bytes", len(due), rows, longestStay)
	}
}
