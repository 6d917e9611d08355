package objects

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// ErrTaken is for an upload that may not replace the object at its key.
var ErrTaken = Failure{Text: "the object already exists", Kind: fs.ErrExist}

// ErrNoBucket does not wrap fs.ErrNotExist, since a job takes that for an output that it has yet to write.
var ErrNoBucket = Failure{Text: "no such bucket"}

var (
	errNothingThere = Failure{Text: "no such object or folder", Kind: fs.ErrNotExist}
	errChanged      = Failure{Text: storage.ErrChanged.Error(), Kind: storage.ErrChanged}
)

// A Failure is why a request failed, in the user's words.
//
// It never wraps a client's own error. That may hold the request's URL, which can be a secret,
// and it may match io.EOF or a broken pipe, which mean something else to a job.
type Failure struct {
	Text string
	// Kind is the sentinel that the failure stands for, such as fs.ErrNotExist, or nil.
	Kind error
	// IsTransient is set if the same request may succeed later.
	IsTransient bool
}

func (f Failure) Error() string { return f.Text }

func (f Failure) Unwrap() error { return f.Kind }

// An Answer is what a service said to a request that it refused. Only the HTTP status is always there.
type Answer struct {
	Status  int
	Message string
}

func (a Answer) String() string {
	text := fmt.Sprintf("%d %s", a.Status, http.StatusText(a.Status))
	if a.Message != "" && a.Message != http.StatusText(a.Status) {
		text += ": " + strings.TrimSuffix(a.Message, ".")
	}
	return text
}

// Failure returns what the answer's status means on any service.
func (a Answer) Failure() Failure {
	failure := Failure{Text: fmt.Sprintf("the service answered %s", a)}
	switch a.Status {
	case http.StatusNotFound:
		return errNothingThere
	case http.StatusUnauthorized:
		return a.BadCredentials()
	case http.StatusForbidden:
		return a.Denied()
	case http.StatusPreconditionFailed:
		return ErrTaken // the only condition that is ever sent
	case http.StatusRequestedRangeNotSatisfiable:
		return errChanged
	case http.StatusNotImplemented:
		failure.Kind = errors.ErrUnsupported
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		failure.IsTransient = true
	default:
		failure.IsTransient = a.Status >= http.StatusInternalServerError
	}
	return failure
}

// Denied is for an answer that refuses one request. The caller may still be allowed others.
func (a Answer) Denied() Failure {
	return Failure{Text: fmt.Sprintf("access denied (%s)", a), Kind: fs.ErrPermission}
}

// BadCredentials is for an answer that rejects the caller, and not just one request.
// It does not wrap fs.ErrPermission, so a job does not go on in the hope that other requests are allowed.
func (a Answer) BadCredentials() Failure {
	return Failure{Text: fmt.Sprintf("access denied (%s); the credentials are wrong", a)}
}

// NoCredentials returns the failure of a search for credentials. advice says how to provide some.
func NoCredentials(advice string) Failure {
	return Failure{Text: fmt.Sprintf("no credentials were found; %s, or add --anonymous to read a public bucket", advice)}
}

// BrokenOff is for an answer that began well, and then failed with err. It is always worth another attempt.
func BrokenOff(what string, err error) Failure {
	return Failure{Text: what + ": " + describe(err), IsTransient: true}
}

// explain returns err if it is a Failure, and else describes it as a request that got no whole answer.
func explain(err error) Failure {
	if failure, ok := errors.AsType[Failure](err); ok {
		return failure
	}
	return Failure{Text: "the request failed: " + describe(err), IsTransient: isBrokenConnection(err)}
}

// describe returns the text of a client's error, without the request's URL.
func describe(err error) string {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return "the service has been silent for too long"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}

// isBrokenConnection leaves out the faults of the network that come of a wrong endpoint, since no retry mends those.
func isBrokenConnection(err error) bool {
	if lookUp, ok := errors.AsType[*net.DNSError](err); ok && lookUp.IsNotFound {
		return false
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, http.ErrSchemeMismatch) {
		return false
	}
	return errors.As(err, new(net.Error)) || errors.Is(err, io.ErrUnexpectedEOF)
}

// finalError returns what a caller of the store gets for err, which may be nil.
func finalError(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return explain(err)
}
