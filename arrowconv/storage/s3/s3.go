// Package s3 is the store of s3:// addresses: Amazon S3, and services such as MinIO that speak its protocol.
//
// Credentials, the region and the endpoint come from the AWS SDK's usual
// settings, such as AWS_PROFILE and AWS_ENDPOINT_URL. A file's version is its ETag.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
)

// defaultRegion is where a request goes while no other region is known. That includes the one that assumes a role.
const defaultRegion = "us-east-1"

// New returns the store. It looks for credentials only when it is first used.
func New(options storage.BucketOptions) storage.Store {
	return objects.New("s3", options, open)
}

// open finds the credentials, and the region of a bucket.
func open(ctx context.Context, name string, options storage.BucketOptions) (objects.Bucket, error) {
	b := &bucket{name: name, options: options, retries: objects.RetriesOf(options)}
	settings, err := b.loadSettings(ctx)
	if err != nil {
		return nil, err
	}
	if !options.Anonymous {
		cache, _ := settings.Credentials.(*aws.CredentialsCache)
		settings.Credentials = explainedCredentials{settings.Credentials}
		credentials, err := settings.Credentials.Retrieve(ctx)
		if err != nil {
			return nil, err
		}
		if credentials.CanExpire {
			b.renewable = cache
		}
	}
	b.client = sdk.NewFromConfig(settings, b.configure)

	region, err := objects.Retry(ctx, b.retries, func() (string, error) { return b.askForRegion(ctx) })
	if err != nil {
		return nil, err
	}
	settings.Region = cmp.Or(region, settings.Region)
	b.client = sdk.NewFromConfig(settings, b.configure)
	return b, nil
}

func (b *bucket) loadSettings(ctx context.Context) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithLogger(logging.Nop{}),
		config.WithDefaultRegion(defaultRegion),
		// Only a client of this type can be given the certificates of AWS_CA_BUNDLE.
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(b.retries.Tune)),
	}
	if b.options.Anonymous {
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, objects.Failure{Text: "cannot load the AWS settings: " + err.Error()}
	}
	if client, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		// Otherwise a defaults_mode in the profile would replace the dialer, which watches for silence.
		settings.HTTPClient = client.Freeze()
	}
	return settings, nil
}

func (b *bucket) configure(options *sdk.Options) {
	// Other services seldom have a host name for each bucket.
	options.UsePathStyle = options.BaseEndpoint != nil
	options.Retryer = aws.NopRetryer{}
	options.RetryMaxAttempts = 0 // or AWS_MAX_ATTEMPTS would wrap that retryer
	if b.options.RequesterPays {
		options.APIOptions = append(options.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Request-Payer", "requester"))
	}
}

// askForRegion returns the bucket's region, which S3 tells even as it refuses the request. Other services may give "".
func (b *bucket) askForRegion(ctx context.Context) (string, error) {
	head, err := b.client.HeadBucket(ctx, &sdk.HeadBucketInput{Bucket: &b.name})
	if err == nil {
		return aws.ToString(head.BucketRegion), nil
	}
	answer, hasAnswer := answerOf(err)
	if !hasAnswer || answer.Failure().IsTransient {
		return "", b.translate(err)
	}
	return answer.header.Get("X-Amz-Bucket-Region"), nil
}

// explainedCredentials words the failures of a provider, which may come at any time during a job.
type explainedCredentials struct{ provider aws.CredentialsProvider }

func (c explainedCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := c.provider.Retrieve(ctx)
	if err == nil {
		return credentials, nil
	}
	// The SDK's message for a credential_process quotes what the program printed, which may be a secret.
	failure := objects.NoCredentials("mend the credential_process of the AWS profile")
	if !errors.As(err, new(*processcreds.ProviderError)) {
		failure = objects.NoCredentials("set AWS_PROFILE or AWS_ACCESS_KEY_ID")
		failure.Text += fmt.Sprintf(" (%v)", err)
	}
	// The first search is not repeated. A later one renews credentials that have worked, so it may well work again.
	failure.IsTransient = true
	return aws.Credentials{}, failure
}
