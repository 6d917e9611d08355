package dataset

import "context"

// ConvertWithoutAGuess is [Convert] in two passes.
func ConvertWithoutAGuess(ctx context.Context, job Job) (*Report, error) {
	return perform(ctx, job, func(c *call, ctx context.Context) (*Report, error) {
		if err := c.openConversion(ctx); err != nil {
			return nil, err
		}
		return c.convert(ctx)
	})
}
