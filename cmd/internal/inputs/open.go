package inputs

import (
	"bytes"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// An Opener opens inputs by name. It can keep what inference reads from a
// pipe, and play it again to the conversion.
type Opener struct {
	inputs map[string]Input

	mu    sync.Mutex
	pipes map[string]*pipe
}

// pipe is an open pipe, and the bytes already taken from it.
type pipe struct {
	file  *os.File
	taken bytes.Buffer
}

// NewOpener returns an Opener of the inputs.
func NewOpener(inputs []Input) *Opener {
	o := &Opener{inputs: make(map[string]Input), pipes: make(map[string]*pipe)}
	for _, in := range inputs {
		o.inputs[in.Name] = in
	}
	return o
}

// Func returns a function that opens an input, and adds the bytes read to count.
// With keep, a pipe can be opened once more, from its start.
func (o *Opener) Func(count *atomic.Int64, keep bool) func(name string) (io.ReadCloser, error) {
	return func(name string) (io.ReadCloser, error) {
		o.mu.Lock()
		p := o.pipes[name]
		delete(o.pipes, name)
		o.mu.Unlock()
		if p != nil {
			return &counted{io.MultiReader(&p.taken, p.file), p.file, count}, nil
		}
		in, file := o.inputs[name], os.Stdin
		if !in.Stdin {
			var err error
			if file, err = os.Open(name); err != nil {
				return nil, err
			}
		}
		if !keep || !in.IsPipe() {
			return &counted{file, file, count}, nil
		}
		p = &pipe{file: file}
		o.mu.Lock()
		defer o.mu.Unlock()
		o.pipes[name] = p
		return &counted{io.TeeReader(file, &p.taken), io.NopCloser(nil), count}, nil
	}
}

type counted struct {
	r io.Reader
	io.Closer
	count *atomic.Int64
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.count.Add(int64(n))
	return n, err
}

// Names returns the inputs' names.
func Names(inputs []Input) []string {
	names := make([]string, len(inputs))
	for i, in := range inputs {
		names[i] = in.Name
	}
	return names
}

// TotalSize returns the inputs' bytes, or -1 if one is a pipe.
func TotalSize(inputs []Input) (total int64) {
	for _, in := range inputs {
		if !in.Info.Mode().IsRegular() {
			return -1
		}
		total += in.Info.Size()
	}
	return total
}
