package gcs

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/api/option"

	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/arrowconv/storage/internal/objects"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// An emulator gets no credentials, so this test names its endpoint in another way.
func TestCredentials(t *testing.T) {
	var isRevoked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/token" && isRevoked.Load():
			http.Error(w, `{"error": "invalid_grant", "error_description": "Token has been expired or revoked."}`, http.StatusBadRequest)
		case r.URL.Path == "/token":
			_, _ = fmt.Fprint(w, `{"access_token": "made-up", "expires_in": 3600}`)
		case r.Header.Get("Authorization") == "Bearer made-up":
			_, _ = fmt.Fprint(w, `{"name": "file"}`)
		default:
			http.Error(w, `{"error": {"code": 401, "message": "Anonymous caller"}}`, http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "credentials.json")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	t.Setenv("GCE_METADATA_HOST", server.Listener.Addr().String())
	stat := func(options storage.BucketOptions) error {
		b, err := openAt(t.Context(), "bucket", options, option.WithEndpoint(server.URL+"/storage/v1/"))
		if err != nil {
			return err
		}
		// With retries, so many attempts would outlast the test.
		_, err = objects.Retry(t.Context(), objects.Retries{Attempts: 1000}, func() (objects.Object, error) { return b.Stat(t.Context(), "file") })
		return err
	}

	kit.Mentions(t, stat(storage.BucketOptions{}), "no credentials", "GOOGLE_APPLICATION_CREDENTIALS", "--anonymous")

	brokenKey := fmt.Sprintf(`{"type": "service_account", "private_key": "hush", "token_uri": %q}`, server.URL+"/token")
	kit.Check(t, os.WriteFile(path, []byte(brokenKey), 0o600))
	kit.Mentions(t, stat(storage.BucketOptions{Attempts: 1000}), "private key")

	login := fmt.Sprintf(`{"type": "authorized_user", "client_id": "id", "client_secret": "hush", "refresh_token": "hush", "token_uri": %q}`, server.URL+"/token")
	kit.Check(t, os.WriteFile(path, []byte(login), 0o600))
	kit.Check(t, stat(storage.BucketOptions{}))
	kit.Mentions(t, stat(storage.BucketOptions{Anonymous: true}), "access denied", "Anonymous caller")

	isRevoked.Store(true)
	err := stat(storage.BucketOptions{})
	kit.Mentions(t, err, "no token for the credentials", "expired or revoked")
	if text := fmt.Sprint(err); strings.Contains(text, "hush") || strings.Contains(text, "http://") {
		t.Errorf("a secret or a URL shows: %v", err)
	}
}
