package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/provenance"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
)

// An earlier output is foreign if this job would not write all of its rows again. Only --overwrite lets it be deleted or replaced.

// whyForeign returns, for each earlier file, what it is if it is foreign, and else "".
func (t *Target) whyForeign() func(output string) string {
	inputsOf := make(map[string]map[string]bool)
	for _, item := range t.items {
		if inputsOf[item.Output] == nil {
			inputsOf[item.Output] = make(map[string]bool)
		}
		inputsOf[item.Output][provenance.Storable(item.Input.Relative)] = true
	}
	isJoined := t.request.Encoding.FileSize > 0
	return func(output string) string {
		file := t.Directory.earlier[output]
		own, isInSeries := inputsOf[partName(output, 0)]
		isOthers := func(span provenance.Span) bool { return span.Rows > 0 && !own[span.Input] }
		switch {
		case file.IsPart() && !isJoined:
			return "an output of a job with --file-size"
		case !file.IsPart() && isJoined:
			return "an output of a job without --file-size"
		case isJoined && isInSeries && !slices.ContainsFunc(file.Inputs, isOthers) || !isJoined && inputsOf[output] != nil:
			return ""
		}
		return "the output of an input that is not in this job"
	}
}

func (t *Target) checkOwners() error {
	d := t.Directory
	whyForeign := t.whyForeign()
	for _, output := range slices.Sorted(maps.Keys(d.earlier)) {
		what := whyForeign(output)
		isBehind := func(link string) bool { return strings.HasPrefix(output, link+"/") }
		switch {
		case what == "":
		case slices.ContainsFunc(d.contents.links, isBehind):
			return refusal.Errorf("%s is %s, and lies behind a link, where it may be another dataset's; move it", d.Path(output), what)
		case !t.request.Overwrite:
			return refusal.Errorf("%s is %s; add --overwrite to delete such files, or keep them by giving the inputs, --split and --file-size that wrote them",
				d.Path(output), what)
		}
	}
	return nil
}

// outdated returns every earlier file.
func (t *Target) outdated() (all []Outdated) {
	whyForeign := t.whyForeign()
	for _, output := range slices.Sorted(maps.Keys(t.Directory.earlier)) {
		all = append(all, Outdated{Output: output, What: cmp.Or(whyForeign(output), "a part that the dataset no longer needs")})
	}
	return all
}
