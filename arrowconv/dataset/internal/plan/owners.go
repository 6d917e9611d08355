package plan

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
)

// An output belongs to the input that made it. Its name proves nothing, since monday/part-0
// and tuesday/part-0 get the same one. So each origin that an earlier file stores is looked for among the job's inputs.

// A relation is what an input of the job is to an origin.
type relation uint8

const (
	// unrelated is some other input, or none.
	unrelated relation = iota
	// unchanged is the same input, as it was.
	unchanged
	// touched is the same input with the same fingerprint, and another time. It may have changed beyond its first bytes.
	touched
	// changed is the same input, with other contents or perhaps only another time.
	changed
	// unproven may be the same input. An earlier release stored the origin, with no hashes, and it does not wholly agree.
	unproven
)

// An owner is the input that an origin stands for.
type owner struct {
	relation relation
	input    int // its number, unless it is unrelated
}

// findOwners fills t.owners.
func (t *Target) findOwners(ctx context.Context) error {
	t.owners = make(map[provenance.Origin]owner)
	for _, file := range t.Directory.earlier {
		for _, span := range file.Spans() {
			t.owners[span.Origin] = owner{}
		}
	}
	if len(t.owners) == 0 {
		return nil
	}
	origins := slices.Collect(maps.Keys(t.owners))
	candidates := indexInputs(t.request.Inputs)
	find := func(ctx context.Context, i int) (owner, error) {
		number, exists := candidates.find(origins[i])
		if !exists {
			return owner{}, nil
		}
		relation, err := t.relate(ctx, origins[i], t.request.Inputs[number])
		return owner{relation: relation, input: number}, err
	}
	isRemote := slices.ContainsFunc(t.request.Arguments, stores.IsURL)
	return stores.Gather(ctx, isRemote, len(origins), find, func(i int, found owner) error {
		t.owners[origins[i]] = found
		return nil
	})
}

// An inputIndex has the number of the first input for each of the keys that an origin can be found by.
type inputIndex map[provenance.Origin]int

// lookUps returns those keys, from the most telling to the least. A fingerprint is no key, since two days may hold the same bytes.
func lookUps(origin provenance.Origin) []provenance.Origin {
	// The relative path changes with the arguments. Without an address, only this shows that it may still be the same file.
	elsewhere := provenance.Origin{Input: path.Base(origin.Input), Size: origin.Size, Modified: origin.Modified, InputVersion: origin.InputVersion}
	relative := provenance.Origin{Input: origin.Input}
	if origin.Address == "" {
		return []provenance.Origin{relative, elsewhere}
	}
	return []provenance.Origin{{Address: origin.Address, Input: origin.Input}, {Address: origin.Address}, relative}
}

func indexInputs(all []inputs.Input) inputIndex {
	index := make(inputIndex)
	for _, in := range slices.Backward(all) {
		origin := provenance.OriginOf(in)
		withoutAddress := origin
		withoutAddress.Address = ""
		for _, key := range slices.Concat(lookUps(origin), lookUps(withoutAddress)) {
			index[key] = in.Number
		}
	}
	return index
}

func (index inputIndex) find(origin provenance.Origin) (number int, exists bool) {
	for _, key := range lookUps(origin) {
		if number, exists := index[key]; exists {
			return number, true
		}
	}
	return 0, false
}

// relate reads the start of the input only if the listing cannot decide.
func (t *Target) relate(ctx context.Context, origin provenance.Origin, in inputs.Input) (relation, error) {
	now := provenance.OriginOf(in)
	hasAddress := origin.Address == now.Address
	hasVersion := origin.HasVersionOf(now)
	switch {
	case origin.Address == "" && origin.Input == now.Input && hasVersion, hasAddress && hasVersion:
		return unchanged, nil
	case origin.Address == "":
		return unproven, nil
	case hasAddress && !t.request.Append:
		return changed, nil // it is redone either way
	}
	if now.Size >= 0 && now.Size == origin.Size {
		fingerprint, err := t.request.Opener.Fingerprint(ctx, in)
		switch {
		case err != nil:
			return unrelated, err
		case fingerprint != origin.Fingerprint:
		case hasVersion || now.Size <= inputs.FingerprintBytes:
			return unchanged, nil
		default:
			return touched, nil
		}
	}
	if hasAddress {
		return changed, nil
	}
	// A moved input that has grown needs no name of its own among parts, so nothing else would keep its first rows from being added twice.
	if t.request.Append && t.request.Encoding.FileSize > 0 && 0 < origin.Size && origin.Size < now.Size {
		if fingerprint, err := t.request.Opener.FingerprintAt(ctx, in, origin.Size); err != nil || fingerprint == origin.Fingerprint {
			return changed, err
		}
	}
	return unrelated, nil
}

// isUnchanged reports whether an origin is that of an input as it is now, at the same relative path.
func (t *Target) isUnchanged(origin provenance.Origin, in inputs.Input) bool {
	return t.owners[origin].relation == unchanged && origin.Input == provenance.Storable(in.Relative) && t.request.Inputs[t.owners[origin].input].Address == in.Address
}

// whyForeign says what an earlier file is if the job would not write all of its rows again, in the same kind of file. Otherwise it returns "".
func (t *Target) whyForeign(file *provenance.File) string {
	encoding := t.request.Encoding
	switch {
	case file.IsPart() && encoding.FileSize == 0:
		return "an output of a job with --file-size"
	case !file.IsPart() && encoding.FileSize > 0:
		return "an output of a job without --file-size"
	case path.Ext(file.Output) != encoding.Extension():
		return "an output in another format"
	}
	for _, span := range file.Spans() {
		switch relation := t.owners[span.Origin].relation; {
		case file.IsPart() && span.Rows == 0:
		case relation == unrelated:
			return "the output of an input that is not in this job"
		case relation == unproven:
			return "an earlier release's output of an input whose path, size or time was another"
		}
	}
	return ""
}

const hasAnotherOutput = "the output of an input that now has another one"

// checkOwners lists every earlier file as outdated, for a job that does not append. Only Overwrite lets a foreign one be deleted or replaced.
func (t *Target) checkOwners() error {
	d := t.Directory
	isOutput := make(map[string]bool)
	for _, item := range t.items {
		isOutput[item.Output] = true
	}
	for _, file := range d.earlierFiles() {
		foreign := t.whyForeign(file)
		what := cmp.Or(foreign, "a part that the dataset no longer needs")
		isMoved := foreign == "" && !file.IsPart() && !isOutput[file.Output]
		if isMoved {
			what = hasAnotherOutput
		}
		switch {
		case (foreign != "" || isMoved) && d.isBehindLink(file.Output):
			return refusal.Errorf("%s is %s, and lies behind a link, where it may be another dataset's; move it", d.Path(file.Output), what)
		case foreign != "" && !t.request.Overwrite:
			return refusal.Errorf("%s is %s; add --overwrite to delete or replace such files, or keep them with --append, "+
				"or by giving the inputs, --split and --file-size that wrote them", d.Path(file.Output), what)
		}
		t.outdated = append(t.outdated, Outdated{Output: file.Output, What: what})
	}
	return nil
}
