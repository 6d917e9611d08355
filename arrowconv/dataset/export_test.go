package dataset

import "context"

// ConvertWithoutAGuess is [Convert] in two passes.
func ConvertWithoutAGuess(ctx context.Context, job Job) (*Report, error) {
	return perform(ctx, job, func(c *call, ctx context.Context) (*Report, error) {
		target, err := c.openTarget(ctx)
		if err != nil {
			return nil, err
		}
		return c.convert(ctx, target)
	})
}
