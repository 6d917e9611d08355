package inputs

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// maxWarnings is how many warnings of one kind are given in full.
const maxWarnings = 10

// Warnings returns what is suspicious about the inputs that a job reads. all also has those that it need not read.
func Warnings(all, read []Input) []string {
	isRead := make(map[int]bool)
	var empty []string
	for _, in := range read {
		isRead[in.Number] = true
		isExpected := in.OfSplit != nil || filepath.Base(in.Name) == "_SUCCESS" // which a glob may match
		if len(all) > 1 && in.Info.Kind == storage.File && in.Info.Size == 0 && !isExpected {
			empty = append(empty, in.Name+" has 0 bytes, as after a writer or a copy that failed; it gives no rows")
		}
	}
	return slices.Concat(
		firstFew(findRepeats(all, isRead), "more inputs are repeats"),
		firstFew(findGaps(all, isRead), "more sets of shards have gaps"),
		firstFew(empty, "more inputs have 0 bytes"))
}

// firstFew returns the first warnings, and then the number of the others before the words in rest.
func firstFew(warnings []string, rest string) []string {
	if len(warnings) <= maxWarnings+1 {
		return warnings
	}
	return append(warnings[:maxWarnings:maxWarnings], fmt.Sprintf("%d %s", len(warnings)-maxWarnings, rest))
}
