package gcs_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/arrowconv/storage/gcs"
)

// A job opens gs:// addresses once it has the store. Here a local server stands in for a public bucket.
func Example() {
	stop := serveBucket()
	defer stop()

	job := dataset.Job{
		Inputs: []string{"gs://bucket/train.tfrecord"},
		Stores: map[string]storage.Store{"gs://": gcs.New(storage.BucketOptions{Anonymous: true})},
	}
	survey, err := dataset.Inspect(context.Background(), job)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(survey.Records(), "records")
	// Output: 100 records
}

// serveBucket serves the sample file on 127.0.0.1, and points the SDK there.
func serveBucket() (stop func()) {
	const sample = "../../../testdata/sample/train.tfrecord"
	info, err := os.Stat(sample)
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("alt") == "media" {
			w.Header().Set("X-Goog-Generation", "1")
			http.ServeFile(w, r, sample)
		} else {
			_, _ = fmt.Fprintf(w, `{"name": "train.tfrecord", "size": "%d", "generation": "1"}`, info.Size())
		}
	}))
	address := server.Listener.Addr().String()
	settings := map[string]string{"STORAGE_EMULATOR_HOST": address, "GCE_METADATA_HOST": address}
	for name, value := range settings {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	return server.Close
}
