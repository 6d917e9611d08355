package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// An earlier file cannot always tell whether it holds an input's rows. Where a job that
// appends follows the rules and may still not do what the user meant, it warns before it changes anything.

func (t *Target) warnOfDoubts(ctx context.Context) error {
	var unowned []heldSpan
	for _, file := range t.Directory.earlierFiles() {
		for _, span := range file.Spans() {
			if t.owners[span.Origin].relation == unrelated {
				unowned = append(unowned, heldSpan{Span: span, file: file})
			}
		}
	}
	t.warnOfUnfinished(unowned)
	t.warnOfOtherFolders()
	return t.warnOfRenamed(ctx, unowned)
}

// warnOfUnfinished is for an input that a failed run left half done, and that has gone since.
func (t *Target) warnOfUnfinished(unowned []heldSpan) {
	if t.Directory.contents.hasSuccess {
		return // the run that wrote it has warned
	}
	hasEnded := make(map[provenance.Origin]bool)
	for _, span := range unowned {
		hasEnded[span.Origin] = hasEnded[span.Origin] || span.End != nil
	}
	for _, span := range slices.Backward(unowned) {
		if !hasEnded[span.Origin] && span.Rows > 0 {
			hasEnded[span.Origin] = true
			t.request.Warn(fmt.Sprintf("the directory holds only the first %s of %s, up to %s: an earlier run stopped there, and that input is not in this job",
				wording.Total(span.FirstRow+span.Rows, "row"), span.Input, t.Directory.Path(span.file.Output)))
		}
	}
}

// warnOfOtherFolders is for new files whose key=value folders have other keys than those of any earlier file.
// That is what comes of a shell's glob on a night when it matches only one day.
func (t *Target) warnOfOtherFolders() {
	keysOf := func(output string) string {
		return fmt.Sprintf("%q", slices.Sorted(maps.Keys(inputs.Input{Relative: output}.Folders())))
	}
	isKnown := make(map[string]bool)
	for _, file := range t.keptByAppending() {
		isKnown[keysOf(file.Output)] = true
	}
	at := slices.IndexFunc(t.items, func(item Item) bool { return item.IsRead && !isKnown[keysOf(item.Output)] })
	if at >= 0 && len(isKnown) > 0 {
		t.request.Warn(fmt.Sprintf("%s is not in the same kind of key=value folders as the earlier files, which readers refuse; "+
			"only the folders below the INPUT count, so give the one that holds them all", t.Directory.Path(t.items[at].Output)))
	}
}

// warnOfRenamed is for a new input that has the size, the time and the fingerprint of one that is gone.
// Two days may hold the same bytes, so it is converted. But with the same time too, it has most likely been renamed.
func (t *Target) warnOfRenamed(ctx context.Context, unowned []heldSpan) error {
	withoutPlace := func(origin provenance.Origin) provenance.Origin {
		return provenance.Origin{Size: origin.Size, Modified: origin.Modified, InputVersion: origin.InputVersion}
	}
	byVersion := make(map[provenance.Origin][]heldSpan)
	for _, span := range unowned {
		byVersion[withoutPlace(span.Origin)] = append(byVersion[withoutPlace(span.Origin)], span)
	}
	for _, in := range t.Pending() {
		for _, span := range byVersion[withoutPlace(provenance.OriginOf(in))] {
			fingerprint, err := t.request.Opener.Fingerprint(ctx, in)
			if err != nil {
				return err
			}
			if span.Size > 0 && fingerprint == span.Fingerprint {
				t.request.Warn(fmt.Sprintf("%s looks like %s under a new path, and is converted again; if it is the same, its rows are now also in %s",
					in.Name, span.Input, t.Directory.Path(span.file.Output)))
				return nil
			}
		}
	}
	return nil
}
