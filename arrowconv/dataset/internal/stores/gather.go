package stores

import "context"

// MaxRequests is how many requests of one kind a job has under way.
const MaxRequests = 32

// Gather fetches something for each of count items, and uses the results in order, up to the first error of either.
// If the items are far away, several are fetched side by side, and some perhaps in vain.
func Gather[T any](ctx context.Context, isRemote bool, count int, fetch func(context.Context, int) (T, error), use func(int, T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var queue []func() (T, error) // each waits for its result
	for i := range count {
		for len(queue) < MaxRequests && i+len(queue) < count {
			item := i + len(queue)
			next := func() (T, error) { return fetch(ctx, item) }
			if isRemote {
				next = start(next)
			}
			queue = append(queue, next)
		}
		result, err := queue[0]()
		if err != nil {
			return err
		}
		queue[0] = nil
		queue = queue[1:]
		if err := use(i, result); err != nil {
			return err
		}
	}
	return nil
}

// start makes a call in the background, and returns a function that waits for it.
func start[T any](call func() (T, error)) (wait func() (T, error)) {
	var result T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = call()
	}()
	return func() (T, error) {
		<-done
		return result, err
	}
}
