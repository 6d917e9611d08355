package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// InFolderWith makes a new folder the test's working directory, and writes some files into it.
func InFolderWith(t *testing.T, files map[string][]byte) {
	t.Chdir(t.TempDir())
	for name, data := range files {
		Check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		Check(t, os.WriteFile(name, data, 0o600))
	}
}
