package cli

import (
	"encoding/csv"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// nameList is names separated by commas. A name with a comma goes in double quotes.
type nameList []string

func (l *nameList) Set(text string) error {
	r := csv.NewReader(strings.NewReader(text))
	r.LazyQuotes = true
	lines, err := r.ReadAll()
	if err == nil && len(lines) == 0 {
		return errors.New("want at least one name")
	}
	*l = append(*l, slices.Concat(lines...)...)
	return err
}

func (l *nameList) String() string { return strings.Join(*l, ",") }
func (*nameList) Type() string     { return "a,b" }

// requesterPays is a switch, or else the project that Cloud Storage bills. No project can be called true or false.
type requesterPays storage.BucketOptions

func (r *requesterPays) Set(text string) error {
	if text == "" {
		return errors.New("want a project, or no value")
	}
	isOn, err := strconv.ParseBool(text)
	if err == nil {
		r.RequesterPays = isOn
		r.BillingProject = ""
		return nil
	}
	r.RequesterPays = true
	r.BillingProject = text
	return nil
}

func (r *requesterPays) String() string { return r.BillingProject }
func (*requesterPays) Type() string     { return "PROJECT" }

// shard is I/N.
type shard dataset.Epoch

func (s *shard) Set(text string) error {
	index, count, _ := strings.Cut(text, "/")
	var indexErr, countErr error
	s.Shard, indexErr = strconv.Atoi(index)
	s.Shards, countErr = strconv.Atoi(count)
	if indexErr != nil || countErr != nil || s.Shards < 1 {
		return errors.New("want a shard and the number of shards, such as 0/8")
	}
	return nil
}

func (*shard) String() string { return "" }
func (*shard) Type() string   { return "I/N" }

// byteSize is a number with an optional unit: KB, MB and GB are decimal; K, KiB and so on are binary.
type byteSize int64

var sizePattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?(?:([kmgt])(b|ib|i)?|b)?$`)

func (b *byteSize) Set(text string) error {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return errors.New("want a size such as 65536, 64MiB or 1GB")
	}
	number, prefix, suffix := parts[1], parts[2], parts[3]
	size, _ := strconv.ParseFloat(number, 64) // too large a number is infinite, and refused below
	base := 1024.0
	if suffix == "b" {
		base = 1000
	}
	power := strings.Index(" kmgt", prefix) // 0 without a prefix
	for range power {
		size *= base
	}
	if size < 1 || size > 1<<50 {
		return errors.New("want a size from 1 byte to 1024TiB")
	}
	*b = byteSize(size)
	return nil
}

func (b *byteSize) String() string {
	if *b > 0 && *b%(1<<20) == 0 {
		return strconv.FormatInt(int64(*b>>20), 10) + "MiB"
	}
	return strconv.FormatInt(int64(*b), 10)
}

func (*byteSize) Type() string { return "BYTES" }
