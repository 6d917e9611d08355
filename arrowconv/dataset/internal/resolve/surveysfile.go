package resolve

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
)

// readSurveysFile adds up the surveys that other runs have printed.
func (r *Resolver) readSurveysFile(ctx context.Context) (*infer.Survey, error) {
	file, err := r.openSurveysFile(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	total := &infer.Survey{Given: r.options.Format} // which then holds for all that it is merged with
	decoder := json.NewDecoder(file)
	for number := 0; ; number++ {
		err := mergeNext(total, decoder)
		if err == io.EOF {
			return total, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: survey %d: %w", r.options.SurveysFile, number, err)
		}
	}
}

func mergeNext(total *infer.Survey, decoder *json.Decoder) error {
	var text json.RawMessage
	if err := decoder.Decode(&text); err != nil {
		return err
	}
	next, err := infer.Decode(text)
	if err != nil {
		return err
	}
	return total.Merge(next)
}

func (r *Resolver) openSurveysFile(ctx context.Context) (io.ReadCloser, error) {
	switch path := r.options.SurveysFile; {
	case path == inputs.Stdio:
		return io.NopCloser(os.Stdin), nil
	case stores.IsURL(path):
		return inputs.OpenFile(ctx, r.store, path)
	default:
		return os.Open(path)
	}
}
