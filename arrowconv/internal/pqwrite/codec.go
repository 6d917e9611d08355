package pqwrite

import (
	"fmt"
)

// Compressions returns the names that [Codec] takes, with the default first.
func Compressions() []string { return []string{"snappy", "zstd", "gzip", "none"} }

// Codec returns the compression of a name. The empty name is the default.
func Codec(name string) (Compression, error) {
	switch name {
	case "", "snappy":
		return snappyCodec, nil
	case "zstd":
		return zstdCodec, nil
	case "gzip":
		return gzipCodec, nil
	case "none":
		return uncompressed, nil
	}
	return 0, fmt.Errorf("unknown Parquet compression %q: want snappy, zstd, gzip or none", name)
}
