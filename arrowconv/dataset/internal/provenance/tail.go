package provenance

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// tailSize holds the footer of most files.
const tailSize = 64 << 10

// A ReadFailure is a store's error, as opposed to one in what was read.
type ReadFailure struct{ error }

func (f ReadFailure) Unwrap() error { return f.error }

// A tailReader serves the many small reads of a footer with one request. It must not be asked for bytes past the end.
type tailReader struct {
	ctx   context.Context
	store storage.Store
	file  storage.Info

	tail []byte
	// failure is the last ReadFailure, which arrow-go would pass off as damage.
	failure error
}

func (r *tailReader) ReadAt(p []byte, offset int64) (int, error) {
	start := max(0, r.file.Size-tailSize)
	if offset < start {
		return r.fetch(p, offset)
	}
	if r.tail == nil {
		tail := make([]byte, r.file.Size-start)
		if _, err := r.fetch(tail, start); err != nil {
			return 0, err
		}
		r.tail = tail
	}
	return copy(p, r.tail[offset-start:]), nil
}

func (r *tailReader) fetch(p []byte, offset int64) (int, error) {
	if err := stores.ReadRange(r.ctx, r.store, r.file, p, offset); err != nil {
		r.failure = ReadFailure{err}
		return 0, err
	}
	return len(p), nil
}
