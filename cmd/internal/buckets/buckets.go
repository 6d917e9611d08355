//go:build !nobuckets

package buckets

import (
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/arrowconv/storage/gcs"
	"github.com/tfarrow/tfarrow/arrowconv/storage/s3"
)

// Stores returns the stores by their prefixes. Neither does anything until a path needs it.
func Stores(options storage.BucketOptions) map[string]storage.Store {
	return map[string]storage.Store{"s3://": s3.New(options), "gs://": gcs.New(options)}
}
