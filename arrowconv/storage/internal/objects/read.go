package objects

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// A reader reads one version of an object. Each ReadAt is a request of its own, and all Reads share one.
type reader struct {
	ctx    context.Context
	cancel context.CancelFunc
	at     place
	listed storage.Info

	mu    sync.Mutex // Close may come during a Read
	whole rangeReader
}

func (s *store) Open(ctx context.Context, listed storage.Info) (storage.Reader, error) {
	at, err := s.locate(ctx, listed.Path)
	if err != nil {
		return nil, pathError("open", listed.Path, err)
	}
	r := &reader{at: at, listed: listed}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.whole = rangeReader{object: r, end: listed.Size}
	return r, nil
}

func (r *reader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.whole.Read(p)
}

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	wanted := max(0, min(int64(len(p)), r.listed.Size-offset))
	part := &rangeReader{object: r, offset: offset, end: offset + wanted}
	defer part.hangUp()
	n, err := io.ReadFull(part, p[:wanted])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (r *reader) Close() error {
	r.cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.whole.hangUp()
	return nil
}

// A rangeReader reads a range of an object. If the answer breaks off, it asks for the rest.
type rangeReader struct {
	object      *reader
	offset, end int64
	body        io.ReadCloser // nil unless an answer is being read
}

// Read has all its attempts anew, so a long download may break any number of times while it makes progress.
func (r *rangeReader) Read(p []byte) (int, error) {
	if r.offset == r.end {
		return 0, io.EOF
	}
	if len(p) == 0 {
		return 0, nil
	}
	p = p[:min(int64(len(p)), r.end-r.offset)]
	n, err := Retry(r.object.ctx, r.object.at.retries, func() (int, error) { return r.readSome(p) })
	r.offset += int64(n)
	return n, pathError("read", r.object.listed.Path, err)
}

// readSome returns some bytes, or an error.
func (r *rangeReader) readSome(p []byte) (int, error) {
	if r.body == nil {
		if err := r.request(); err != nil {
			r.hangUp()
			return 0, err
		}
	}
	n, err := io.ReadAtLeast(r.body, p, 1)
	if err != nil {
		r.hangUp()
		return 0, r.brokenOff(err)
	}
	return n, nil
}

// request asks for the rest of the range, and leaves the body at its start.
// It compares versions itself, since not every service honours a condition.
func (r *rangeReader) request() error {
	object := r.object
	answer, err := object.at.bucket.Download(object.ctx, object.at.key, fmt.Sprintf("bytes=%d-%d", r.offset, r.end-1))
	if isMissing(err) {
		return errChanged
	}
	if err != nil {
		return err
	}
	r.body = answer.Body

	// A service may ignore the range and send the whole object.
	var first, last int64
	size := answer.ContentLength
	if answer.ContentRange != "" {
		_, err = fmt.Sscanf(answer.ContentRange, "bytes %d-%d/%d", &first, &last, &size)
	}
	switch {
	case err != nil || size < 0 || first > r.offset:
		return Failure{Text: "the service does not send the bytes that were asked for, as they are stored"}
	case size != object.listed.Size || answer.Version != object.listed.Version:
		return errChanged
	}
	if _, err := io.CopyN(io.Discard, r.body, r.offset-first); err != nil {
		return r.brokenOff(err)
	}
	return nil
}

func (r *rangeReader) brokenOff(err error) Failure {
	return BrokenOff(fmt.Sprintf("the download keeps breaking off at offset %d", r.offset), err)
}

func (r *rangeReader) hangUp() {
	if r.body != nil {
		_ = r.body.Close() // it was only read
		r.body = nil
	}
}
