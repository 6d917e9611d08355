package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
)

// A Target is a job's outputs once they are known to be writable, and what an earlier run has left there.
type Target struct {
	// Directory is nil unless the output is one.
	Directory *Directory

	request *Request
	items   []Item
	// owners has the input of each origin that an earlier file stores.
	owners   map[provenance.Origin]owner
	outdated []Outdated
	// isAppendPlanned is set if the items already say what is kept, whatever the spec.
	isAppendPlanned bool
	// presumedUnchanged are the inputs of such a job that are kept on their fingerprints alone.
	presumedUnchanged []string
}

// OpenFile checks a request for one output. That is "" for a job that writes only its side files.
func (r *Request) OpenFile(ctx context.Context) (*Target, error) {
	switch splits := inputs.Splits(r.Inputs); {
	case r.Output == "":
	case r.Append:
		return nil, refusal.Errorf("--append needs a directory as OUTPUT; end it with /")
	case r.Resume:
		return nil, refusal.Errorf("--resume needs a directory as OUTPUT; end it with /")
	case r.Encoding.FileSize > 0:
		return nil, refusal.Errorf("--file-size needs a directory as OUTPUT; end it with /")
	case len(splits) > 1:
		return nil, refusal.Errorf("the splits %s cannot share one file; pick one with --split, or write a directory by ending OUTPUT with /", strings.Join(splits, ", "))
	}
	if err := r.CheckFiles(ctx, r.Output, r.SideFiles); err != nil {
		return nil, err
	}
	r.warnOfColon(r.Output)
	r.warnOfExtension()
	t := &Target{request: r}
	for _, in := range r.Inputs {
		t.items = append(t.items, Item{Input: in, IsRead: true})
	}
	return t, nil
}

// OpenDirectory checks a request for a directory, and locks that until the request's Files are closed.
func (r *Request) OpenDirectory(ctx context.Context) (*Target, error) {
	if err := cmp.Or(r.checkDirectoryPath(ctx), r.identifyInputs()); err != nil {
		return nil, err
	}
	items, err := nameOutputs(r.Inputs, naming{extension: r.Encoding.Extension(), isJoined: r.Encoding.FileSize > 0})
	if err != nil {
		return nil, err
	}
	t, err := r.claimDirectory(ctx, items)
	if err != nil {
		return nil, err
	}
	if err := r.CheckFiles(ctx, "", r.SideFiles); err != nil {
		return nil, err
	}
	if err := t.checkEarlier(ctx); err != nil {
		return nil, err
	}
	t.Directory.warnOfOthers()
	if at := slices.IndexFunc(t.items, func(item Item) bool { return item.IsRead && hasColon(item.Output) }); at >= 0 {
		r.warnOfColon(t.Directory.Path(t.items[at].Output))
	}
	return t, nil
}

// identifyInputs prepares for outputs that say which input they came from.
func (r *Request) identifyInputs() error {
	r.Opener.KeepFingerprints()
	return inputs.AssignAddresses(r.Store, r.Inputs)
}

// claimDirectory locks the directory, and checks that each item's output has a place in it.
func (r *Request) claimDirectory(ctx context.Context, items []Item) (*Target, error) {
	d := &Directory{request: r, path: r.Output, outputFolders: foldersOf(items)}
	if err := r.Files.Lock(d.path); err != nil {
		return nil, err
	}
	if err := d.checkNameLengths(ctx, items); err != nil {
		return nil, err
	}
	return &Target{Directory: d, request: r, items: items}, d.checkPlaces()
}

// checkEarlier reads what the directory holds, and refuses a job that would lose any of it.
func (t *Target) checkEarlier(ctx context.Context) error {
	d := t.Directory
	if err := d.readContents(ctx, t.items); err != nil {
		return err
	}
	if d.MustBeNew() && (d.contents.hasSuccess || len(d.earlier) > 0) {
		return refusal.Errorf("%s already holds output; use --resume to complete it, --append to add to it, or --overwrite to replace it", d.path)
	}
	if err := t.findOwners(ctx); err != nil {
		return err
	}
	if t.request.Append {
		return t.planAppend(ctx)
	}
	return t.checkOwners()
}

// Pending returns the inputs that the spec must fit: all of them, unless the job appends.
func (t *Target) Pending() []inputs.Input {
	return Inputs(slices.DeleteFunc(slices.Clone(t.items), func(item Item) bool { return !item.IsRead }))
}

// Draft returns the plan as far as it does not depend on the spec.
func (t *Target) Draft() *Plan {
	return &Plan{
		Items: slices.Clone(t.items), Encoding: t.request.Encoding, Output: t.request.Output, Directory: t.Directory,
		Carried: t.keptByAppending(), Outdated: slices.Clone(t.outdated),
	}
}

// Plan completes the plan for a spec. survey is as in [Plan].
func (t *Target) Plan(decoding *decode.Plan, survey *infer.Scope) *Plan {
	p := t.Draft()
	p.Decoding = decoding
	p.Survey = survey
	if t.Directory != nil && t.request.Resume && !t.isAppendPlanned {
		t.keepCurrent(p)
	}
	return p
}
