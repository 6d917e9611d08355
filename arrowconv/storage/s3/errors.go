package s3

import (
	"errors"
	"fmt"
	"net/http"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"

	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
)

// errEmptyAnswer is for a status of 200 without the body that it needs, which the SDK takes for a success.
var errEmptyAnswer = objects.Failure{Text: "the service's answer is empty", IsTransient: true}

// An answer is a refusal by S3.
type answer struct {
	objects.Answer
	// code names the cause, such as NoSuchBucket.
	code   string
	header http.Header
}

// answerOf returns the refusal in an error of the SDK. It reports false if there was no answer, or only a part of a good one.
func answerOf(err error) (answer, bool) {
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || response.HTTPStatusCode() < http.StatusMultipleChoices {
		return answer{}, false
	}
	a := answer{Answer: objects.Answer{Status: response.HTTPStatusCode()}, header: response.Response.Header}
	if said, ok := errors.AsType[smithy.APIError](err); ok {
		a.code = said.ErrorCode()
		a.Message = said.ErrorMessage()
	}
	return a, true
}

// translate turns an error of the SDK, which may be nil, into one that package objects can judge.
func (b *bucket) translate(err error) error {
	a, hasAnswer := answerOf(err)
	if !hasAnswer {
		if broken, ok := errors.AsType[*smithy.DeserializationError](err); ok {
			return objects.BrokenOff("the service's answer cannot be read", broken.Err)
		}
		return err
	}
	failure := a.Failure()
	switch a.code {
	case "NoSuchBucket":
		return objects.ErrNoBucket
	case "NoSuchUpload":
		return objects.Failure{Text: "the service has dropped the unfinished upload, as after a conflict with another writer; run the job again"}
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken":
		return a.BadCredentials()
	case "ExpiredToken", "TokenRefreshRequired":
		return objects.Failure{Text: fmt.Sprintf("the credentials have expired (%s); renew them", a), IsTransient: b.dropRenewableCredentials()}
	case "AccessDenied":
		// S3 does not tell a bucket whose requester pays from one that is private.
		if !b.options.RequesterPays {
			failure.Text += "; check the permissions, or add --requester-pays if the bucket charges its users"
		}
	case "NotImplemented":
		failure.Kind = errors.ErrUnsupported
	// S3 says to repeat these, though their status is 4xx. The SDK corrects its clock by each answer.
	case "ConditionalRequestConflict", "OperationAborted", "RequestTimeout", "RequestTimeTooSkewed", "BadDigest":
		return objects.Failure{Text: failure.Text, IsTransient: true}
	}
	return failure
}

// dropRenewableCredentials makes the next request fetch new credentials. It reports
// false for those that cannot be renewed, such as a token in the environment.
func (b *bucket) dropRenewableCredentials() bool {
	if b.renewable == nil {
		return false
	}
	b.renewable.Invalidate()
	return true
}
