package tfds

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tfarrow/tfarrow/schema"
)

// A leaf is a feature that has values, apart from the sequences above it.
type leaf struct {
	stored      schema.DType
	storedShape []int
	meaning     *schema.Meaning
	isOptional  bool
}

// maxNumberedClasses keeps the names that are made up for a label to a few megabytes of each footer.
const maxNumberedClasses = 100_000

func fileLeaf(encoding schema.Encoding) leaf {
	return leaf{stored: schema.Bytes, meaning: &schema.Meaning{Encoding: encoding}}
}

func (r *Reader) parseLeaf(c connector, at place) (l leaf, err error) {
	switch c.kind {
	case imageKind:
		l, err = parseImage(c.content)
	case boxKind:
		l = leaf{stored: schema.Float32, storedShape: []int{4}}
	case textKind:
		l, err = parseText(c.content)
	case labelKind:
		l, err = r.parseLabel(c.content, at)
	case audioKind:
		l, err = r.parseAudio(c.content, at)
	default:
		l, err = parseTensor(c.content)
	}
	if err != nil {
		return leaf{}, err
	}
	l.isOptional, err = c.content.flag("optional")
	return l, err
}

// parseText gives token numbers for the texts that early versions of TFDS stored encoded.
func parseText(content object) (leaf, error) {
	isEncoded, err := content.flag("useEncoder")
	if isEncoded {
		return leaf{stored: schema.Int64, storedShape: []int{schema.FreeSize}}, nil
	}
	return leaf{stored: schema.UTF8}, err
}

// parseImage gives a picture, or the floats that its pixels stand for.
func parseImage(content object) (leaf, error) {
	dtype, err := content.text("dtype")
	if dtype != string(schema.Float32) || err != nil {
		return fileLeaf(schema.ImageEncoding), err
	}
	shape, err := content.shape()
	if err == nil && (len(shape) != 3 || shape[2] != 1) {
		err = fmt.Errorf("a picture of floats needs one channel, found the shape %v", shape)
	}
	return leaf{stored: schema.Bytes, meaning: &schema.Meaning{Encoding: schema.PNGEncoding, DType: schema.Float32, Shape: shape}}, err
}

// parseAudio gives the samples, or the sound file if that is what is stored. Most versions of TFDS do not write down which.
func (r *Reader) parseAudio(content object, at place) (leaf, error) {
	isFile, flagErr := content.flag("lazyDecode")
	samples, err := parseTensor(content)
	if err == nil && !isFile && samples.stored != schema.Bytes && r.StoresBytes != nil {
		asFile, _ := fileLeaf(schema.AudioEncoding).feature(at) // a file has no size that could fail
		isFile = r.StoresBytes(asFile.Keys()[0])
	}
	if isFile {
		return fileLeaf(schema.AudioEncoding), nil
	}
	return samples, cmp.Or(flagErr, err)
}

func parseTensor(content object) (leaf, error) {
	shape, shapeErr := content.shape()
	name, nameErr := content.text("dtype")
	encoding, encodingErr := content.text("encoding")
	if err := cmp.Or(shapeErr, nameErr, encodingErr); err != nil {
		return leaf{}, err
	}
	dtype := schema.DType(name)
	isString := name == "string" || name == "object" || name == "str"
	if !isString && dtype.Size() == 0 {
		return leaf{}, fmt.Errorf("dtype: want bool, an integer, a float or string, found %.40q", name)
	}
	switch encoding = strings.ToLower(encoding); {
	case (encoding == "" || encoding == "none") && isString:
		return leaf{stored: schema.Bytes, storedShape: shape}, nil
	case encoding == "" || encoding == "none":
		return numbersLeaf(dtype, shape), nil
	case encoding == "bytes" && !isString:
		return leaf{stored: schema.Bytes, meaning: &schema.Meaning{Encoding: schema.RawEncoding, DType: dtype, Shape: shape}}, nil
	case encoding == "zlib" && !isString:
		return leaf{stored: schema.Bytes, meaning: &schema.Meaning{Encoding: schema.ZlibEncoding, DType: dtype, Shape: shape}}, nil
	}
	return leaf{}, fmt.Errorf("encoding: want none, or for numbers bytes or zlib, found %.40q", encoding)
}

// numbersLeaf is for numbers without an encoding: all floats are stored as float32, and the others as int64.
func numbersLeaf(dtype schema.DType, shape []int) leaf {
	l := leaf{stored: schema.Int64, storedShape: shape, meaning: &schema.Meaning{DType: dtype}}
	if strings.Contains(string(dtype), "float") {
		l.stored = schema.Float32
	}
	if dtype.ArrowType() == l.stored.ArrowType() {
		l.meaning = nil
	}
	return l
}

func (r *Reader) parseLabel(content object, at place) (leaf, error) {
	count, err := content.size("numClasses")
	if err != nil {
		return leaf{}, err
	}
	file := labelsFile(at)
	names, err := r.readLabels(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		names = numberedLabels(count)
	case err != nil:
		return leaf{}, err
	case count > 0 && count != len(names):
		return leaf{}, fmt.Errorf("it has %d classes, but %s names %d", count, file, len(names))
	}
	if len(names) == 0 {
		return leaf{stored: schema.Int64}, nil
	}
	return leaf{stored: schema.Int64, meaning: &schema.Meaning{DType: schema.Int64, Labels: names}}, nil
}

// numberedLabels returns the names that TFDS gives classes which have none.
func numberedLabels(count int) (names []string) {
	if count > maxNumberedClasses {
		return nil
	}
	for class := range count {
		names = append(names, strconv.Itoa(class))
	}
	return names
}

// labelsFile returns "objects-label.labels.txt" for the feature objects/label.
func labelsFile(at place) string {
	return strings.ReplaceAll(strings.Join(at.keys, "-"), "/", ".") + ".labels.txt"
}

// readLabels returns a name for each line that is not blank.
func (r *Reader) readLabels(file string) (names []string, err error) {
	if file != filepath.Base(file) { // a key with a backslash, on Windows
		return nil, fs.ErrNotExist
	}
	text, err := r.ReadBeside(file)
	for line := range strings.Lines(string(text)) {
		if name := strings.TrimSpace(line); name != "" {
			names = append(names, name)
		}
	}
	return names, err
}
