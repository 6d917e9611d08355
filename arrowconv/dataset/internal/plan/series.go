package plan

import (
	"fmt"
	"path"
	"regexp"
	"strconv"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
)

// A series is the numbered parts that the inputs of one key=value folder, or of one split, fill in order.

// partNumber matches the end of a part's name.
var partNumber = regexp.MustCompile(`-([0-9]{5,})(\.[a-z]+)$`)

// partName returns the path of a part, given that of any other in its series.
func partName(other string, number int) string {
	return partNumber.ReplaceAllString(other, fmt.Sprintf("-%05d$2", number))
}

// numberOfPart returns a part's place in its series, or -1 for a name that is no part's.
func numberOfPart(part string) int {
	match := partNumber.FindStringSubmatch(part)
	if match == nil {
		return -1
	}
	number, _ := strconv.Atoi(match[1]) // no series has more parts than an int holds
	return number
}

// NextPart returns the path of the part that follows another.
func NextPart(part string) string { return partName(part, numberOfPart(part)+1) }

// firstPartName returns the first file of the series that an input joins. own is the file that it would have had alone.
func firstPartName(in inputs.Input, own, extension string) string {
	stem := "part"
	if in.OfSplit != nil {
		stem = visible(in.OfSplit.Split)
	}
	return path.Join(path.Dir(own), stem+"-00000"+extension)
}

// SharesSeries reports whether two items are joined into the same parts.
func SharesSeries(a, b Item) bool { return foldCase(a.Output) == foldCase(b.Output) }

// bySeries groups items that are joined, in the order of each series' first input.
func bySeries(items []Item) (all [][]Item) {
	placeOf := make(map[string]int)
	for _, item := range items {
		series := foldCase(item.Output)
		place, exists := placeOf[series]
		if !exists {
			place = len(all)
			placeOf[series] = place
			all = append(all, nil)
		}
		all[place] = append(all[place], item)
	}
	return all
}
