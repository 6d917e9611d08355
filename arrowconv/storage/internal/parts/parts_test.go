package parts_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/parts"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// In these tests one byte stands for a small part of 8 MiB.
const (
	fiveGiB  = 640
	fiveTiB  = 1024 * fiveGiB
	capacity = 836_000
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// send returns the parts of data, in the order of their numbers.
func send(ctx context.Context, data []byte) ([][]byte, error) {
	sent := make([][]byte, 10_000)
	err := parts.Send(ctx, []byte{data[0]}, bytes.NewReader(data[1:]), func(_ context.Context, number int, part []byte) error {
		sent[number-1] = bytes.Clone(part)
		return nil
	})
	return slices.DeleteFunc(sent, func(part []byte) bool { return part == nil }), err
}

func TestPartsGrowWithinTheServicesLimits(t *testing.T) {
	for _, size := range []int{1, 2, 5000, 5001, 5002, 5003, fiveTiB, capacity} {
		data := noise(size)
		sent := kit.Must(send(t.Context(), data))(t)
		if !bytes.Equal(slices.Concat(sent...), data) {
			t.Errorf("%d bytes arrive as others", size)
		}
		for i, part := range sent {
			if len(part) > fiveGiB || i < 5000 && len(part) != 1 {
				t.Fatalf("part %d has %d bytes", i+1, len(part))
			}
		}
	}
	_, err := send(t.Context(), noise(capacity+1))
	kit.Mentions(t, err, "an upload is limited to 836.0 kB", "--file-size")
}

func TestPartsGoSideBySideInBoundedMemory(t *testing.T) {
	crowd := kit.NewCrowd(t, 4)
	var mu sync.Mutex
	buffers := make(map[int]map[*byte]bool) // by their size
	kit.Check(t, parts.Send(t.Context(), []byte{0}, bytes.NewReader(noise(9000)), func(_ context.Context, _ int, part []byte) error {
		crowd.Join()
		mu.Lock()
		defer mu.Unlock()
		if buffers[cap(part)] == nil {
			buffers[cap(part)] = make(map[*byte]bool)
		}
		buffers[cap(part)][&part[0]] = true
		return nil
	}))
	for size, most := range map[int]int{1: 4, 2: 2, 4: 2, 8: 2} {
		if count := len(buffers[size]); count == 0 || count > most {
			t.Errorf("there were %d buffers of %d bytes", count, size)
		}
	}
}

func TestAFailureEndsTheUpload(t *testing.T) {
	broken := errors.New("broken")
	endless := rand.NewChaCha8([32]byte{})
	for name, source := range map[string]io.Reader{"a part": endless, "the source": iotest.ErrReader(broken)} {
		err := parts.Send(t.Context(), []byte{0}, source, func(_ context.Context, number int, _ []byte) error {
			if number == 7 {
				return broken
			}
			return nil
		})
		if !errors.Is(err, broken) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
