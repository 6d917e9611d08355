// Package parts cuts a stream of unknown length into the parts of an S3 upload, and sends them side by side.
//
// S3 takes at most 10,000 parts, of up to 5 GiB each. Small parts save memory, and
// some services (Cloudflare R2) want them all of one size. So the first 5,000
// parts are small, and only a stream that outlasts them gets larger ones. From 8 MiB:
//
//	parts            size     the stream so far
//	1 to 5,000       8 MiB    42 GB
//	5,001 to 5,500   16 MiB   50 GB
//	5,501 to 6,000   32 MiB   67 GB
//	...
//	9,501 to 10,000  5 GiB    7 TB
package parts

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/tfarrow/tfarrow/arrowconv/internal/wording"
	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
)

const (
	maxParts   = 10_000
	smallParts = 5_000
	// After the small parts, the size doubles with every doublingPeriod parts, up to maxGrowth times the first.
	doublingPeriod = 500
	maxGrowth      = 640

	// So many parts are in memory at once, counting the one that is being filled.
	smallPartsHeld = 4
	grownPartsHeld = 2
)

// A Sender uploads one part. Numbers start at 1. It must not use data once it has returned.
type Sender func(ctx context.Context, number int, data []byte) error

// Fill reads until buffer is full or the source ends, and returns the bytes that it has read.
func Fill(buffer []byte, source io.Reader) ([]byte, error) {
	n, err := io.ReadFull(source, buffer)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		err = nil
	}
	return buffer[:n], err
}

// Send sends first, which sets the size of the small parts, and then the rest.
// It returns when no call of send is under way.
func Send(ctx context.Context, first []byte, rest io.Reader, send Sender) error {
	group, ctx := errgroup.WithContext(ctx)
	u := &upload{group: group, send: send, smallSize: int64(len(first)), sent: make(chan []byte, smallPartsHeld), held: 1}
	err := u.sendAll(ctx, first, rest)
	// A part that fails cancels the reading, so its error is the cause.
	return cmp.Or(group.Wait(), err)
}

type upload struct {
	group     *errgroup.Group
	send      Sender
	smallSize int64
	// sent has the buffers that are free again, and held counts all buffers.
	sent chan []byte
	held int
}

func (u *upload) sendAll(ctx context.Context, part []byte, rest io.Reader) (err error) {
	var total int64
	for number := 1; len(part) > 0; number++ {
		if number > maxParts {
			return objects.Failure{Text: fmt.Sprintf("an upload is limited to %s; write a directory with --file-size", wording.Bytes(total))}
		}
		total += int64(len(part))
		u.start(ctx, number, part)
		if isLast := int64(len(part)) < u.sizeOf(number); isLast {
			return nil
		}
		buffer := u.takeBuffer(u.sizeOf(number + 1))
		if err := ctx.Err(); err != nil {
			return err
		}
		part, err = Fill(buffer, rest)
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *upload) start(ctx context.Context, number int, part []byte) {
	u.group.Go(func() error {
		defer func() { u.sent <- part[:cap(part)] }()
		return u.send(ctx, number, part)
	})
}

func (u *upload) sizeOf(number int) int64 {
	if number <= smallParts {
		return u.smallSize
	}
	doublings := 1 + (number-smallParts-1)/doublingPeriod
	return u.smallSize * min(int64(1)<<doublings, maxGrowth)
}

// takeBuffer waits until there is memory for another part.
func (u *upload) takeBuffer(size int64) []byte {
	limit := smallPartsHeld
	if size > u.smallSize {
		limit = grownPartsHeld
	}
	for u.held >= limit || len(u.sent) > 0 {
		buffer := <-u.sent
		if int64(len(buffer)) >= size {
			return buffer[:size]
		}
		u.held-- // the parts have outgrown it
	}
	u.held++
	return make([]byte, size)
}
