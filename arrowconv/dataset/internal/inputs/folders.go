package inputs

import (
	"encoding/hex"
	"maps"
	"net/url"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
)

// hiveNull is the value that Hive and Spark write in a folder's name for null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// A FolderKey is the key of some key=value folders.
type FolderKey struct {
	Key string `json:"key"`
	// IsInteger is set if every value is an integer.
	IsInteger bool `json:"integer,omitempty"`
	// IsLeftOut tells a task that its job wants no column of them.
	IsLeftOut bool `json:"left_out,omitempty"`
}

// IsPartition reports whether a folder's name has the form key=value.
func IsPartition(folder string) bool { return strings.Index(folder, "=") > 0 }

// eachFolder yields the key and the value of the key=value folders in the input's relative path, outermost first. Null is nil.
func (in Input) eachFolder(yield func(key string, value *string) bool) {
	for folder := range strings.SplitSeq(path.Dir(in.Relative), "/") {
		if !IsPartition(folder) {
			continue
		}
		key, text, _ := strings.Cut(folder, "=")
		var value *string
		if text != hiveNull {
			value = new(unescape(text))
		}
		if !yield(unescape(key), value) {
			return
		}
	}
}

// Folders returns the value of each of the input's key=value folders, or nil if it has none.
func (in Input) Folders() map[string]*string {
	if !strings.Contains(in.Relative, "=") {
		return nil
	}
	return maps.Collect(in.eachFolder)
}

var escape = regexp.MustCompile(`%[0-9a-fA-F]{2}`)

// unescape undoes %2F and its like. As in Hive, a percent sign that starts no such escape means itself.
// Bytes that are no UTF-8 stay escaped, or become so, since the result must fit a string column.
func unescape(name string) string {
	text := escape.ReplaceAllStringFunc(name, func(escaped string) string {
		decoded, _ := hex.DecodeString(escaped[1:]) // the pattern has checked it
		return string(decoded)
	})
	switch {
	case utf8.ValidString(text):
		return text
	case utf8.ValidString(name):
		return name
	}
	return url.PathEscape(text)
}

// isPlainInteger is false for 007 and +7, which a column of integers could not give back as they were written.
func isPlainInteger(text string) bool {
	number, err := strconv.ParseInt(text, 10, 64)
	return err == nil && strconv.FormatInt(number, 10) == text
}

// FolderKeys returns the keys of all the inputs' key=value folders, in the order in which they first occur.
func FolderKeys(all []Input) (keys []FolderKey, err error) {
	for _, in := range all {
		innermost := in.Folders()
		for key, value := range in.eachFolder {
			if !reflect.DeepEqual(value, innermost[key]) {
				return nil, refusal.Errorf("%s lies in two %s=... folders, and a column has only one value; give a folder below the first of them", in.Name, key)
			}
			at := slices.IndexFunc(keys, func(known FolderKey) bool { return known.Key == key })
			if at < 0 {
				at = len(keys)
				keys = append(keys, FolderKey{Key: key, IsInteger: true})
			}
			if value != nil && !isPlainInteger(*value) {
				keys[at].IsInteger = false
			}
		}
	}
	return keys, nil
}
