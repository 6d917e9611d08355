//go:build nobuckets

package buckets

import "github.com/tfarrow/tfarrow/arrowconv/storage"

// Stores returns no store, so the commands refuse s3:// and gs:// addresses.
func Stores(storage.BucketOptions) map[string]storage.Store { return make(map[string]storage.Store) }
