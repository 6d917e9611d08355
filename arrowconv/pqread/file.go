package pqread

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tfarrow/tfarrow/arrowconv/internal/pqfooter"
)

// A file remembers a read that failed, so that an outage is not reported as damage.
type file struct {
	source  *io.SectionReader
	failure atomic.Pointer[error]
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.source.ReadAt(p, offset)
	if err != nil && err != io.EOF {
		f.failure.CompareAndSwap(nil, &err)
	}
	return n, err
}

// from returns the bytes from an offset to the end.
func (f *file) from(offset int64) *io.SectionReader {
	return io.NewSectionReader(f, offset, f.source.Size()-offset)
}

// An unreadableError is for something that is sound Parquet.
type unreadableError struct{ error }

// guarded reports a call's error as damage, unless a read failed or the file is only unreadable. The decoders panic at some damage, which counts too.
func (f *file) guarded(call func() error) (err error) {
	defer func() {
		if damage := recover(); damage != nil {
			err = fmt.Errorf("%v", damage)
		}
		if failure := f.failure.Load(); failure != nil && err != nil {
			err = *failure
		} else if err != nil && !errors.As(err, new(unreadableError)) {
			err = fmt.Errorf("it is damaged: %s", err.Error()) // and not wrapped, since it may be io.EOF
		}
	}()
	return call()
}

func (f *file) footer() (*format.FileMetaData, error) {
	// This walks the footer first. So each size in it is proved before the decoder below allocates by it.
	checked, err := pqfooter.Read(f.from(0))
	if err != nil {
		return nil, err
	}
	footer := new(format.FileMetaData)
	return footer, thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(checked.Encoded)).Decode(footer)
}
