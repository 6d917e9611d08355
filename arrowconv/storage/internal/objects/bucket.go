package objects

import (
	"context"
	"io"
)

// A Bucket sends the requests for one bucket, through its service's own client.
//
// Each method but Upload is a single attempt, which this package repeats if it
// is worth it. An error is a [Failure] if the service has answered.
type Bucket interface {
	Stat(ctx context.Context, key string) (Object, error)
	List(ctx context.Context, query Query) (Page, error)
	// Download asks for the bytes as they are stored. byteRange is the value of a Range header.
	Download(ctx context.Context, key, byteRange string) (Download, error)
	// Upload may take many requests, and repeats each under the store's [Retries].
	// The object appears only if its source ends in io.EOF.
	Upload(ctx context.Context, upload Upload) error
	Delete(ctx context.Context, key string) error
}

// An Object describes one version of what a key holds.
type Object struct {
	Key     string
	Size    int64
	Version string
	// Metadata is set only by Stat.
	Metadata map[string]string
}

// A Query asks for one page of what lies directly below a prefix.
type Query struct {
	Prefix string
	// Limit is the most entries that the page may have.
	Limit int
	// Token is that of the page before, or empty for the first.
	Token string
}

// A Page is a part of a listing. It may be empty even if more pages follow.
type Page struct {
	Objects []Object
	// Prefixes are the folders. Each ends in a slash.
	Prefixes []string
	// NextToken is empty on the last page.
	NextToken string
}

// A Download is the answer to a request for a range.
type Download struct {
	Body    io.ReadCloser
	Version string
	// These two are the answer's headers. ContentRange is empty if the body is the whole object.
	ContentRange  string
	ContentLength int64
}

// An Upload is an object that is to be written.
type Upload struct {
	Key      string
	Metadata map[string]string
	// Replace allows the key to be taken. Without it, that is [ErrTaken].
	Replace bool
	Source  io.Reader
	// BufferSize is how much to read before the first request. If the source is
	// shorter, that one request carries it all. Otherwise BufferSize is [PartSize].
	BufferSize int
}
