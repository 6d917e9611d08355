package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/schema"
)

// A resumed job keeps the earlier files that it would write again just as they are.

// keepCurrent moves those files from the plan's Outdated to its Kept.
func (t *Target) keepCurrent(p *Plan) {
	if p.Encoding.FileSize > 0 {
		for _, series := range bySeries(p.Items) {
			t.keepParts(p, series)
		}
	} else {
		for i := range p.Items {
			t.keepShard(p, &p.Items[i])
		}
	}
	for i := range p.Items {
		// An input with skips is read again, so that they are counted and reach the rejects and the report.
		item := &p.Items[i]
		item.IsRead = item.Kept.End == nil || item.Kept.End.Skipped > 0
	}
	isKept := make(map[string]bool)
	for _, file := range p.Kept {
		isKept[file.Output] = true
	}
	p.Outdated = slices.DeleteFunc(p.Outdated, func(outdated Outdated) bool { return isKept[outdated.Output] })
	for i, outdated := range p.Outdated {
		p.Outdated[i].Reason = t.whyRedone(p, t.Directory.earlier[outdated.Output])
	}
}

// recipeChange says how the plan would write an input otherwise than an earlier file was written, or returns "".
func recipeChange(p *Plan, in inputs.Input, file *provenance.File) string {
	switch spec, _ := p.Decoding.Schema.Metadata().GetValue(schema.MetadataKey); {
	case file.Counts == nil:
		return "an early release wrote it"
	case file.Spec != spec:
		return "the spec differs"
	case file.Flags != p.Flags(in):
		return "the flags that shape it differ"
	}
	return ""
}

const inputHasChanged = "its input has another size or time"

// whyRedone returns the Reason of an earlier file that is not kept.
func (t *Target) whyRedone(p *Plan, file *provenance.File) string {
	if t.whyForeign(file) != "" {
		return ""
	}
	var in inputs.Input
	for _, span := range file.Spans() {
		owner := t.owners[span.Origin]
		if owner.relation != unchanged {
			return inputHasChanged
		}
		in = t.request.Inputs[owner.input]
	}
	if file.IsPart() {
		return cmp.Or(recipeChange(p, in, file), "its series has changed")
	}
	return cmp.Or(recipeChange(p, in, file), "its input's path has changed")
}

// shardOf returns the earlier file that has the item's output name and was made from its input as it is now, or nil.
func (t *Target) shardOf(item Item) *provenance.File {
	file := t.Directory.earlier[item.Output]
	if file == nil || file.IsPart() || !t.isUnchanged(*file.Origin, item.Input) {
		return nil
	}
	return file
}

func (t *Target) keepShard(p *Plan, item *Item) {
	if file := t.shardOf(*item); file != nil && recipeChange(p, item.Input, file) == "" {
		item.Kept.add(item.Output, file.Spans()[0])
		p.Kept = append(p.Kept, file)
	}
}

// keepParts keeps the first parts of a series.
//
// Where a part ends depends only on the inputs that it lists. So it can be kept
// if it starts where the one before it ends, even if another run has written that one.
func (t *Target) keepParts(p *Plan, series []Item) {
	part := series[0].Output
	for rest := series; len(rest) > 0 && t.continuesSeries(p, t.Directory.earlier[part], rest); part = NextPart(part) {
		file := t.Directory.earlier[part]
		p.Kept = append(p.Kept, file)
		for _, span := range file.Inputs {
			p.Items[rest[0].Input.Number].Kept.add(part, span)
			if span.End != nil {
				rest = rest[1:]
			}
		}
	}
	for _, item := range series {
		p.Items[item.Input.Number].Output = part
	}
}

// continuesSeries reports whether a file, which may be nil, holds the next rows of the inputs that are not yet wholly kept.
func (t *Target) continuesSeries(p *Plan, file *provenance.File, rest []Item) bool {
	if file == nil || len(file.Inputs) == 0 || len(file.Inputs) > len(rest) || recipeChange(p, rest[0].Input, file) != "" {
		return false
	}
	for i, span := range file.Inputs {
		item := p.Items[rest[i].Input.Number]
		if !t.isUnchanged(span.Origin, item.Input) || span.File != p.SpanFile(item.Input) || span.FirstRow != item.Kept.Rows {
			return false
		}
	}
	// The last part of a series was not full, so it has room for inputs that were added since.
	endedSeries := file.Inputs[len(file.Inputs)-1].End != nil
	return !endedSeries || len(file.Inputs) == len(rest)
}

// StoredSurvey returns the survey that an earlier run stored of an input as it is now, or nil if the input has to be read.
func (t *Target) StoredSurvey(ctx context.Context, in inputs.Input, scope infer.Scope) *infer.Survey {
	if !t.request.Resume {
		return nil
	}
	file := t.shardOf(t.items[in.Number])
	if file == nil || file.Survey == nil || file.Survey.Scope != provenance.ScopeHash(scope) {
		return nil
	}
	whole, err := provenance.Read(ctx, t.request.Store, file.Info)
	if err != nil || whole.Survey == nil {
		return nil
	}
	survey, _ := infer.DecodeStored(whole.Survey.Counts, in.Name) // it is nil if a later release wrote it
	return survey
}
