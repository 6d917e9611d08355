package tables

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func (t *Table) openIPCFile(source *io.SectionReader) error {
	batches, err := checkIPCFile(source)
	if err != nil {
		return err
	}
	reader, err := ipc.NewFileReader(source, ipc.WithAllocator(allocatorFor(source.Size())), ipc.WithBodySizeLimit(source.Size()))
	if err != nil {
		return damaged(err)
	}
	t.closers = append(t.closers, func() { _ = reader.Close() }) // which leaves the source open
	t.schema = reader.Schema()
	count := 0
	t.next = func() (arrow.RecordBatch, error) {
		if count == len(batches) {
			return nil, nil
		}
		if err := checkMessageAt(source, batches[count]); err != nil {
			return nil, err
		}
		batch, err := reader.RecordBatch(count)
		count++
		if err != nil {
			return nil, damaged(err)
		}
		return batch, nil
	}
	return nil
}

// checkIPCFile checks what arrow-go reads as it opens a file: the footer and the dictionaries. It returns the offsets of the batches.
func checkIPCFile(source *io.SectionReader) (batches []int64, err error) {
	// The footer is followed by its size and the magic.
	end := source.Size() - int64(4+len(ipcFileMagic))
	trailer, err := readExactly(io.NewSectionReader(source, max(end, 0), source.Size()), int64(4+len(ipcFileMagic)))
	if err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(trailer))
	if string(trailer[4:]) != ipcFileMagic || size > end {
		return nil, damaged("it does not end in a footer")
	}
	footer, err := readExactly(io.NewSectionReader(source, end-size, size), size)
	if err != nil {
		return nil, err
	}
	dictionaries, batches := checkFooter(footer)
	for _, offset := range dictionaries {
		if err := checkMessageAt(source, offset); err != nil {
			return nil, err
		}
	}
	return batches, nil
}

func checkMessageAt(source *io.SectionReader, offset int64) error {
	_, _, err := readMetadata(io.NewSectionReader(source, offset, source.Size()-offset))
	if err == io.EOF {
		return damaged("a batch is missing")
	}
	return err
}

// openStream takes the size of the source, or -1 if that is not known.
func (t *Table) openStream(source io.Reader, size int64) error {
	buffered := bufio.NewReader(source)
	reader, messages, err := newStreamReader(buffered, size)
	if err != nil {
		return err
	}
	t.closers = append(t.closers, reader.Release)
	t.schema = reader.Schema()
	t.next = func() (arrow.RecordBatch, error) {
		switch {
		case reader.Next():
			return reader.RecordBatch(), nil
		case messages.err != nil:
			return nil, messages.err
		case reader.Err() != nil:
			return nil, damaged(reader.Err())
		}
		if _, err := buffered.Peek(1); err != io.EOF {
			return nil, errors.Join(errors.New("something follows the end of the stream; give each stream as an input of its own"), err)
		}
		return nil, nil
	}
	return nil
}

func newStreamReader(source io.Reader, size int64) (*ipc.Reader, *messageReader, error) {
	messages := &messageReader{source: source}
	reader, err := ipc.NewReaderFromMessageReader(messages, ipc.WithAllocator(allocatorFor(size)))
	if err != nil && messages.err == nil {
		messages.err = damaged(err)
	}
	return reader, messages, messages.err
}

// A messageReader gives arrow-go the messages of a stream, once their metadata is checked. Unlike
// arrow-go's own, it tells a stream that is cut between two batches from one that has ended.
type messageReader struct {
	source io.Reader
	err    error
}

func (*messageReader) Retain()  {}
func (*messageReader) Release() {}

func (m *messageReader) Message() (*ipc.Message, error) {
	metadata, bodySize, err := readMetadata(m.source)
	if err == io.EOF {
		return nil, err
	}
	var body []byte
	if err == nil {
		body, err = readExactly(m.source, bodySize)
	}
	if err != nil {
		m.err = err
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(metadata), memory.NewBufferBytes(body)), nil
}

// readMetadata returns that of the next message, checked, and the size of its body. At the mark of a stream's end it returns io.EOF.
func readMetadata(source io.Reader) (metadata []byte, bodySize int64, err error) {
	word, err := readExactly(source, 4)
	if string(word) == streamMagic { // which messages have started with since Arrow 0.15
		word, err = readExactly(source, 4)
	}
	if err != nil {
		return nil, 0, err
	}
	size := int64(binary.LittleEndian.Uint32(word))
	if size == 0 {
		return nil, 0, io.EOF
	}
	metadata, err = readExactly(source, size)
	if err != nil {
		return nil, 0, err
	}
	err = Guarded(func() error {
		bodySize = checkMessage(metadata)
		return nil
	})
	return metadata, bodySize, err
}

// readExactly takes memory as the bytes arrive, once the size is past that of most batches.
func readExactly(source io.Reader, size int64) ([]byte, error) {
	const trustedSize, growth = 32 << 20, 16
	var data []byte
	for room := int64(trustedSize); int64(len(data)) < size; room *= growth {
		grown := make([]byte, min(size, room))
		_, err := io.ReadFull(source, grown[copy(grown, data):])
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			return nil, errors.New("the stream is cut short, or a size in it is damaged")
		}
		if err != nil {
			return nil, err
		}
		data = grown
	}
	return data, nil
}

func damaged(cause any) error {
	return fmt.Errorf("it is damaged, or of a kind that cannot be read: %v", cause)
}

// Guarded is for a call that works on a table's arrays or metadata. arrow-go panics at damage, and this makes an error of that.
func Guarded(call func() error) (err error) {
	defer func() {
		if damage := recover(); damage != nil {
			err = damaged(damage)
		}
	}()
	return call()
}

// A boundedAllocator panics at a size that only damage gives. Go cannot recover from running out of memory.
type boundedAllocator struct{ limit int64 }

// allocatorFor returns that for an input of a size, which is negative if it is not known.
func allocatorFor(size int64) boundedAllocator {
	const maxAllocation, mostExpansion = 8 << 30, 1 << 15 // the second is zstd's
	if size < 0 {
		return boundedAllocator{limit: maxAllocation}
	}
	return boundedAllocator{limit: min(size, maxAllocation/mostExpansion) * mostExpansion}
}

func (a boundedAllocator) Allocate(size int) []byte { return a.Reallocate(size, nil) }
func (boundedAllocator) Free([]byte)                {}

func (a boundedAllocator) Reallocate(size int, old []byte) []byte {
	if int64(size) > a.limit {
		panic(fmt.Sprintf("a buffer of %d bytes passes the limit of %d", size, a.limit))
	}
	return memory.NewGoAllocator().Reallocate(size, old)
}
