package plan

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/outputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
)

// A job for a cluster is planned by one process, and carried out by others. They get the plan as it was printed, and list no inputs.

// A Printed is what such a plan has decided about its directory.
type Printed struct {
	// Outputs go by the inputs' numbers.
	Outputs, Deletes []string
}

func (r *Request) checkTaskOutput(output string) error {
	if !outputs.EndsInSlash(r.Output) {
		return refusal.Errorf("with --task, end a directory with /")
	}
	if !filepath.IsLocal(output) || filepath.Ext(output) != r.Encoding.Extension() {
		return refusal.Errorf("%q is no output of this command; print the plan with the same OUTPUT", output)
	}
	return nil
}

// OpenTask is for a request with one input, whose output lies at that path below a directory which other
// tasks write too. It takes no lock, and looks at no other file: whoever made the tasks has checked the directory.
//
// mayReplace says that the plan has seen a file there. If it has not, only an earlier try of the same task may have left one.
func (r *Request) OpenTask(ctx context.Context, output string, mayReplace bool) (*Target, error) {
	if err := cmp.Or(r.checkTaskOutput(output), r.CheckFiles(ctx, "", r.SideFiles), r.identifyInputs()); err != nil {
		return nil, err
	}
	d := &Directory{request: r, path: r.Output}
	t := &Target{Directory: d, request: r, items: []Item{{Input: r.Inputs[0], Output: output, IsRead: true}}}
	mayReplace = mayReplace || r.Overwrite
	if mayReplace && !r.Resume {
		return t, nil
	}
	info, exists, err := outputs.Stat(ctx, r.Store, d.Path(output))
	if !exists {
		return t, cannotLookAt(d.Path(output), err)
	}
	earlier, err := provenance.Read(ctx, r.Store, info)
	switch {
	case err == nil && earlier.Output == output && !earlier.IsPart() && (mayReplace || earlier.Address == r.Inputs[0].Address):
		d.earlier = map[string]*provenance.File{output: earlier}
	case errors.As(err, new(provenance.ReadFailure)) && !mayReplace:
		return nil, err
	case !mayReplace:
		return nil, appearedError(d.Path(output))
	}
	return t, t.findOwners(ctx)
}

// OpenPrinted is [Request.OpenDirectory] for a plan that has been checked and printed before. The request's inputs are its tasks'.
func (r *Request) OpenPrinted(ctx context.Context, printed Printed) (*Target, error) {
	if err := cmp.Or(r.checkDirectoryPath(ctx), r.identifyInputs()); err != nil {
		return nil, err
	}
	isOutput := make(map[string]bool)
	var items []Item
	for i, output := range printed.Outputs {
		if err := r.checkTaskOutput(output); err != nil {
			return nil, err
		}
		isOutput[output] = true
		items = append(items, Item{Input: r.Inputs[i], Output: output, IsRead: true})
	}
	t, err := r.claimDirectory(ctx, items)
	if err != nil {
		return nil, err
	}
	d := t.Directory
	if err := d.readContents(ctx, items); err != nil {
		return nil, err
	}
	isDeleted := make(map[string]bool)
	for _, output := range printed.Deletes {
		isDeleted[output] = true
	}
	for _, file := range d.earlierFiles() {
		switch {
		case isOutput[file.Output]:
		case isDeleted[file.Output]:
			t.outdated = append(t.outdated, Outdated{Output: file.Output, What: "as the plan said"})
		case !r.Append:
			return nil, appearedError(d.Path(file.Output))
		}
	}
	return t, t.findOwners(ctx)
}

// Replaces reports whether an earlier file is at an item's output.
func (p *Plan) Replaces(item Item) bool {
	return p.Directory != nil && p.Directory.earlier[item.Output] != nil
}
