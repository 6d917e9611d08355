package resolve

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/schema"
)

// A Decoding is one entry of --decode.
type Decoding struct {
	Column   string
	meaning  schema.Meaning
	hasShape bool
}

// Sizes stand apart by commas or, as messages print them, by spaces.
const (
	sizeSyntax  = `(?:-1|[0-9]{1,10})`
	shapeSyntax = `\[ *(?:` + sizeSyntax + `(?:(?: *, *| +)` + sizeSyntax + `)*)? *\]`
)

var (
	// typePattern matches [ENCODING:]DTYPE[SHAPE].
	typePattern = regexp.MustCompile(`^ *(?:(raw|zlib|tensor): *)?([a-z0-9]+) *(` + shapeSyntax + `)? *$`)
	sizePattern = regexp.MustCompile(sizeSyntax)
	// listPattern finds the end of one entry and the start of another.
	listPattern = regexp.MustCompile(`=[a-z0-9:]+(?:\[[^]]*])?,.*=`)
)

// formatType writes an encoded array's meaning as a decoding's type.
func formatType(m *schema.Meaning) string {
	return fmt.Sprintf("%s:%s%s", m.Encoding, m.DType, strings.ReplaceAll(fmt.Sprint(m.Shape), " ", ","))
}

// ParseDecodings reads the entries of --decode.
func ParseDecodings(entries []string) ([]Decoding, error) {
	var decodings []Decoding
	for _, entry := range entries {
		d, err := parseDecoding(entry)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(decodings, func(other Decoding) bool { return other.Column == d.Column }) {
			return nil, refusal.Errorf("--decode: the column %q is given twice", d.Column)
		}
		decodings = append(decodings, d)
	}
	return decodings, nil
}

func parseDecoding(entry string) (Decoding, error) {
	equals := strings.LastIndex(entry, "=") // a name may hold one, and a type cannot
	parts := typePattern.FindStringSubmatch(entry[equals+1:])
	switch {
	case listPattern.MatchString(entry):
		return Decoding{}, refusal.Errorf("--decode %q: give the flag once for each column", entry)
	case equals < 0 || parts == nil || slices.Contains([]string{"raw", "zlib", "tensor"}, parts[2]):
		return Decoding{}, refusal.Errorf("--decode %q: want auto, NAME=image or NAME=[ENCODING:]DTYPE[SHAPE], such as done=bool or depth=zlib:float32[-1,4]; "+
			"the encodings are raw, zlib and tensor", entry)
	}
	d := Decoding{Column: entry[:equals], hasShape: parts[3] != ""}
	if strings.TrimSpace(parts[0]) == string(schema.ImageEncoding) {
		d.meaning.Encoding = schema.ImageEncoding
		return d, nil
	}
	d.meaning.Encoding = schema.Encoding(parts[1])
	d.meaning.DType = schema.DType(parts[2])
	if d.meaning.DType == "string" {
		d.meaning.DType = schema.Bytes
	}
	if d.meaning.DType.ArrowType() == nil {
		return Decoding{}, refusal.Errorf("--decode %q: unknown dtype %q: want bool, int8 to int64, uint8 to uint64, float16, bfloat16, float32, float64, "+
			"or for a tensor bytes", entry, d.meaning.DType)
	}
	for _, text := range sizePattern.FindAllString(parts[3], -1) {
		size, _ := strconv.Atoi(text) // the pattern has checked it
		d.meaning.Shape = append(d.meaning.Shape, size)
	}
	return d, nil
}

// applyTo gives a feature the meaning, with the defaults for its stored dtype. The spec's validation checks the result.
func (d Decoding) applyTo(feature *schema.Feature) {
	meaning := d.meaning
	if holdsStrings(feature) {
		feature.DType = schema.Bytes // raw bytes may well look like text
		if meaning.Encoding == "" {
			meaning.Encoding = schema.RawEncoding
		}
		if !d.hasShape && meaning.Encoding != schema.ImageEncoding {
			meaning.Shape = []int{schema.FreeSize}
		}
	}
	if feature.As != nil && meaning.DType != "" && arrow.IsInteger(meaning.DType.ArrowType().ID()) {
		meaning.Labels = feature.As.Labels
	}
	feature.As = &meaning
}

// widenedColumns returns the columns that are read as plain float64.
func widenedColumns(decodings []Decoding) (columns []string) {
	for _, d := range decodings {
		if d.meaning.Encoding == "" && d.meaning.DType == schema.Float64 {
			columns = append(columns, d.Column)
		}
	}
	return columns
}
