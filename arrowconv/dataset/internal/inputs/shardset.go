package inputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

var (
	// shardSetArgument matches name@N and name@N.gz.
	shardSetArgument = regexp.MustCompile(`^(.*)@([0-9]{1,9})(\.[^/\\]*)?$`)
	// shardPath matches name-00003-of-00200, with any suffix.
	shardPath = regexp.MustCompile(`^(.*[^0-9])?([0-9]{1,9})-of-([0-9]{1,9})([^0-9/\\][^/\\]*)?$`)
)

// parseShardSet is for an argument that matches shardSetArgument.
func parseShardSet(arg string) (set setName, count int) {
	parts := shardSetArgument.FindStringSubmatch(arg)
	count, _ = strconv.Atoi(parts[2]) // at most nine digits
	return setName{prefix: parts[1] + "-", count: fmt.Sprintf("%05d", count), suffix: parts[3]}, count
}

// ShardPaths returns the files that an output such as name@N stands for, or else that one path.
func ShardPaths(output string) (paths []string, isSet bool, err error) {
	const most = 99_999
	if !shardSetArgument.MatchString(output) {
		return []string{output}, false, nil
	}
	set, count := parseShardSet(output)
	if count < 1 || count > most {
		return nil, true, fmt.Errorf("%s: the number of shards must be from 1 to %d", output, most)
	}
	for number := range count {
		paths = append(paths, set.shard(number, len("00000")))
	}
	return paths, true, nil
}

// IsOfOtherSet reports whether two paths in one folder are those of shards whose names differ in their count, and otherwise only in their number.
func IsOfOtherSet(path, shard string) bool {
	a, b := shardPath.FindStringSubmatch(filepath.Base(path)), shardPath.FindStringSubmatch(filepath.Base(shard))
	return a != nil && b != nil && a[1] == b[1] && a[3] != b[3] && a[4] == b[4]
}

func (l *Lister) addShardSet(ctx context.Context, arg string) error {
	set, count := parseShardSet(arg)
	find := func(ctx context.Context, number int) (storage.Info, error) {
		info, err := l.stat(ctx, set.shard(number, len("00000")))
		return info, explainMissing(err, arg+": a shard is missing")
	}
	before := len(l.found)
	err := stores.Gather(ctx, stores.IsURL(arg), count, find, func(_ int, info storage.Info) error { return l.add(ctx, info) })
	for i := before; i < len(l.found); i++ {
		l.found[i].isOfNamedSet = true
	}
	return err
}

// explainMissing puts some words before the error for a path that leads to nothing.
func explainMissing(err error, words string) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", words, err)
	}
	return err
}

// setName is what the paths of a set's shards have in common.
type setName struct{ prefix, count, suffix string }

// shard returns the path of a shard, whose number is padded to that many digits.
func (n setName) shard(number, digits int) string {
	return fmt.Sprintf("%s%0*d-of-%s%s", n.prefix, digits, number, n.count, n.suffix)
}

// A shardSet holds those shards of one set that are among the inputs.
type shardSet struct {
	name    setName
	inputs  []Input
	digits  int
	numbers map[int]bool
}

func (s *shardSet) count() int {
	count, _ := strconv.Atoi(s.name.count) // at most nine digits
	return count
}

func (s *shardSet) isComplete() bool { return len(s.numbers) >= s.count() }

// argument returns the set as name@N.
func (s *shardSet) argument() string {
	return fmt.Sprintf("%s@%d%s", strings.TrimSuffix(s.name.prefix, "-"), s.count(), s.name.suffix)
}

// checkShardSets refuses two complete sets of one name in one folder, unless each was asked for as name@N. A writer
// that is run again with another number of shards leaves both, and to read them would give every record twice.
func checkShardSets(all []Input) error {
	completeOf := make(map[setName]*shardSet)
	for _, set := range groupShards(all) {
		if !set.isComplete() {
			continue
		}
		name := setName{prefix: set.name.prefix, suffix: set.name.suffix}
		if other := completeOf[name]; other != nil && (!other.inputs[0].isOfNamedSet || !set.inputs[0].isOfNamedSet) {
			return refusal.Errorf("%s and %s are of two complete sets of shards with one name, which may hold the same records; "+
				"give %s or %s to read one set, or both of those to read both", other.inputs[0].Name, set.inputs[0].Name, other.argument(), set.argument())
		}
		completeOf[name] = set
	}
	return nil
}

// findGaps returns a warning for each set of which only some shards are inputs, as after a broken download.
func findGaps(all []Input, isRead map[int]bool) (warnings []string) {
	for _, set := range groupShards(all) {
		isOnePickedShard := len(set.numbers) == 1 && set.inputs[0].isArgument
		if !set.isComplete() && !isOnePickedShard && slices.ContainsFunc(set.inputs, func(in Input) bool { return isRead[in.Number] }) {
			warnings = append(warnings, set.describeGap())
		}
	}
	return warnings
}

func groupShards(all []Input) (sets []*shardSet) {
	byName := make(map[setName]*shardSet)
	for _, in := range all {
		parts := shardPath.FindStringSubmatch(stores.Clean(in.Name))
		if parts == nil || in.IsStdin || in.OfSplit != nil {
			continue
		}
		name := setName{prefix: parts[1], count: parts[3], suffix: parts[4]}
		set := byName[name]
		if set == nil {
			set = &shardSet{name: name, digits: len(parts[2]), numbers: make(map[int]bool)}
			byName[name] = set
			sets = append(sets, set)
		}
		number, _ := strconv.Atoi(parts[2]) // at most nine digits
		set.numbers[number] = true
		set.inputs = append(set.inputs, in)
	}
	return sets
}

// describeGap names the first shard that is missing.
func (s *shardSet) describeGap() string {
	count := s.count()
	missing := 0
	if s.numbers[count] {
		missing = 1 // some writers number from 1
	}
	for s.numbers[missing] {
		missing++
	}
	return fmt.Sprintf("%s is not among the inputs, which have %d of the %d shards of its set", s.name.shard(missing, s.digits), len(s.numbers), count)
}
