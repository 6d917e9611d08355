// Package cmd_test runs the built commands.
package cmd_test

import (
	"bytes"
	"errors"
	"io/fs"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	_ "github.com/tfarrow/tfarrow/cmd/internal/buckets"
	_ "github.com/tfarrow/tfarrow/cmd/internal/cli" // so that go test's cache sees the commands change
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
	"github.com/tfarrow/tfarrow/testdata/testkit/readback"
)

var (
	binDir   string
	testdata string
	tools    = map[string]string{"tf2arrow": ".arrow", "tf2parquet": ".parquet"}
	// launch, where there is one, may take over the process in place of the tests.
	launch = func() {}
	// startBuckets is that of testkit/buckets, unless the build has no buckets.
	startBuckets = func() (stop func()) { return func() {} }
)

func TestMain(m *testing.M) {
	launch()
	var err error
	if testdata, err = filepath.Abs("../testdata"); err != nil {
		log.Fatal(err)
	}
	// TFARROW_BIN names commands that are already built, as with the race detector.
	binDir = os.Getenv("TFARROW_BIN")
	if binDir == "" {
		binDir = buildCommands()
	}
	defer startBuckets()()
	m.Run()
}

// buildCommands returns the folder of the commands. It is kept, so that they are linked only when they have changed.
func buildCommands() string {
	dir, err := filepath.Abs(".bin")
	if err != nil {
		log.Fatal(err)
	}
	// Debug information takes most of the time to link.
	if out, err := exec.Command("go", "build", "-ldflags=-s", "-o", dir+"/", "./tf2arrow", "./tf2parquet", "./parquet2tf").CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
	return dir
}

// folder is a test's working directory.
type folder struct {
	*testing.T
	dir string
	// env is added to the environment of its commands.
	env []string
}

const numberSpec = `{"features": [{"name": "n", "kind": "fixed_len", "dtype": "int64"}]}`

func newFolder(t *testing.T) folder {
	f := folder{T: t, dir: t.TempDir()}
	f.write("n.json", []byte(numberSpec))
	return f
}

// eachTool runs a test with tf2arrow and with tf2parquet, beside other tests.
func eachTool(t *testing.T, test func(f folder, tool, extension string)) {
	t.Parallel()
	for tool, extension := range tools {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			test(newFolder(t), tool, extension)
		})
	}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) write(name string, data []byte) {
	kit.Check(f, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	kit.Check(f, os.WriteFile(f.path(name), data, 0o600))
}

func (f folder) read(name string) []byte { return kit.Must(os.ReadFile(f.path(name)))(f) }

func (f folder) rows(name string) []string {
	_, rows := readback.Table(f, f.read(name))
	return rows
}

// contents returns every file below a directory, hidden ones too.
func (f folder) contents(dir string) map[string]string {
	files := make(map[string]string)
	err := fs.WalkDir(os.DirFS(f.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name] = string(f.read(filepath.Join(dir, name)))
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		kit.Check(f, err)
	}
	return files
}

func (f folder) names(dir string) []string { return slices.Sorted(maps.Keys(f.contents(dir))) }

func (f folder) command(tool string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.Context(), filepath.Join(binDir, tool), args...)
	cmd.Dir = f.dir
	cmd.Env = append(os.Environ(), f.env...)
	return cmd
}

type result struct {
	status         int
	stdout, stderr string
}

func (f folder) finish(cmd *exec.Cmd) result {
	f.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		kit.Check(f, err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (f folder) expect(status int, cmd *exec.Cmd) result {
	f.Helper()
	r := f.finish(cmd)
	if r.status != status {
		f.Fatalf("%v: exit status %d, want %d: %s", cmd.Args[1:], r.status, status, r.stderr)
	}
	return r
}

func (f folder) run(status int, tool string, args ...string) result {
	f.Helper()
	return f.expect(status, f.command(tool, args...))
}

func (f folder) pipe(status int, stdin []byte, tool string, args ...string) result {
	f.Helper()
	cmd := f.command(tool, args...)
	cmd.Stdin = bytes.NewReader(stdin)
	return f.expect(status, cmd)
}

func shard(from, to int) []byte { return kit.Framed(kit.Numbered(from, to-from, 8)...) }

// noisyShard has records of 100 kB that do not compress.
func noisyShard(from, to int) []byte {
	var records [][]byte
	for n := from; n < to; n++ {
		blob := make([]byte, 100_000)
		_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(blob)
		records = append(records, kit.Example(kit.Features{"n": kit.Ints(int64(n)), "b": kit.Strings(string(blob))}))
	}
	return kit.Framed(records...)
}

func numbers(from, to int) (rows []string) {
	for n := from; n < to; n++ {
		rows = append(rows, strconv.Itoa(n))
	}
	return rows
}
