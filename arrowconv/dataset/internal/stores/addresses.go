package stores

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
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

// Respell turns an s3a:// address into an s3:// one, unless there is a store for it as it is. An object then
// has one name, so the checks that keep an output off an input still see that they are the same.
func (r *Router) Respell(path string) string {
	respelled := hadoopS3.ReplaceAllLiteralString(path, "s3://")
	if r.hasStoreFor(respelled) && !r.hasStoreFor(path) {
		return respelled
	}
	return path
}

func (r *Router) hasStoreFor(path string) bool {
	for prefix := range r.byPrefix {
		if hasPrefix(path, prefix) {
			return true
		}
	}
	return false
}

// CheckAddress refuses a URL that is mistyped, has no store or holds credentials. It prints
// no more of a URL than its scheme, since the rest may hold a secret.
func (r *Router) CheckAddress(path string) error {
	if match := oneSlash.FindStringSubmatch(path); match != nil {
		return refusal.Errorf("an address needs two slashes, as in %s://BUCKET/KEY; start a local path with ./", match[1])
	}
	if !IsURL(path) {
		return nil
	}
	scheme, rest, _ := strings.Cut(path, "://")
	if r.rest == nil && !r.hasStoreFor(path) {
		prefixes := slices.Sorted(maps.Keys(r.byPrefix))
		return refusal.Errorf("%s:// addresses cannot be opened, only %s; pipe the file to the input -", scheme,
			strings.Join(append(prefixes, "local paths"), ", "))
	}
	isBucket := scheme == "s3" || scheme == "gs" // which has no port
	if isSigned(rest) || hasPassword(rest) && (isBucket || !hasPort(rest)) {
		return refusal.Errorf("credentials do not go in an address; give %s://BUCKET/KEY, and set them in the environment", scheme)
	}
	return nil
}
