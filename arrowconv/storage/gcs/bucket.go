package gcs

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/googleapi"
	sdk "google.golang.org/api/storage/v1"

	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
)

// A bucket is an [objects.Bucket] of Cloud Storage.
type bucket struct {
	name    string
	retries objects.Retries
	// isAnonymous is set if no credentials are sent.
	isAnonymous bool
	service     *sdk.ObjectsService
	// billing names the project that pays, if there is one. It goes with every call.
	billing []googleapi.CallOption
}

// version is stored in outputs, so its form must not change.
func version(generation any) string { return fmt.Sprint("generation ", generation) }

func describe(object *sdk.Object) objects.Object {
	return objects.Object{Key: object.Name, Size: int64(object.Size), Version: version(object.Generation), Metadata: object.Metadata}
}

func (b *bucket) Stat(ctx context.Context, key string) (objects.Object, error) {
	object, err := b.service.Get(b.name, key).Context(ctx).Do(b.billing...)
	if err != nil {
		return objects.Object{}, b.translate(err)
	}
	return describe(object), nil
}

func (b *bucket) List(ctx context.Context, query objects.Query) (objects.Page, error) {
	call := b.service.List(b.name).Context(ctx).Prefix(query.Prefix).Delimiter("/").MaxResults(int64(query.Limit))
	call.Fields("nextPageToken", "prefixes", "items(name,size,generation)")
	if query.Token != "" {
		call.PageToken(query.Token)
	}
	listed, err := call.Do(b.billing...)
	if err != nil {
		return objects.Page{}, b.translateForBucket(err)
	}
	page := objects.Page{Prefixes: listed.Prefixes, NextToken: listed.NextPageToken}
	for _, object := range listed.Items {
		page.Objects = append(page.Objects, describe(object))
	}
	return page, nil
}

func (b *bucket) Download(ctx context.Context, key, byteRange string) (objects.Download, error) {
	call := b.service.Get(b.name, key).Context(ctx)
	call.Header().Set("Range", byteRange)
	response, err := call.Download(b.billing...)
	if err != nil {
		return objects.Download{}, b.translate(err)
	}
	return objects.Download{
		Body:          response.Body,
		Version:       version(response.Header.Get("X-Goog-Generation")),
		ContentRange:  response.Header.Get("Content-Range"),
		ContentLength: response.ContentLength,
	}, nil
}

// Upload leaves the requests to Google's client, but the store's retries decide which to repeat, and when.
// A failed upload needs no abort: the service neither shows nor bills it, and drops it after a week.
func (b *bucket) Upload(ctx context.Context, upload objects.Upload) error {
	call := b.service.Insert(b.name, &sdk.Object{Name: upload.Key, ContentType: objects.ContentType, Metadata: upload.Metadata})
	if !upload.Replace {
		call.IfGenerationMatch(0)
	}
	failures := 0 // in a row
	shouldRetry := func(err error) bool {
		if err == nil {
			failures = 0
			return false
		}
		failures++
		return b.retries.WaitToRetry(ctx, failures, b.translate(err))
	}
	// These two keep the client from adding pauses and a time limit of its own.
	noPause := &gax.Backoff{Initial: time.Nanosecond, Max: time.Nanosecond}
	noDeadline := googleapi.ChunkRetryDeadline(math.MaxInt64)
	call.WithRetry(noPause, shouldRetry)
	call.Media(upload.Source, googleapi.ChunkSize(upload.BufferSize), googleapi.EnableAutoChecksum(), noDeadline)
	_, err := call.Context(ctx).Do(b.billing...)
	return b.translateForBucket(err)
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	return b.translate(b.service.Delete(b.name, key).Context(ctx).Do(b.billing...))
}
