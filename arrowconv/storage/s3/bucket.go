package s3

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
)

// A bucket is an [objects.Bucket] of S3.
type bucket struct {
	name    string
	options storage.BucketOptions
	retries objects.Retries
	client  *sdk.Client
	// renewable holds the credentials if they expire and can be fetched anew, as those of a role can. Otherwise it is nil.
	renewable *aws.CredentialsCache
	// lacksConditions is set once the service has refused If-None-Match.
	lacksConditions atomic.Bool
}

func version(eTag *string) string { return strings.Trim(aws.ToString(eTag), `"`) }

func (b *bucket) Stat(ctx context.Context, key string) (objects.Object, error) {
	head, err := b.client.HeadObject(ctx, &sdk.HeadObjectInput{Bucket: &b.name, Key: &key})
	if err != nil {
		return objects.Object{}, b.translate(b.withReason(ctx, key, err))
	}
	return objects.Object{Key: key, Size: aws.ToInt64(head.ContentLength), Version: version(head.ETag), Metadata: head.Metadata}, nil
}

// withReason is for a HEAD that failed. Its answer has no body, so a bare 400 or 403
// may stand for an expired token, a wrong key or a policy. The answer to a GET says which.
func (b *bucket) withReason(ctx context.Context, key string, headErr error) error {
	refusal, _ := answerOf(headErr)
	if refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusForbidden {
		return headErr
	}
	got, err := b.client.GetObject(ctx, &sdk.GetObjectInput{Bucket: &b.name, Key: &key, Range: aws.String("bytes=0-0")})
	switch second, _ := answerOf(err); {
	case err == nil:
		_ = got.Body.Close()
	case second.Status != http.StatusRequestedRangeNotSatisfiable: // an empty object has no such range
		return err
	}
	// The cause has passed, as when the SDK has corrected its clock by the first answer.
	return objects.Failure{Text: refusal.Failure().Text, IsTransient: true}
}

func (b *bucket) List(ctx context.Context, query objects.Query) (objects.Page, error) {
	input := &sdk.ListObjectsV2Input{
		Bucket:    &b.name,
		Prefix:    &query.Prefix,
		Delimiter: aws.String("/"),
		MaxKeys:   aws.Int32(int32(query.Limit)),
		// A key may have characters that XML cannot hold.
		EncodingType: types.EncodingTypeUrl,
	}
	if query.Token != "" {
		input.ContinuationToken = &query.Token
	}
	listed, err := b.client.ListObjectsV2(ctx, input)
	if err != nil {
		return objects.Page{}, b.translate(err)
	}
	if listed.IsTruncated == nil && listed.Name == nil && listed.Contents == nil {
		return objects.Page{}, errEmptyAnswer
	}
	return pageOf(listed)
}

func pageOf(listed *sdk.ListObjectsV2Output) (objects.Page, error) {
	decode := func(key *string) (string, error) {
		if listed.EncodingType != types.EncodingTypeUrl {
			return aws.ToString(key), nil // the service has ignored the request to encode
		}
		return url.QueryUnescape(aws.ToString(key))
	}
	page := objects.Page{NextToken: aws.ToString(listed.NextContinuationToken)}
	if aws.ToBool(listed.IsTruncated) && page.NextToken == "" {
		return objects.Page{}, objects.Failure{Text: "the service has cut a listing short, and gives no token for the rest"}
	}
	for _, object := range listed.Contents {
		key, err := decode(object.Key)
		if err != nil {
			return objects.Page{}, err
		}
		page.Objects = append(page.Objects, objects.Object{Key: key, Size: aws.ToInt64(object.Size), Version: version(object.ETag)})
	}
	for _, folder := range listed.CommonPrefixes {
		prefix, err := decode(folder.Prefix)
		if err != nil {
			return objects.Page{}, err
		}
		page.Prefixes = append(page.Prefixes, prefix)
	}
	return page, nil
}

func (b *bucket) Download(ctx context.Context, key, byteRange string) (objects.Download, error) {
	got, err := b.client.GetObject(ctx, &sdk.GetObjectInput{Bucket: &b.name, Key: &key, Range: &byteRange})
	if err != nil {
		return objects.Download{}, b.translate(err)
	}
	download := objects.Download{Body: got.Body, Version: version(got.ETag), ContentRange: aws.ToString(got.ContentRange), ContentLength: -1}
	if got.ContentLength != nil {
		download.ContentLength = *got.ContentLength
	}
	return download, nil
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	_, err := b.client.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: &b.name, Key: &key})
	return b.translate(err)
}
