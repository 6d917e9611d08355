package s3

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/parts"
)

// abortTimeout is how long a failed upload may take to drop its parts.
const abortTimeout = 5 * time.Second

// Upload does not use the SDK's transfer manager, whose parts cannot grow.
func (b *bucket) Upload(ctx context.Context, upload objects.Upload) error {
	first, err := parts.Fill(make([]byte, upload.BufferSize), upload.Source)
	if err != nil {
		return err
	}
	if len(first) < upload.BufferSize {
		return b.put(ctx, upload, first)
	}
	m := &multipartUpload{bucket: b, upload: upload}
	if err := m.start(ctx); err != nil {
		return err
	}
	if err := m.sendAndComplete(ctx, first); err != nil {
		m.abort(ctx)
		return err
	}
	return nil
}

// put writes an object with one request.
func (b *bucket) put(ctx context.Context, upload objects.Upload, data []byte) error {
	checksum := b.checksum(data)
	return b.commit(ctx, upload, func(ifNoneMatch *string) error {
		_, err := b.client.PutObject(ctx, &sdk.PutObjectInput{
			Bucket:        &b.name,
			Key:           &upload.Key,
			ContentType:   aws.String(objects.ContentType),
			Metadata:      upload.Metadata,
			Body:          bytes.NewReader(data),
			ChecksumCRC32: checksum,
			IfNoneMatch:   ifNoneMatch,
		})
		return b.translate(err)
	})
}

// commit sends the request that makes an object appear.
//
// Amazon refuses to replace an object if that request has If-None-Match. Other services
// ignore the header or reject it, so the key is looked up first. On those services,
// an object is still replaced if it appears between the two requests, or if the caller may not read it.
func (b *bucket) commit(ctx context.Context, upload objects.Upload, send func(ifNoneMatch *string) error) error {
	sendWithoutCondition := func() error { return send(nil) }
	if upload.Replace {
		return b.retries.Do(ctx, sendWithoutCondition)
	}
	_, statErr := objects.Retry(ctx, b.retries, func() (objects.Object, error) { return b.Stat(ctx, upload.Key) })
	isFree := errors.Is(statErr, fs.ErrNotExist)
	switch {
	case statErr == nil:
		return objects.ErrTaken
	case !isFree && !errors.Is(statErr, fs.ErrPermission):
		return statErr
	}
	if !b.lacksConditions.Load() {
		err := b.retries.Do(ctx, func() error { return send(aws.String("*")) })
		if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		b.lacksConditions.Store(true)
	}
	if !isFree {
		return objects.Failure{Text: "the service has no conditional writes, and will not say whether the object exists; allow listing the bucket, or add --overwrite"}
	}
	return b.retries.Do(ctx, sendWithoutCondition)
}

// sendsChecksums is false under AWS_REQUEST_CHECKSUM_CALCULATION=when_required, which is for services that reject them.
func (b *bucket) sendsChecksums() bool {
	return b.client.Options().RequestChecksumCalculation != aws.RequestChecksumCalculationWhenRequired
}

// checksum returns the value of a checksum header, or nil. Left to itself over HTTPS, the SDK
// would send it after the body, in a framing that some services store as part of the object.
func (b *bucket) checksum(data []byte) *string {
	if !b.sendsChecksums() {
		return nil
	}
	sum := binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data))
	return aws.String(base64.StdEncoding.EncodeToString(sum))
}

// A multipartUpload writes an object that is larger than one part.
type multipartUpload struct {
	bucket *bucket
	upload objects.Upload
	id     *string

	mu   sync.Mutex
	sent []types.CompletedPart // in the order in which they ended
}

func (m *multipartUpload) start(ctx context.Context) error {
	b := m.bucket
	input := &sdk.CreateMultipartUploadInput{
		Bucket:      &b.name,
		Key:         &m.upload.Key,
		ContentType: aws.String(objects.ContentType),
		Metadata:    m.upload.Metadata,
	}
	if b.sendsChecksums() {
		input.ChecksumAlgorithm = types.ChecksumAlgorithmCrc32
	}
	// A cancelled job waits a little for the answer, since it cannot abort an upload whose ID it does not know.
	requestCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(abortTimeout, cancel) })
	defer stop()
	return b.retries.Do(ctx, func() error {
		started, err := b.client.CreateMultipartUpload(requestCtx, input)
		if err == nil {
			m.id = started.UploadId
		}
		return b.translate(err)
	})
}

func (m *multipartUpload) sendAndComplete(ctx context.Context, first []byte) error {
	if err := parts.Send(ctx, first, m.upload.Source, m.sendPart); err != nil {
		return err
	}
	slices.SortFunc(m.sent, func(a, b types.CompletedPart) int { return cmp.Compare(*a.PartNumber, *b.PartNumber) })
	b := m.bucket
	return b.commit(ctx, m.upload, func(ifNoneMatch *string) error {
		done, err := b.client.CompleteMultipartUpload(ctx, &sdk.CompleteMultipartUploadInput{
			Bucket:          &b.name,
			Key:             &m.upload.Key,
			UploadId:        m.id,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: m.sent},
			IfNoneMatch:     ifNoneMatch,
		})
		// S3 sends its status before it has joined the parts, so only the body tells of success.
		if err == nil && done.ETag == nil && done.Key == nil {
			return errEmptyAnswer
		}
		return b.translate(err)
	})
}

func (m *multipartUpload) sendPart(ctx context.Context, number int, data []byte) error {
	b := m.bucket
	part := types.CompletedPart{PartNumber: aws.Int32(int32(number)), ChecksumCRC32: b.checksum(data)}
	stored, err := objects.Retry(ctx, b.retries, func() (*sdk.UploadPartOutput, error) {
		stored, err := b.client.UploadPart(ctx, &sdk.UploadPartInput{
			Bucket:        &b.name,
			Key:           &m.upload.Key,
			UploadId:      m.id,
			PartNumber:    part.PartNumber,
			Body:          bytes.NewReader(data),
			ChecksumCRC32: part.ChecksumCRC32,
		})
		return stored, b.translate(err)
	})
	if err != nil {
		return err
	}
	part.ETag = stored.ETag
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent = append(m.sent, part)
	return nil
}

// abort tells the service to drop the parts, even if ctx has ended. It would otherwise keep them, unseen and billed.
func (m *multipartUpload) abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	b := m.bucket
	// The upload's own failure is the one to report.
	_ = b.retries.Do(ctx, func() error {
		_, err := b.client.AbortMultipartUpload(ctx, &sdk.AbortMultipartUploadInput{Bucket: &b.name, Key: &m.upload.Key, UploadId: m.id})
		return b.translate(err)
	})
}
