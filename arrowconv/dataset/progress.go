package dataset

import (
	"fmt"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// Progress is how far one pass over the inputs has come.
type Progress struct {
	// Inferring is true in a pass that settles the spec, and false in one that converts.
	// It turns true in a pass that began with a guess at the spec, once that proves wrong.
	Inferring bool
	// Bytes of TotalBytes have been read, as they are stored. TotalBytes is -1 if a pipe makes it unknown.
	Bytes, TotalBytes int64
	// Rows have been converted.
	Rows    int64
	Elapsed time.Duration
	// Ended marks the last call for a pass, whether or not it succeeded.
	Ended bool

	isCheck bool
}

// String returns a line for a terminal, with the rate and the time left.
func (p Progress) String() string {
	line := "converting "
	switch {
	case p.Inferring:
		line = "inferring "
	case p.isCheck:
		line = "checking "
	}
	line += wording.Bytes(p.Bytes)
	if p.TotalBytes > 0 {
		line += fmt.Sprintf(" of %s (%d%%)", wording.Bytes(p.TotalBytes), min(100, 100*p.Bytes/p.TotalBytes))
	}
	if p.Rows > 0 {
		line += ", " + wording.Total(p.Rows, "row")
	}
	if p.Bytes == 0 || p.Elapsed < account.ProgressInterval/2 {
		return line
	}
	rate := float64(p.Bytes) / p.Elapsed.Seconds()
	line += fmt.Sprintf(", %s/s", wording.Bytes(int64(rate)))
	if left := p.TotalBytes - p.Bytes; left > 0 {
		line += fmt.Sprintf(", %s left", time.Duration(float64(left)/rate+1)*time.Second)
	}
	return line
}
