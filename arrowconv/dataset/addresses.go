package dataset

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
)

var (
	// hasPassword matches KEY:SECRET@bucket, whose secret may hold a slash.
	hasPassword = regexp.MustCompile(`^[^/@:]*:[^@]*@`).MatchString
	// hasPort matches host:8020/train@8, which only looks like that.
	hasPort = regexp.MustCompile(`^[^/@:]*:[0-9]+/`).MatchString
	// isSigned matches the query of a presigned URL.
	isSigned = regexp.MustCompile(`(?i)[?&](X-Amz-[a-z-]+|X-Goog-[a-z-]+|AWSAccessKeyId|Signature)=`).MatchString
	// oneSlash matches what filepath.Join and Python's pathlib make of a bucket's address.
	oneSlash = regexp.MustCompile(`^(s3[an]?|gs):/([^/]|$)`)
	// hadoopS3 matches the schemes by which Spark and Hadoop know S3.
	hadoopS3 = regexp.MustCompile(`^s3[an]://`)
)

// respellAddresses turns each s3a:// address into an s3:// one. An object then has
// one name, so the checks that keep an output off an input still see that they are the same.
func (j *Job) respellAddresses() {
	j.Inputs = slices.Clone(j.Inputs)
	for i := range j.Inputs {
		j.Inputs[i] = j.respell(j.Inputs[i])
	}
	for _, path := range []*string{&j.SpecFile, &j.SurveysFile, &j.Output, &j.RejectsFile, &j.ReportFile} {
		*path = j.respell(*path)
	}
}

// respell leaves an address alone if the job has a store for it as it is.
func (j *Job) respell(path string) string {
	respelled := hadoopS3.ReplaceAllLiteralString(path, "s3://")
	if j.isInStores(respelled) && !j.isInStores(path) {
		return respelled
	}
	return path
}

// isInStores reports whether one of the job's Stores holds a path.
func (j *Job) isInStores(path string) bool {
	for prefix := range j.Stores {
		if stores.HasPrefix(path, prefix) {
			return true
		}
	}
	return false
}

func (j *Job) validateAddresses() error {
	paths := slices.Concat([]string{j.SpecFile, j.SurveysFile, j.Output}, j.sideFiles(), j.inputPaths())
	for _, path := range paths {
		if err := j.validateAddress(path); err != nil {
			return err
		}
	}
	return nil
}

// validateAddress prints no more of a URL than its scheme, since the rest may hold a secret.
func (j *Job) validateAddress(path string) error {
	if match := oneSlash.FindStringSubmatch(path); match != nil {
		return refusal.Errorf("an address needs two slashes, as in %s://BUCKET/KEY; start a local path with ./", match[1])
	}
	if !stores.IsURL(path) {
		return nil
	}
	scheme, rest, _ := strings.Cut(path, "://")
	if j.Store == nil && !j.isInStores(path) {
		prefixes := slices.Sorted(maps.Keys(j.Stores))
		return refusal.Errorf("%s:// addresses cannot be opened, only %s; pipe the file to the input -", scheme,
			strings.Join(append(prefixes, "local paths"), ", "))
	}
	isBucket := scheme == "s3" || scheme == "gs" // which has no port
	if isSigned(rest) || hasPassword(rest) && (isBucket || !hasPort(rest)) {
		return refusal.Errorf("credentials do not go in an address; give %s://BUCKET/KEY, and set them in the environment", scheme)
	}
	return nil
}
