package inputs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

const (
	infoFile     = "dataset_info.json"
	featuresFile = "features.json"
	maxInfoBytes = 64 << 20

	defaultTemplate = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
)

// fileFormats are those that can be read, in the order in which they are preferred.
var fileFormats = []string{"tfrecord", "array_record", "riegeli"}

// A TFDS is one version of a dataset that TensorFlow Datasets wrote.
type TFDS struct {
	store  storage.Store
	folder string
	info   datasetInfo
	// formats are those of the fileFormats that it says it has.
	formats []string
}

// datasetInfo is what is needed of dataset_info.json. Its numbers may be written as strings.
type datasetInfo struct {
	Name       string `json:"name"`
	FileFormat string `json:"fileFormat"`
	// OtherFormats have the same shards once more.
	OtherFormats []string    `json:"alternativeFileFormats"`
	Splits       []splitInfo `json:"splits"`
}

type splitInfo struct {
	Name         string        `json:"name"`
	ShardLengths []json.Number `json:"shardLengths"`
	NumShards    json.Number   `json:"numShards"` // in old datasets, which have no lengths
	Template     string        `json:"filepathTemplate"`
}

// A SplitShard is what a TFDS dataset says of one input.
type SplitShard struct {
	Split string
	// Name is "train-00000-of-00004", by which Hugging Face finds the split.
	Name string
	// Records is how many it should hold, or -1 if that is not known.
	Records int64
}

// OpenTFDS reads the description of the dataset in a folder, or of the only one below it.
func OpenTFDS(ctx context.Context, store storage.Store, folder string) (*TFDS, error) {
	info, err := store.Stat(ctx, folder)
	if err != nil {
		return nil, pathError(folder, err)
	}
	if info.Kind != storage.Folder {
		return nil, refusal.Errorf("%s: --tfds needs the dataset's folder, which holds %s", folder, infoFile)
	}
	versions, err := findVersions(ctx, store, folder, maxVersionDepth)
	switch {
	case err != nil:
		return nil, err
	case len(versions) == 0:
		return nil, refusal.Errorf("%s is no TensorFlow Datasets folder: there is no %s in it or below it", folder, infoFile)
	case len(versions) > 1:
		return nil, refusal.Errorf("%s holds %d datasets or versions, such as %s and %s; give one of them", folder, len(versions), versions[0], versions[1])
	}
	d := &TFDS{store: store, folder: versions[0]}
	return d, d.readInfo(ctx)
}

func (d *TFDS) infoPath() string { return stores.Join(d.folder, infoFile) }

// FeaturesPath returns that of features.json, or "" if there is none, as in old datasets.
func (d *TFDS) FeaturesPath(ctx context.Context) string {
	path := stores.Join(d.folder, featuresFile)
	if _, err := d.store.Stat(ctx, path); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path // whose reader meets any other error too
}

func (d *TFDS) readInfo(ctx context.Context) error {
	file, err := OpenFile(ctx, d.store, d.infoPath())
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxInfoBytes), unicode.BOMOverride(encoding.Nop.NewDecoder())))
	if err != nil {
		return pathError(d.infoPath(), err)
	}
	if len(text) >= maxInfoBytes {
		return refusal.Errorf("%s must be smaller than 64 MiB", d.infoPath())
	}
	err = json.Unmarshal(text, &d.info)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return refusal.Errorf("%s: line %d: %w", d.infoPath(), 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	}
	if err != nil {
		return refusal.Errorf("%s: %w", d.infoPath(), err)
	}
	declared := append([]string{cmp.Or(d.info.FileFormat, fileFormats[0])}, d.info.OtherFormats...)
	d.formats = slices.DeleteFunc(slices.Clone(fileFormats), func(format string) bool { return !slices.Contains(declared, format) })
	if len(d.formats) == 0 {
		return refusal.Errorf("%s: the dataset is stored as %q, and only %s can be read", d.infoPath(), declared[0], strings.Join(fileFormats, ", "))
	}
	return nil
}

// Shards returns the inputs of the named splits, or of all.
func (d *TFDS) Shards(ctx context.Context, names []string) (shards []Input, err error) {
	splits, err := d.pickSplits(names)
	if err != nil {
		return nil, err
	}
	for _, split := range splits {
		count := int64(len(split.ShardLengths))
		if count == 0 {
			count, _ = split.NumShards.Int64() // what is no whole number counts as none
		}
		if count <= 0 {
			return nil, refusal.Errorf("%s: the split %q has no shardLengths; leave it out with --split", d.infoPath(), split.Name)
		}
		found, err := d.shardsOf(ctx, split, count)
		if err != nil {
			return nil, err
		}
		shards = append(shards, found...)
	}
	return shards, cmp.Or(d.checkDistinct(shards), number(shards))
}

// shardsOf returns a split's shards in the first format of which none is missing, since people often copy only one.
func (d *TFDS) shardsOf(ctx context.Context, split splitInfo, count int64) (_ []Input, missing error) {
	for _, format := range d.formats {
		var shards []Input
		find := func(ctx context.Context, index int) (Input, error) {
			return d.shard(ctx, split, format, int64(index), count)
		}
		err := stores.Gather(ctx, stores.IsURL(d.folder), int(count), find, func(_ int, shard Input) error {
			shards = append(shards, shard)
			return nil
		})
		if !errors.Is(err, fs.ErrNotExist) {
			return shards, err
		}
		if missing == nil || len(shards) > 0 { // the format that is partly there is the one to complete
			missing = err
		}
	}
	return nil, missing
}

func (d *TFDS) pickSplits(names []string) (picked []splitInfo, err error) {
	var known []string
	for _, split := range d.info.Splits {
		known = append(known, split.Name)
		if len(names) == 0 || slices.Contains(names, split.Name) {
			picked = append(picked, split)
		}
	}
	if len(known) == 0 {
		return nil, refusal.Errorf("%s lists no splits", d.infoPath())
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, refusal.Errorf("--split: the dataset has no split %q, only %s", name, strings.Join(known, ", "))
		}
	}
	return picked, nil
}

func (d *TFDS) shard(ctx context.Context, split splitInfo, format string, index, count int64) (Input, error) {
	digits := max(len("00000"), len(strconv.FormatInt(count, 10)))
	number := fmt.Sprintf("%0*d", digits, index)
	total := fmt.Sprintf("%0*d", digits, count)
	described := &SplitShard{Split: split.Name, Name: split.Name + "-" + number + "-of-" + total, Records: -1}
	if len(split.ShardLengths) > 0 {
		records, err := split.ShardLengths[index].Int64()
		if err != nil || records < 0 {
			return Input{}, refusal.Errorf("%s: the split %q has a shard length of %q", d.infoPath(), split.Name, split.ShardLengths[index])
		}
		described.Records = records
	}
	name := strings.NewReplacer(
		"{DATASET}", d.info.Name, "{SPLIT}", split.Name, "{FILEFORMAT}", format,
		"{SHARD_INDEX}", number, "{NUM_SHARDS}", total, "{SHARD_X_OF_Y}", number+"-of-"+total,
	).Replace(cmp.Or(split.Template, defaultTemplate))
	if !filepath.IsLocal(name) || strings.ContainsAny(split.Name, `/\`) {
		return Input{}, refusal.Errorf("%s: the split %q and its shard %q must not lead out of the folder", d.infoPath(), split.Name, name)
	}
	lister := Lister{Store: d.store}
	info, err := lister.stat(ctx, stores.Join(d.folder, name))
	if err != nil {
		return Input{}, explainMissing(err, fmt.Sprintf("a shard of the split %q is missing", split.Name))
	}
	return Input{Name: info.Path, Root: d.folder, Info: info, OfSplit: described}, nil
}

// checkDistinct refuses a description that would have one file read twice.
func (d *TFDS) checkDistinct(shards []Input) error {
	seen := make(map[string]bool)
	for _, shard := range shards {
		if seen[shard.Name] {
			return refusal.Errorf("%s names the shard %s twice", d.infoPath(), shard.Name)
		}
		seen[shard.Name] = true
	}
	return nil
}

// Splits returns the splits that some inputs belong to, in order.
func Splits(all []Input) (names []string) {
	for _, in := range all {
		if in.OfSplit != nil && !slices.Contains(names, in.OfSplit.Split) {
			names = append(names, in.OfSplit.Split)
		}
	}
	return names
}

// CheckRecords returns an error if the input should hold another number of records, good or bad.
func (in Input) CheckRecords(found int64) error {
	if in.OfSplit == nil || in.OfSplit.Records < 0 || in.OfSplit.Records == found {
		return nil
	}
	return fmt.Errorf("%s: it holds %s, but %s says %d; get the shard again, or convert what is there with --spec %s in place of --tfds",
		in.Name, wording.Count(found, "record"), infoFile, in.OfSplit.Records, featuresFile)
}
