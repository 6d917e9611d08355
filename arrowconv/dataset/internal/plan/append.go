package plan

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

// A job that appends keeps every earlier file, whatever spec and flags wrote it, and converts only what they lack.
// So all of this is decided before the spec is, and only the inputs that are converted are surveyed.

// A heldSpan is a span, and the earlier file that has it.
type heldSpan struct {
	provenance.Span
	file *provenance.File
}

// planAppend decides what becomes of each item.
func (t *Target) planAppend(ctx context.Context) error {
	t.isAppendPlanned = true
	d := t.Directory
	spansOf := make(map[int][]heldSpan)
	for _, file := range d.earlierFiles() {
		if path.Ext(file.Output) != t.request.Encoding.Extension() {
			return refusal.Errorf("%s is in another format, and a directory holds one; append with the command that wrote it", d.Path(file.Output))
		}
		for _, span := range file.Spans() {
			if owner := t.owners[span.Origin]; owner.relation != unrelated && (span.Rows > 0 || span.End != nil) {
				spansOf[owner.input] = append(spansOf[owner.input], heldSpan{Span: span, file: file})
			}
		}
	}
	nameOf := make(map[string]string) // by address
	for i := range t.items {
		item := &t.items[i]
		if other, isRepeat := nameOf[item.Input.Address]; isRepeat {
			return refusal.Errorf("%s and %s are one input, and --append converts each only once; give one of them", other, item.Input.Name)
		}
		nameOf[item.Input.Address] = item.Input.Name
		if err := t.appendItem(item, spansOf[i]); err != nil {
			return err
		}
	}
	if t.request.Encoding.FileSize > 0 {
		t.followEarlierParts()
	}
	if names := t.presumedUnchanged; len(names) > 0 {
		t.request.Warn(fmt.Sprintf("%s, such as %s, got another time since the conversion, but kept the size and the first bytes; the earlier rows stay",
			wording.Total(len(names), "input"), names[0]))
	}
	return t.warnOfDoubts(ctx)
}

func (t *Target) appendItem(item *Item, spans []heldSpan) error {
	d := t.Directory
	name := item.Input.Name
	isJoined := t.request.Encoding.FileSize > 0
	if len(spans) == 0 {
		if d.earlier[item.Output] != nil && !isJoined {
			return refusal.Errorf("%s would be written to %s, which is the output of another input; outputs are named by the path below the INPUT, "+
				"so give a folder that holds both inputs, or give them different names", name, d.Path(item.Output))
		}
		return nil
	}
	slices.SortStableFunc(spans, func(a, b heldSpan) int { return cmp.Compare(a.FirstRow, b.FirstRow) })
	for _, span := range spans {
		if span.FirstRow != item.Kept.Rows || item.Kept.End != nil {
			return refusal.Errorf("the earlier files hold rows of %s twice, or lack some before those in %s; delete all the files that hold its rows, and it is converted again",
				name, d.Path(span.file.Output))
		}
		item.Kept.add(span.file.Output, span.Span)
	}

	first := spans[0]
	earlier := d.Path(first.file.Output)
	// A part may hold other inputs too, which may have expired. So only a file that has the input to itself can be redone.
	canRedo := !isJoined && !first.file.IsPart()
	switch relation := t.owners[first.Origin].relation; {
	case relation == unchanged:
	case canRedo && (t.request.Overwrite || relation == touched && first.Address == item.Input.Address):
		t.redo(item, first.file, relation)
		return nil
	case relation == touched:
		t.presumedUnchanged = append(t.presumedUnchanged, name)
	case canRedo && relation == unproven:
		return refusal.Errorf("%s may hold the rows of %s, but an earlier release wrote it when that had another path, size or time; "+
			"to convert it again, add --overwrite, and to keep both, give the input another name", earlier, name)
	case canRedo:
		return refusal.Errorf("%s is not what it was when %s was made from it; to keep both, give the input another name, and to replace those rows, add --overwrite", name, earlier)
	default:
		return refusal.Errorf("%s is not as it was when its rows went into %s, and with --file-size they cannot be taken back; to add its new rows, give it another name", name, earlier)
	}
	item.IsRead = item.Kept.End == nil
	if item.IsRead && !isJoined {
		return refusal.Errorf("only the first rows of %s are in %s; add --file-size to go on with it", name, earlier)
	}
	return nil
}

// redo converts an input again. The new file takes the earlier one's place, so that a killed job leaves one of the two.
// Only a file of an earlier release, which may have named it without its key=value folders, gives way to the usual name.
func (t *Target) redo(item *Item, file *provenance.File, relation relation) {
	item.Kept = Holding{}
	if relation != unproven || t.Directory.earlier[item.Output] != nil || t.Directory.isBehindLink(file.Output) {
		item.Output = file.Output
	}
	t.outdated = append(t.outdated, Outdated{Output: file.Output, What: hasAnotherOutput, Reason: inputHasChanged})
}

// followEarlierParts has each series go on after the highest number that it has.
func (t *Target) followEarlierParts() {
	countOf := make(map[string]int) // by the series' first part
	for output := range t.Directory.earlier {
		series := foldCase(partName(output, 0))
		countOf[series] = max(countOf[series], numberOfPart(output)+1)
	}
	for i, item := range t.items {
		t.items[i].Output = partName(item.Output, countOf[foldCase(item.Output)])
	}
}

// keptByAppending returns the earlier files that a job which appends leaves as they are.
func (t *Target) keptByAppending() []*provenance.File {
	if !t.request.Append || t.Directory == nil {
		return nil
	}
	isWritten := make(map[string]bool)
	for _, outdated := range t.outdated {
		isWritten[outdated.Output] = true
	}
	for _, item := range t.items {
		isWritten[item.Output] = isWritten[item.Output] || item.IsRead
	}
	return slices.DeleteFunc(t.Directory.earlierFiles(), func(file *provenance.File) bool { return isWritten[file.Output] })
}

// EarlierSpecs returns the JSON of each spec that the new files must go together with. There are none unless the job appends.
func (t *Target) EarlierSpecs() (specs []string) {
	isListed := make(map[string]bool)
	for _, file := range t.keptByAppending() {
		if !isListed[file.Spec] {
			isListed[file.Spec] = true
			specs = append(specs, file.Spec)
		}
	}
	return specs
}
