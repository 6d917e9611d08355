// Package gcs is the store of gs:// addresses: Google Cloud Storage.
//
// It uses the Application Default Credentials, or none if STORAGE_EMULATOR_HOST
// names an emulator. A file's version is its generation.
package gcs

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	sdk "google.golang.org/api/storage/v1"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
)

// New returns the store. It looks for credentials only when it is first used.
func New(options storage.BucketOptions) storage.Store {
	return objects.New("gs", options, open)
}

func open(ctx context.Context, name string, options storage.BucketOptions) (objects.Bucket, error) {
	emulator := strings.TrimSuffix(os.Getenv("STORAGE_EMULATOR_HOST"), "/")
	if emulator == "" {
		return openAt(ctx, name, options)
	}
	if !strings.Contains(emulator, "://") {
		emulator = "http://" + emulator
	}
	options.Anonymous = true
	return openAt(ctx, name, options, option.WithEndpoint(strings.TrimSuffix(emulator, "/storage/v1")+"/storage/v1/"))
}

// openAt opens a bucket of Google's own service, unless an option names another endpoint.
func openAt(ctx context.Context, name string, options storage.BucketOptions, endpoint ...option.ClientOption) (objects.Bucket, error) {
	b := &bucket{name: name, retries: objects.RetriesOf(options), isAnonymous: options.Anonymous}
	if options.BillingProject != "" {
		b.billing = []googleapi.CallOption{googleapi.QueryParameter("userProject", options.BillingProject)}
	}
	client, err := b.newHTTPClient(ctx)
	if err != nil {
		return nil, err
	}
	service, err := sdk.NewService(ctx, append(endpoint, option.WithHTTPClient(client))...)
	if err != nil {
		return nil, err
	}
	b.service = service.Objects
	return b, nil
}

func (b *bucket) newHTTPClient(ctx context.Context) (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	b.retries.Tune(transport)
	unsigned := &http.Client{Transport: storedBytes{transport}}
	if b.isAnonymous {
		return unsigned, nil
	}
	// Tokens are renewed under this context and with this client, long after the call that opens the bucket.
	lasting := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, unsigned)
	credentials, err := google.FindDefaultCredentials(lasting, sdk.CloudPlatformScope)
	if err != nil {
		failure := objects.NoCredentials(`set GOOGLE_APPLICATION_CREDENTIALS or run "gcloud auth application-default login"`)
		failure.Text += fmt.Sprintf(" (%v)", err)
		return nil, failure
	}
	// Within a request, a key that cannot sign would pass for a fault of the network.
	err = b.retries.Do(ctx, func() error {
		_, err := credentials.TokenSource.Token()
		return b.translate(err)
	})
	return oauth2.NewClient(lasting, credentials.TokenSource), err
}

// storedBytes is a transport whose downloads give the bytes as they are stored.
//
// Unless a request accepts gzip, the service inflates an object that has Content-Encoding: gzip,
// and ignores the range. Google's client refuses to send that header, so it is added here.
type storedBytes struct{ transport http.RoundTripper }

func (s storedBytes) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Range") != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Accept-Encoding", "gzip")
	}
	return s.transport.RoundTrip(request)
}
