package inputs

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/pipeline"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// An OpenFunc opens an input by its name.
type OpenFunc func(name string) (io.ReadCloser, error)

// An Opener opens inputs. It can keep what inference reads from a pipe, and play it again to the conversion.
type Opener struct {
	store  storage.Store
	byName map[string]Input
	ahead  *stores.ReadAhead

	mu   sync.Mutex
	kept map[string]*keptPipe
	// fingerprints go by name. The map is nil unless they are wanted.
	fingerprints map[string]string
}

// keptPipe is an open pipe, and the bytes already taken from it.
type keptPipe struct {
	pipe  io.ReadCloser
	taken bytes.Buffer
}

// NewOpener returns an Opener of the inputs, which reads that many bytes ahead in remote ones.
func NewOpener(store storage.Store, inputs []Input, readAhead int64) *Opener {
	o := &Opener{
		store:  store,
		byName: make(map[string]Input),
		ahead:  stores.NewReadAhead(store, readAhead),
		kept:   make(map[string]*keptPipe),
	}
	for _, in := range inputs {
		o.byName[in.Name] = in
	}
	return o
}

// Expect names the inputs that will be opened next, so that remote ones can be fetched before their turn.
func (o *Opener) Expect(ctx context.Context, next []Input) {
	var files []storage.Info
	for _, in := range next {
		if in.isRemote() {
			files = append(files, in.Info)
		}
	}
	o.ahead.Expect(ctx, files)
}

// LastPass opens inputs from their start, and adds the bytes read to count.
func (o *Opener) LastPass(ctx context.Context, count *atomic.Int64) OpenFunc {
	return func(name string) (io.ReadCloser, error) {
		if kept := o.takeKept(name); kept != nil {
			return &countingReader{reader: io.MultiReader(&kept.taken, kept.pipe), closer: kept.pipe, count: count}, nil
		}
		file, err := o.open(ctx, name)
		if err != nil {
			return nil, err
		}
		in := o.byName[name]
		if stored, isStored := file.(storage.Reader); isStored && in.Info.Kind == storage.File {
			counted := &countingFile{file: stored, count: count}
			return &pipeline.File{ReadCloser: counted, ReaderAt: counted, Size: in.Info.Size}, nil
		}
		return &countingReader{reader: file, closer: file, count: count}, nil
	}
}

// FirstPass is [Opener.LastPass], but leaves a pipe open and keeps its bytes for that.
func (o *Opener) FirstPass(ctx context.Context, count *atomic.Int64) OpenFunc {
	return func(name string) (io.ReadCloser, error) {
		if !o.byName[name].IsPipe() {
			return o.LastPass(ctx, count)(name)
		}
		pipe, err := o.open(ctx, name)
		if err != nil {
			return nil, err
		}
		kept := &keptPipe{pipe: pipe}
		o.mu.Lock()
		defer o.mu.Unlock()
		o.kept[name] = kept
		return &countingReader{reader: io.TeeReader(pipe, &kept.taken), closer: io.NopCloser(nil), count: count}, nil
	}
}

func (o *Opener) open(ctx context.Context, name string) (io.ReadCloser, error) {
	in := o.byName[name]
	switch {
	case in.IsStdin:
		return stdin{listed: in.Info}, nil
	case in.isRemote():
		return o.takeFingerprint(in, o.ahead.Open(ctx, in.Info))
	}
	file, err := o.store.Open(ctx, in.Info)
	if err != nil {
		return nil, err
	}
	return o.takeFingerprint(in, file)
}

func (o *Opener) takeKept(name string) *keptPipe {
	o.mu.Lock()
	defer o.mu.Unlock()
	kept := o.kept[name]
	delete(o.kept, name)
	return kept
}

// Close drops what was fetched, and closes the pipes that were kept, for a pass that never came.
func (o *Opener) Close() {
	o.ahead.Expect(context.Background(), nil)
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, kept := range o.kept {
		_ = kept.pipe.Close() // it was only read
	}
	clear(o.kept)
}

// stdin reads standard input, which belongs to the program and stays open.
type stdin struct{ listed storage.Info }

// Read makes sure, at the end of a redirected file, that it has not changed.
func (s stdin) Read(p []byte) (int, error) {
	n, err := os.Stdin.Read(p)
	if err == io.EOF && s.listed.Kind == storage.File {
		if now, statErr := StatStdio(os.Stdin); statErr != nil || now != s.listed {
			return n, cmp.Or(statErr, storage.ErrChanged)
		}
	}
	return n, err
}

func (stdin) Close() error { return nil }

// OpenFile opens a file that is no input.
func OpenFile(ctx context.Context, store storage.Store, path string) (io.ReadCloser, error) {
	info, err := store.Stat(ctx, path)
	if err != nil {
		return nil, pathError(path, err)
	}
	return store.Open(ctx, info)
}
