package buckets

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tfarrow/tfarrow/arrowconv/storage/s3"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

const region = "test-1"

var minIO = &server{healthPath: "minio/health/cluster", command: func(address, folder string) (*exec.Cmd, error) {
	command := exec.Command("minio", "server", "--quiet", "--address", address, filepath.Join(folder, "data"))
	command.Env = []string{
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_SITE_REGION=" + region,
		"MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey, "HOME=" + folder,
	}
	return command, nil
}}

// S3 returns a bucket of MinIO. Without minio on PATH it skips the test, or fails it if TFARROW_NEEDS_MINIO is set.
func S3(t testing.TB) *Bucket {
	name, proxy := newProxy(t, minIO)
	err := minIO.start()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("TFARROW_NEEDS_MINIO") == "" {
		t.Skip("minio is not on PATH")
	}
	kit.Check(t, err)
	backend := MinIO{t: t, name: &name, client: sdk.New(sdk.Options{
		BaseEndpoint: aws.String(minIO.endpoint.String()),
		Region:       region,
		Credentials:  credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	})}
	kit.Must(backend.client.CreateBucket(t.Context(), &sdk.CreateBucketInput{Bucket: &name}))(t)
	return &Bucket{Scheme: "s3", Root: "s3://" + name, Proxy: proxy, NewStore: s3.New, Backend: backend}
}

// MinIO is the Backend of an [S3] bucket.
type MinIO struct {
	t      testing.TB
	name   *string
	client *sdk.Client
}

// Put is part of [Backend].
func (m MinIO) Put(key string, data []byte) {
	kit.Must(m.client.PutObject(m.t.Context(), &sdk.PutObjectInput{Bucket: m.name, Key: &key, Body: bytes.NewReader(data)}))(m.t)
}

// Contents is part of [Backend].
func (m MinIO) Contents(prefix string) map[string]string {
	contents := make(map[string]string)
	pages := sdk.NewListObjectsV2Paginator(m.client, &sdk.ListObjectsV2Input{Bucket: m.name, Prefix: &prefix})
	for pages.HasMorePages() {
		for _, listed := range kit.Must(pages.NextPage(m.t.Context()))(m.t).Contents {
			object := kit.Must(m.client.GetObject(m.t.Context(), &sdk.GetObjectInput{Bucket: m.name, Key: listed.Key}))(m.t)
			contents[(*listed.Key)[len(prefix):]] = string(kit.Must(io.ReadAll(object.Body))(m.t))
			kit.Check(m.t, object.Body.Close())
		}
	}
	return contents
}

// Uploads returns how many uploads are neither complete nor aborted.
func (m MinIO) Uploads() (count int) {
	ctx := m.t.Context()
	for _, upload := range kit.Must(m.client.ListMultipartUploads(ctx, &sdk.ListMultipartUploadsInput{Bucket: m.name}))(m.t).Uploads {
		// MinIO lists the uploads of every bucket, but knows the parts only of this one's.
		_, err := m.client.ListParts(ctx, &sdk.ListPartsInput{Bucket: m.name, Key: upload.Key, UploadId: upload.UploadId})
		if err == nil {
			count++
		} else {
			kit.Mentions(m.t, err, "NoSuchUpload")
		}
	}
	return count
}

// AllowAnyone lets a caller without credentials do those actions, such as s3:GetObject, and no others.
func (m MinIO) AllowAnyone(actions ...string) {
	policy := strings.NewReplacer("BUCKET", *m.name, "ACTIONS", strings.Join(actions, `", "`)).Replace(`{"Version": "2012-10-17", "Statement": [
		{"Effect": "Allow", "Principal": "*", "Action": ["ACTIONS"], "Resource": ["arn:aws:s3:::BUCKET", "arn:aws:s3:::BUCKET/*"]}]}`)
	kit.Must(m.client.PutBucketPolicy(m.t.Context(), &sdk.PutBucketPolicyInput{Bucket: m.name, Policy: &policy}))(m.t)
}
