package gcs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
)

// translate turns an error of Google's client, which may be nil, into one that package objects can judge.
func (b *bucket) translate(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return translateTokenError(refusal)
	}
	said, hasAnswer := errors.AsType[*googleapi.Error](err)
	if !hasAnswer {
		return err
	}
	answer := objects.Answer{Status: said.Code, Message: cmp.Or(said.Message, plainText(said.Body))}
	if said.Code == http.StatusUnauthorized && b.isAnonymous {
		return answer.Denied() // what is 403 for others
	}
	failure := answer.Failure()
	if said.Code == http.StatusBadRequest && strings.Contains(strings.ToLower(said.Body), "requester pays") {
		failure.Text += "; add --requester-pays=PROJECT, with the project to bill"
	}
	return failure
}

// translateForBucket is translate for a request that needs no object, so that only the bucket can be missing.
func (b *bucket) translateForBucket(err error) error {
	err = b.translate(err)
	if errors.Is(err, fs.ErrNotExist) {
		return objects.ErrNoBucket
	}
	return err
}

// plainText returns the reason for a refused download, which is a line of text. A proxy's page of HTML gives "".
func plainText(body string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	if strings.HasPrefix(line, "<") || strings.HasPrefix(line, "{") {
		return ""
	}
	return line
}

// translateTokenError is for a refusal to turn the credentials into a token, as when a login has expired.
func translateTokenError(refusal *oauth2.RetrieveError) objects.Failure {
	var reason struct {
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(refusal.Body, &reason) // the status is enough without it
	answer := objects.Answer{Status: refusal.Response.StatusCode, Message: reason.Description}
	return objects.Failure{
		Text:        fmt.Sprintf("Google gives no token for the credentials (%s); renew them", answer),
		IsTransient: answer.Failure().IsTransient,
	}
}
