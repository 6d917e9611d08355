package resolve

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/schema"
)

// A Decoding is one entry of --decode.
type Decoding struct {
	// Column is a name or a pattern.
	Column string
	// meaning lacks what depends on the feature: the default encoding and shape, and the rank that a shape key gives.
	meaning  schema.Meaning
	hasShape bool
}

// A size is a number, or the key of the feature that holds it. Sizes stand apart by commas or, as messages print them, by spaces.
const (
	sizeSyntax  = `(?:-1|[0-9]{1,10}|[^-+@0-9\s,\[\]][^\s,\[\]]*)`
	sizesSyntax = sizeSyntax + `(?:(?: *, *| +)` + sizeSyntax + `)*`
	shapeSyntax = `\[ *(?:@([^\[\]]*[^\[\] ])|(` + sizesSyntax + `))? *\]`
)

var (
	// typePattern matches [ENCODING:]DTYPE[SHAPE]. Its groups are those three, and then the shape key or the sizes.
	typePattern = regexp.MustCompile(`^ *(?:(raw|zlib|png|tensor): *)?([a-z0-9]+) *(` + shapeSyntax + `)? *$`)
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
	case equals < 0 || parts == nil || slices.Contains([]string{"raw", "zlib", "png", "tensor"}, parts[2]):
		return Decoding{}, refusal.Errorf("--decode %q: want auto, NAME=image, NAME=audio or NAME=[ENCODING:]DTYPE[SHAPE], such as done=bool, "+
			"depth=zlib:float32[-1,4], grid=uint8[height,width] or x=float32[@x/shape]; the encodings are raw, zlib, png and tensor", entry)
	}
	d := Decoding{Column: entry[:equals], hasShape: parts[3] != ""}
	if whole := schema.Encoding(strings.TrimSpace(parts[0])); whole.IsFile() {
		d.meaning.Encoding = whole
		return d, nil
	}
	d.meaning = schema.Meaning{Encoding: schema.Encoding(parts[1]), DType: schema.DType(parts[2]), ShapeKey: parts[4]}
	if d.meaning.DType == "string" {
		d.meaning.DType = schema.Bytes
	}
	if d.meaning.DType.ArrowType() == nil {
		return Decoding{}, refusal.Errorf("--decode %q: unknown dtype %q: want bool, int8 to int64, uint8 to uint64, float16, bfloat16, float32, float64, "+
			"or for a tensor bytes", entry, d.meaning.DType)
	}
	d.meaning.Shape, d.meaning.SizeKeys = parseSizes(parts[5])
	return d, nil
}

// parseSizes returns a shape, and its size keys if it names any.
func parseSizes(text string) (shape []int, keys []string) {
	for _, word := range sizePattern.FindAllString(text, -1) {
		size, err := strconv.Atoi(word)
		switch {
		case err != nil:
			size = schema.FreeSize
			keys = append(keys, word)
		case size == schema.FreeSize:
			keys = append(keys, "")
		}
		shape = append(shape, size)
	}
	if strings.Join(keys, "") == "" {
		return shape, nil
	}
	return shape, keys
}

// widenedColumns returns the columns whose numbers are read as float64.
func widenedColumns(decodings []Decoding) (columns []string) {
	for _, d := range decodings {
		if d.meaning.Encoding == "" && d.meaning.DType == schema.Float64 {
			columns = append(columns, d.Column)
		}
	}
	return columns
}

// shapeKeys returns the keys whose number of values a survey must count, since that is the rank of an array.
func shapeKeys(decodings []Decoding) (keys []string) {
	for _, d := range decodings {
		if d.meaning.ShapeKey != "" {
			keys = append(keys, d.meaning.ShapeKey)
		}
	}
	return keys
}
