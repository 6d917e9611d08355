package outputs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
)

const successName = "_SUCCESS"

// A Directory is a dataset, and what an earlier run left of it. Paths below it are relative, with slashes.
type Directory struct {
	Shards []Shard
	// Series is nil if each input gets a file of its own.
	Series []*Series

	rules *Rules
	files *Files
	path  string
	// outputs are the files of the dataset: of a series, those that are claimed so far.
	outputs map[string]bool
	// shardFolders are the folders that get a shard's output, and those above them.
	shardFolders map[string]bool
	// sideFiles are those of the job's other outputs that lie in the directory.
	sideFiles []string
	contents  contents
}

// OpenDirectory locks the directory at path until files is closed, and checks that
// the inputs' outputs may be written to it. sideFiles are the job's other outputs.
func (r *Rules) OpenDirectory(ctx context.Context, files *Files, path string, naming Naming, sideFiles []string) (*Directory, error) {
	d, err := r.claimDirectory(ctx, files, path, naming, sideFiles)
	if err != nil {
		return nil, err
	}
	if err := r.CheckFiles(ctx, "", sideFiles); err != nil {
		return nil, err
	}
	if err := d.checkContents(ctx); err != nil {
		return nil, err
	}
	d.warnOfColons()
	return d, nil
}

// claimDirectory names the outputs, locks the directory, and checks that each has a place.
func (r *Rules) claimDirectory(ctx context.Context, files *Files, path string, naming Naming, sideFiles []string) (*Directory, error) {
	d := &Directory{rules: r, files: files, path: path, outputs: make(map[string]bool)}
	if err := d.checkPath(ctx); err != nil {
		return nil, err
	}
	if err := d.nameOutputs(naming); err != nil {
		return nil, err
	}
	if err := files.lock(path); err != nil {
		return nil, err
	}
	if err := d.checkNameLengths(ctx); err != nil {
		return nil, err
	}
	if err := d.checkPlaces(sideFiles); err != nil {
		return nil, err
	}
	return d, nil
}

// OpenShard returns the directory at path as one task of a shared job sees it: with no lock, no checks and no other files.
func (r *Rules) OpenShard(ctx context.Context, files *Files, path string, shard Shard) (*Directory, error) {
	d := &Directory{Shards: []Shard{shard}, rules: r, files: files, path: path}
	if !r.Resume {
		return d, nil
	}
	info, exists, err := Stat(ctx, r.Store, d.Path(shard.Output))
	if !exists {
		return d, cannotLookAt(d.Path(shard.Output), err)
	}
	// A file that cannot be read cannot be kept, and the plan has allowed replacing it.
	if earlier, err := readEarlier(ctx, r.Store, info); err == nil {
		d.contents.earlier = map[string]*Earlier{shard.Output: earlier}
	}
	return d, nil
}

func (d *Directory) nameOutputs(naming Naming) (err error) {
	d.Shards, err = nameShards(d.rules.Inputs, naming)
	if err != nil {
		return err
	}
	d.shardFolders = foldersOf(d.Shards)
	for _, shard := range d.Shards {
		d.Claim(shard.Output)
	}
	if naming.IsJoined {
		d.Series = groupSeries(d.Shards)
		return nil
	}
	return checkDistinct(d.Shards)
}

// Claim makes a file part of the dataset, so that Finish leaves it.
func (d *Directory) Claim(relative string) { d.outputs[relative] = true }

func foldersOf(shards []Shard) map[string]bool {
	folders := map[string]bool{".": true}
	for _, shard := range shards {
		for folder := path.Dir(shard.Output); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return folders
}

// Path returns where a file of the directory lies.
func (d *Directory) Path(relative string) string {
	return stores.Join(stores.Clean(d.path), relative)
}

func (d *Directory) checkContents(ctx context.Context) error {
	if err := d.scan(ctx); err != nil {
		return err
	}
	holdsOutput := d.contents.hasSuccess || len(d.contents.earlier) > 0
	if holdsOutput && !d.rules.Overwrite && !d.rules.Resume {
		return refusal.Errorf("%s already holds output; use --resume to complete it, or --overwrite to replace it", d.path)
	}
	if err := d.checkForeign(); err != nil {
		return err
	}
	d.warnOfOthers()
	return nil
}

func (d *Directory) warnOfOthers() {
	if others := d.contents.others; len(others) > 0 {
		d.rules.Warn(fmt.Sprintf("the output directory holds %s, such as %s, that readers of the dataset may trip over; keep other files elsewhere",
			wording.Total(len(others), "other file"), others[0]))
	}
}

// Keepable returns the shard's output from an earlier run, if that came from the same origin and spec.
func (d *Directory) Keepable(shard Shard, origin Origin, specHash [sha256.Size]byte) (*Earlier, bool) {
	earlier, exists := d.contents.earlier[shard.Output]
	if !exists || shard.Input.IsPipe() {
		return nil, false
	}
	stored := &earlier.Provenance
	return earlier, stored.hasOrigin(origin) && stored.Counts != nil && earlier.specHash == specHash
}

// StoredSurvey returns the survey that an earlier run stored of the shard's input as it is now, or nil.
func (d *Directory) StoredSurvey(ctx context.Context, shard Shard) *StoredSurvey {
	earlier, exists := d.contents.earlier[shard.Output]
	if !exists || !earlier.hasSurvey || shard.Input.IsPipe() {
		return nil
	}
	// The flags shape only the output.
	if !earlier.Provenance.hasOrigin(shard.Origin(earlier.Provenance.Flags)) {
		return nil
	}
	whole, err := readEarlier(ctx, d.rules.Store, earlier.file)
	if err != nil {
		return nil
	}
	return whole.Provenance.Survey
}

// Begin marks the dataset as incomplete before any of it changes, and clears away what a killed run left.
func (d *Directory) Begin(ctx context.Context) error {
	if err := d.rules.Store.Remove(ctx, d.Path(successName)); err != nil {
		return err
	}
	return d.Sweep()
}

// Sweep removes the temporary files of all writers, dead or not.
func (d *Directory) Sweep() error {
	fileSystem, ok := d.rules.Store.FileSystem(d.path)
	if !ok {
		return nil
	}
	for folder := range d.contents.folders {
		if err := fileSystem.Sweep(d.Path(folder)); err != nil {
			return err
		}
	}
	return nil
}

// Create starts a file of the dataset.
func (d *Directory) Create(ctx context.Context, relative string) (*File, error) {
	return d.files.create(ctx, d.Path(relative))
}

// Finish deletes the stray outputs, and returns the _SUCCESS file, for the caller to commit last.
func (d *Directory) Finish(ctx context.Context) (*File, error) {
	if err := d.deleteStrays(ctx); err != nil {
		return nil, err
	}
	return d.Create(ctx, successName)
}
