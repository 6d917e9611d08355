package objects

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"sync"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

const (
	// PartSize is how much of an object goes in one request. S3 takes more once an object is very large.
	PartSize = 8 << 20
	// ContentType is that of every object that is written.
	ContentType = "application/octet-stream"
	// bufferSize joins small writes. An object that fits is sent without the memory for a whole part.
	bufferSize = 512 << 10
	// uploadKey is the metadata by which a writer knows its own object.
	uploadKey = "tfarrow-upload"
)

// A writer uploads while it is written to. The object appears when its bytes end, which only Commit lets them do.
type writer struct {
	ctx     context.Context
	cancel  context.CancelFunc
	at      place
	replace bool
	token   string // the value of uploadKey

	size   int64
	buffer *bufio.Writer

	// start begins the upload, or else closes ended.
	start  sync.Once
	pipe   *io.PipeWriter
	ended  chan struct{}
	result error // set before ended is closed
}

func (s *store) Create(ctx context.Context, path string, replace bool) (storage.Writer, error) {
	at, err := s.locate(ctx, path)
	if err != nil {
		return nil, pathError("create", path, err)
	}
	w := &writer{at: at, replace: replace, token: rand.Text(), ended: make(chan struct{})}
	w.ctx, w.cancel = context.WithCancel(ctx)
	w.buffer = bufio.NewWriterSize(writeFunc(w.send), bufferSize)
	return w, nil
}

type writeFunc func(p []byte) (int, error)

func (f writeFunc) Write(p []byte) (int, error) { return f(p) }

func (w *writer) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	return w.buffer.Write(p)
}

func (w *writer) named(err error) error { return pathError("write", w.at.root+w.at.key, err) }

func (w *writer) send(p []byte) (int, error) {
	w.begin(PartSize)
	if w.pipe != nil {
		if n, err := w.pipe.Write(p); err == nil {
			return n, nil
		}
	}
	<-w.ended
	return 0, w.named(w.result)
}

// begin starts the upload, unless that was done or it was aborted.
func (w *writer) begin(uploadBuffer int) {
	w.start.Do(func() {
		source, pipe := io.Pipe()
		w.pipe = pipe
		context.AfterFunc(w.ctx, func() { pipe.CloseWithError(context.Canceled) })
		go func() {
			defer close(w.ended)
			w.result = w.upload(source, uploadBuffer)
			_ = source.Close() // frees a Write that waits
		}()
	})
}

func (w *writer) upload(source io.Reader, uploadBuffer int) error {
	err := w.at.bucket.Upload(w.ctx, Upload{
		Key:        w.at.key,
		Metadata:   map[string]string{uploadKey: w.token},
		Replace:    w.replace,
		Source:     source,
		BufferSize: uploadBuffer,
	})
	return finalError(w.ctx, err)
}

// Sync has nothing to do, since the last part is sent only when the object is to appear.
func (w *writer) Sync() error { return nil }

func (w *writer) Commit() error {
	// If nothing has been sent yet, the object is in the buffer. One more byte of room shows the upload its end.
	w.begin(w.buffer.Buffered() + 1)
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	if w.pipe != nil && w.ctx.Err() == nil {
		_ = w.pipe.Close() // it cannot fail
	}
	<-w.ended
	defer w.cancel()
	if w.result != nil && !w.hasAppeared() {
		return w.named(w.result)
	}
	return nil
}

// hasAppeared is asked after a failure. If only the last answer was lost, the
// retry fails because the object exists, or because its upload no longer does.
func (w *writer) hasAppeared() bool {
	object, err := w.at.object(w.ctx)
	return err == nil && object.Metadata[uploadKey] == w.token && object.Size == w.size
}

// Abort returns once the service has been told to drop the parts.
func (w *writer) Abort() {
	w.cancel()
	w.start.Do(func() {
		w.result = context.Canceled
		close(w.ended)
	})
	<-w.ended
}
