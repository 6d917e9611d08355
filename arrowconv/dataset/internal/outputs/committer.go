package outputs

import (
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
)

// uploadBuffer is about what an upload holds besides its bytes.
const uploadBuffer = 512 << 10

// A Committer commits the files of a directory in the background, so that the next ones are converted meanwhile.
type Committer struct {
	group *errgroup.Group
	// A file takes one slot, and an upload as many as its memory needs.
	slots     *semaphore.Weighted
	slotBytes int64
	// last says whether the last file of AddInOrder has appeared, once that is known.
	last chan bool
}

// NewCommitter returns a Committer whose uploads hold that much memory, or one
// upload if that is more, and a context that ends when a commit fails.
func NewCommitter(ctx context.Context, memory int64) (*Committer, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	return &Committer{group: group, slots: semaphore.NewWeighted(stores.MaxRequests), slotBytes: max(1, memory/stores.MaxRequests)}, ctx
}

// Add waits for room, and then starts to commit a finished file. The caller must not use the file again.
func (c *Committer) Add(file *File) { c.start(file, func() error { return Commit(file) }) }

// AddInOrder is [Committer.Add] for a file that may appear only after the one that it was given before. It is for one goroutine.
func (c *Committer) AddInOrder(file *File) {
	previous := c.last
	appeared := make(chan bool, 1)
	c.last = appeared
	c.start(file, func() error {
		defer close(appeared)
		if err := file.Sync(); err != nil || previous != nil && !<-previous {
			return err // if the previous file has failed, that has its own error
		}
		err := Commit(file)
		appeared <- err == nil
		return err
	})
}

func (c *Committer) start(file *File, commit func() error) {
	slots := int64(1)
	if stores.IsURL(file.name) {
		slots = min(1+(uploadBuffer+file.size)/c.slotBytes, stores.MaxRequests)
	}
	// The commits under way end with their files' context, so this needs none.
	_ = c.slots.Acquire(context.Background(), slots)
	c.group.Go(func() error {
		defer c.slots.Release(slots)
		defer file.Abort()
		return commit()
	})
}

// Wait returns the first failure, once every commit has ended.
func (c *Committer) Wait() error { return c.group.Wait() }
