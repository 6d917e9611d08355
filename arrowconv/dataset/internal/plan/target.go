package plan

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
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
}

// OpenFile checks a request for one output. That is "" for a job that writes only its side files.
func (r *Request) OpenFile(ctx context.Context) (*Target, error) {
	switch splits := inputs.Splits(r.Inputs); {
	case r.Output == "":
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
	t, err := r.claimDirectory(ctx, naming{extension: r.Encoding.Extension(), isJoined: r.Encoding.FileSize > 0})
	if err != nil {
		return nil, err
	}
	if err := r.CheckFiles(ctx, "", r.SideFiles); err != nil {
		return nil, err
	}
	d := t.Directory
	if err := d.readContents(ctx, t.items); err != nil {
		return nil, err
	}
	holdsOutput := d.contents.hasSuccess || len(d.earlier) > 0
	if holdsOutput && !r.Overwrite && !r.Resume {
		return nil, refusal.Errorf("%s already holds output; use --resume to complete it, or --overwrite to replace it", d.path)
	}
	if err := t.checkOwners(); err != nil {
		return nil, err
	}
	d.warnOfOthers()
	if at := slices.IndexFunc(t.items, func(item Item) bool { return hasColon(item.Output) }); at >= 0 {
		r.warnOfColon(d.Path(t.items[at].Output))
	}
	return t, nil
}

// claimDirectory names the outputs, locks the directory, and checks that each has a place.
func (r *Request) claimDirectory(ctx context.Context, naming naming) (*Target, error) {
	d := &Directory{request: r, path: r.Output}
	if err := d.checkPath(ctx); err != nil {
		return nil, err
	}
	items, err := nameOutputs(r.Inputs, naming)
	if err != nil {
		return nil, err
	}
	d.outputFolders = foldersOf(items)
	if err := r.Files.Lock(d.path); err != nil {
		return nil, err
	}
	if err := d.checkNameLengths(ctx, items); err != nil {
		return nil, err
	}
	return &Target{Directory: d, request: r, items: items}, d.checkPlaces()
}

// OpenTask is for a request with one input, whose output lies at that path below a directory which other
// tasks write too. It takes no lock, and looks at no other file: whoever made the tasks has checked the directory.
func (r *Request) OpenTask(ctx context.Context, output string) (*Target, error) {
	switch {
	case !outputs.EndsInSlash(r.Output):
		return nil, refusal.Errorf("with --task, end a directory with /")
	case !filepath.IsLocal(output) || filepath.Ext(output) != r.Encoding.Extension():
		return nil, refusal.Errorf("--task: %q is no output of this command; print the plan with the same OUTPUT", output)
	}
	if err := r.CheckFiles(ctx, "", r.SideFiles); err != nil {
		return nil, err
	}
	d := &Directory{request: r, path: r.Output}
	t := &Target{Directory: d, request: r, items: []Item{{Input: r.Inputs[0], Output: output, IsRead: true}}}
	if !r.Resume {
		return t, nil
	}
	info, exists, err := outputs.Stat(ctx, r.Store, d.Path(output))
	if !exists {
		return t, cannotLookAt(d.Path(output), err)
	}
	// A file that cannot be read cannot be kept, and the plan has allowed replacing it.
	if earlier, err := provenance.Read(ctx, r.Store, info); err == nil && earlier.Output == output {
		d.earlier = map[string]*provenance.File{output: earlier}
	}
	return t, nil
}

// Draft returns the plan as far as it does not depend on the spec: every input is read, and no file is kept.
func (t *Target) Draft() *Plan {
	p := &Plan{Items: slices.Clone(t.items), Encoding: t.request.Encoding, Output: t.request.Output, Directory: t.Directory}
	if t.Directory != nil {
		p.Outdated = t.outdated()
	}
	return p
}

// Plan completes the plan for a spec. survey is as in [Plan].
func (t *Target) Plan(decoding *decode.Plan, survey *infer.Scope) *Plan {
	p := t.Draft()
	p.Decoding = decoding
	p.Survey = survey
	if t.Directory != nil && t.request.Resume {
		t.keepCurrent(p)
	}
	return p
}
