package run

import (
	"context"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/internal/scan"
)

// CountRows sets the Rows of each input of a pass that lacks them. config has the plan that decides which rows there are.
func CountRows(ctx context.Context, how resolve.Surveying, config scan.Config, books *account.Account) error {
	var uncounted []inputs.Input
	for _, in := range how.Inputs {
		if in.Rows == nil {
			uncounted = append(uncounted, in)
		}
	}
	pass := books.StartPass(uncounted, false)
	defer pass.End()
	how.Opener.Expect(ctx, uncounted)
	config.Inputs = inputs.ForEngine(uncounted)
	config.Open = how.Opener.LastPass(ctx, &pass.Bytes)
	reading := scan.StartRows(ctx, config, how.Skip)
	defer reading.Stop()
	var rows int64
	for {
		step, err := reading.Next()
		if step == nil {
			return account.Public(err)
		}
		rows += step.Rows()
		pass.Rows.Add(step.Rows())
		if step.EndsInput {
			how.Inputs[uncounted[step.Input].Number].Rows = new(rows)
			rows = 0
		}
	}
}
