package inputs

import (
	"fmt"
	"iter"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// eachRepeat yields each input that is the same file as an earlier one, under any two names, and that one.
func eachRepeat(all []Input) iter.Seq2[Input, Input] {
	return func(yield func(repeat, first Input) bool) {
		byName := make(map[string]Input)
		byIdentity := make(map[string]Input)
		for _, in := range all {
			first, isRepeat := byName[in.Name]
			if !isRepeat {
				first, isRepeat = byIdentity[Identity(in.Info)]
			}
			if !isRepeat {
				byIdentity[Identity(in.Info)] = in
			} else if !yield(in, first) {
				return
			}
			byName[in.Name] = in
		}
	}
}

// checkPipes refuses a pipe that would be read twice.
func checkPipes(all []Input) error {
	for in, first := range eachRepeat(all) {
		switch {
		case in.Name == first.Name && (in.IsPipe() || first.IsPipe()):
			return refusal.Errorf("%s: a pipe can be read only once, and --stdin-name must not be another input", in.Name)
		case in.Info.Kind == storage.Stream:
			return refusal.Errorf("%s is the same pipe as %s, and a pipe can be read only once", in.Name, first.Name)
		}
	}
	return nil
}

// findRepeats returns a warning for each file that is read a second time.
func findRepeats(all []Input, isRead map[int]bool) (warnings []string) {
	for in, first := range eachRepeat(all) {
		switch {
		case !isRead[in.Number] && !isRead[first.Number]:
		case in.Name == first.Name:
			warnings = append(warnings, fmt.Sprintf("%s is given more than once, and is read each time", in.Name))
		default:
			warnings = append(warnings, fmt.Sprintf("%s is the same file as %s, and is read each time", in.Name, first.Name))
		}
	}
	return warnings
}
