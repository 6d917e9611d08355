// Package splits tells Hugging Face which files of a directory make up each split.
//
// datasets.load_dataset guesses that from words in the files' names. It drops a file that has no such
// word beside files that have, and loads a file once for each word that it has. Where its guess would
// be wrong, the directory gets a list of each split's files, which that library then goes by.
package splits

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// FileName is that of the list. Readers of Parquet pass over it, since it starts with a dot.
const FileName = ".huggingface.yaml"

// Mark is how the list starts. A file without it is the user's own.
const Mark = "# Written by tfarrow"

const (
	train = "train"
	// separator is what may stand beside a keyword.
	separator = `[-._ 0-9]`
)

// A keyword is a word by which Hugging Face puts a file into a split.
type keyword struct {
	split string
	// Each of these that matches loads the file once.
	inFolder, inName []*regexp.Regexp
}

var keywords = slices.Concat(
	keywordsOf(train, "train", "training"),
	keywordsOf("validation", "validation", "valid", "dev", "val"),
	keywordsOf("test", "test", "testing", "eval", "evaluation"))

func keywordsOf(split string, words ...string) (all []keyword) {
	for _, word := range words {
		k := keyword{split: split}
		for _, before := range []string{`(?:^|/)`, separator} {
			k.inFolder = append(k.inFolder, regexp.MustCompile(before+word+`/`), regexp.MustCompile(before+word+separator+`.*/`))
			k.inName = append(k.inName, regexp.MustCompile(before+word+separator+`[^/]*$`))
		}
		all = append(all, k)
	}
	return all
}

// guess returns, for each file, the splits into which Hugging Face loads it, in the order of their words in its path.
// The paths are spelled by a function first.
func guess(files []string, spell func(string) string) map[string][]string {
	for _, isInFolder := range []bool{true, false} {
		guessed := make(map[string][]string)
		for _, file := range files {
			if found := splitsIn(spell(file), isInFolder); len(found) > 0 {
				guessed[file] = found
			}
		}
		if len(guessed) > 0 {
			return guessed
		}
	}
	guessed := make(map[string][]string)
	for _, file := range files {
		guessed[file] = []string{train}
	}
	return guessed
}

func splitsIn(file string, isInFolder bool) (found []string) {
	var places []int
	for _, k := range keywords {
		patterns := k.inName
		if isInFolder {
			patterns = k.inFolder
		}
		for _, pattern := range patterns {
			if match := pattern.FindStringIndex(file); match != nil {
				at, _ := slices.BinarySearch(places, match[0])
				places = slices.Insert(places, at, match[0])
				found = slices.Insert(found, at, k.split)
			}
		}
	}
	return found
}

var (
	// splitShard matches the output of a TFDS dataset's split.
	splitShard    = regexp.MustCompile(`^([^/]+?)-[0-9]{5,}(?:-of-[0-9]{5,})?\.[a-z]+$`)
	tfdsShardName = regexp.MustCompile(`.-([a-z_]+)\.(?:tfrecord|array_record)-[0-9]+-of-[^/]*$`)
)

// assign returns the split that each file belongs to.
func assign(files []string, isOfTFDS func(file string) bool) map[string]string {
	guessed := guess(files, strings.ToLower)
	assigned := make(map[string]string)
	// merged has, for each guess, the splits that TFDS's names of shards show among its files.
	merged := make(map[string]map[string]bool)
	for _, file := range files {
		if match := splitShard.FindStringSubmatch(file); match != nil && isOfTFDS(file) {
			assigned[file] = match[1]
		} else if found := guessed[file]; len(found) > 0 {
			assigned[file] = mostTelling(found, guessed)
		}
		if merged[assigned[file]] == nil {
			merged[assigned[file]] = make(map[string]bool)
		}
		if split := splitOfShardName(file); split != "" {
			merged[assigned[file]][split] = true
		}
	}
	for _, file := range files {
		own := splitOfShardName(file)
		folder, _, isFromFolder := strings.Cut(path.Base(file), "__")
		switch guess := assigned[file]; {
		case own != "" && (guess == "" || len(merged[guess]) > 1 && strings.Contains(own, guess)):
			assigned[file] = own
		case guess != "":
		case merged[train] == nil:
			assigned[file] = train
		case isFromFolder && folder != "":
			assigned[file] = folder
		default:
			assigned[file] = "other"
		}
	}
	return assigned
}

// splitOfShardName returns the split in a name such as mnli-validation_matched.tfrecord-00000-of-00001, or "".
// One with a digit is more likely a numbered part of a split.
func splitOfShardName(file string) string {
	if match := tfdsShardName.FindStringSubmatch(file); match != nil {
		return match[1]
	}
	return ""
}

// mostTelling picks the first of a file's splits that not every file has a word for. So test_data-train is no test file.
func mostTelling(found []string, guessed map[string][]string) string {
	if len(found) == 1 {
		return found[0]
	}
	for _, split := range found {
		for _, others := range guessed {
			if !slices.Contains(others, split) {
				return split
			}
		}
	}
	return found[0]
}

// List returns the text of the list for some files, or "" if the guess is right. Their paths are relative, with slashes.
// isOfTFDS says whether one is named after its split in a TensorFlow Datasets folder.
func List(files []string, isOfTFDS func(file string) bool) string {
	guessed := guess(files, strings.Clone)
	assigned := assign(files, isOfTFDS)
	if !slices.ContainsFunc(files, func(file string) bool { return !slices.Equal(guessed[file], []string{assigned[file]}) }) {
		return ""
	}
	bySplit := make(map[string][]string)
	for _, file := range slices.Sorted(slices.Values(files)) {
		bySplit[assigned[file]] = append(bySplit[assigned[file]], file)
	}
	var text strings.Builder
	text.WriteString(Mark + ", since the files' names mislead Hugging Face. Delete this line to keep your edits.\nconfigs:\n- config_name: default\n  data_files:\n")
	isTaken := map[string]bool{"all": true} // which Hugging Face keeps for the union of the splits
	for _, split := range slices.Sorted(maps.Keys(bySplit)) {
		name := notInName.ReplaceAllString(split, "_")
		for isTaken[name] || name != split && bySplit[name] != nil {
			name += "_"
		}
		isTaken[name] = true
		fmt.Fprintf(&text, "  - split: %q\n    path:\n", name) // Go's escapes are YAML's too
		for _, file := range bySplit[split] {
			fmt.Fprintf(&text, "    - %q\n", strings.ToValidUTF8(wildcard.ReplaceAllString(file, "[$0]"), "*"))
		}
	}
	return text.String()
}

var (
	// notInName matches what a split's name cannot have, and wildcard what has a meaning in a listed path.
	notInName = regexp.MustCompile(`[^\pL\pN_]`)
	wildcard  = regexp.MustCompile(`[*?\[]`)
)
