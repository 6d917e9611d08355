// Package work is the one pool of workers, and the one memory budget, that all
// the readers and writers of a job share.
//
// Its users keep their shared state under the pool's lock. Each Unlock starts
// the tasks that have become possible, and wakes those whose wait is over, so
// no user has to know whom a change concerns.
package work

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// scratchBytes is about what a worker keeps between tasks: a block, and an encoder's buffers.
const scratchBytes = 8 << 20

// A Producer makes tasks on demand, so that it reads no further ahead than the workers are.
type Producer interface {
	// NextTask returns a task that may start now, or nil. It is called with the lock held.
	NextTask() func()
}

// A Pool runs tasks on a limited number of goroutines. They exist only while
// there is work, so a Pool needs no closing.
type Pool struct {
	workers int
	budget  int64
	charged atomic.Int64

	// mu guards all that follows.
	mu        sync.Mutex
	running   int
	queue     []func()
	producers []rankedProducer // by rank
	waiters   []waiter
	spares    map[any][]any // by type
	toolBytes int64
}

type rankedProducer struct {
	producer Producer
	rank     int
}

type waiter struct {
	isOver func() bool
	woken  chan struct{}
}

// NewPool returns a pool of that many workers, or of as many as can keep their
// scratch memory in half of the budget.
func NewPool(workers int, budget int64) *Pool {
	affordable := max(1, min(int64(workers), budget/2/scratchBytes))
	return &Pool{
		workers: int(affordable),
		budget:  max(0, budget-affordable*scratchBytes),
		spares:  make(map[any][]any),
	}
}

// Workers returns how many tasks run at once.
func (p *Pool) Workers() int { return p.workers }

// Lock takes the lock, which the methods below need unless they say otherwise.
func (p *Pool) Lock() { p.mu.Lock() }

// Unlock acts on whatever has changed, and releases the lock.
func (p *Pool) Unlock() {
	for p.running < p.workers {
		task := p.nextTask()
		if task == nil {
			break
		}
		p.running++
		go p.work(task)
	}
	p.waiters = slices.DeleteFunc(p.waiters, waiter.wakeIfOver)
	p.mu.Unlock()
}

func (w waiter) wakeIfOver() bool {
	if !w.isOver() {
		return false
	}
	close(w.woken)
	return true
}

// Unlocked does slow work with the lock released.
func (p *Pool) Unlocked(work func()) {
	p.Unlock()
	defer p.Lock()
	work()
}

// Go queues a task. Queued tasks go before those of producers, because they
// finish what was begun, while its data is still in a cache.
func (p *Pool) Go(task func()) { p.queue = append(p.queue, task) }

// Add has the workers ask a producer for tasks, after those of lower rank.
func (p *Pool) Add(producer Producer, rank int) {
	p.producers = append(p.producers, rankedProducer{producer: producer, rank: rank})
	slices.SortStableFunc(p.producers, func(a, b rankedProducer) int { return cmp.Compare(a.rank, b.rank) })
}

// Remove undoes Add.
func (p *Pool) Remove(producer Producer) {
	p.producers = slices.DeleteFunc(p.producers, func(r rankedProducer) bool { return r.producer == producer })
}

// FairShare returns how many of the workers fall to one producer.
func (p *Pool) FairShare() int { return max(1, p.workers/max(1, len(p.producers))) }

// Peers returns how many producers have that rank.
func (p *Pool) Peers(rank int) (count int) {
	for _, ranked := range p.producers {
		if ranked.rank == rank {
			count++
		}
	}
	return count
}

// Wait releases the lock until isOver returns true. That is called with the
// lock held, from any goroutine. A task must use [Pool.Pause] instead.
func (p *Pool) Wait(isOver func() bool) {
	for !isOver() {
		woken := make(chan struct{})
		p.waiters = append(p.waiters, waiter{isOver: isOver, woken: woken})
		p.Unlocked(func() { <-woken })
	}
}

// Pause is Wait for a task. Other tasks get its place meanwhile.
func (p *Pool) Pause(isOver func() bool) {
	p.running--
	p.Wait(isOver)
	p.running++
}

// StepAside makes a call, from a task, that may block for any time. Other tasks
// get its place meanwhile. The caller must not hold the lock.
//
// The task goes on at once afterwards, so that a pipe is not drained one read
// per turn. The pool makes up for that when the next task ends.
func (p *Pool) StepAside(call func()) {
	p.Lock()
	defer p.Unlock()
	p.running--
	p.Unlocked(call)
	p.running++
}

// work is one worker. It ends when it finds no task.
func (p *Pool) work(task func()) {
	for task != nil {
		task()
		// A consumer that the task has woken gets this core first, while the result is in its cache.
		runtime.Gosched()
		task = p.followingTask()
	}
}

func (p *Pool) followingTask() (task func()) {
	p.Lock()
	defer p.Unlock()
	if p.running <= p.workers {
		task = p.nextTask()
	}
	if task == nil {
		p.running--
	}
	return task
}

func (p *Pool) nextTask() func() {
	if len(p.queue) > 0 {
		task := p.queue[0]
		p.queue[0] = nil
		p.queue = p.queue[1:]
		return task
	}
	for _, ranked := range p.producers {
		if task := ranked.producer.NextTask(); task != nil {
			return task
		}
	}
	return nil
}
