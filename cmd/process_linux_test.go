package cmd_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"golang.org/x/sys/unix"

	"github.com/tfarrow/tfarrow/cmd/internal/pool"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// The test binary doubles as a launcher that sets a resource limit and measures
// a command. A child of the tests themselves would inherit their peak memory.
const launchVariable = "TFARROW_TEST_LAUNCH"

func init() {
	launch = func() {
		var resource int
		var limit uint64
		if _, err := fmt.Sscan(os.Getenv(launchVariable), &resource, &limit); err != nil {
			return
		}
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			log.Fatal(err)
		}
		cmd := exec.Command(os.Args[1], os.Args[2:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		// Gigabytes pass a large pipe sooner. Either of the two may be no pipe.
		for _, pipe := range []*os.File{os.Stdin, os.Stdout} {
			_, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 1<<20)
		}
		_ = cmd.Run()
		fmt.Fprintf(os.Stderr, "peak MB: %d", cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss/1000)
		os.Exit(cmd.ProcessState.ExitCode())
	}
}

func (f folder) limited(resource, limit int, tool string, args ...string) *exec.Cmd {
	cmd := f.command(tool, args...)
	cmd.Path = kit.Must(os.Executable())(f)
	cmd.Args, cmd.Env = append([]string{cmd.Path}, cmd.Args...), append(os.Environ(), fmt.Sprint(launchVariable, "=", resource, limit))
	return cmd
}

func (f folder) measured(tool string, args ...string) *exec.Cmd {
	return f.limited(syscall.RLIMIT_NOFILE, 256, tool, args...)
}

func (f folder) peakAtMost(megabytes int, r result) {
	f.Helper()
	_, text, _ := strings.Cut(r.stderr, "peak MB: ")
	if peak := kit.Must(strconv.Atoi(text))(f); peak > megabytes {
		f.Errorf("a peak of %d MB, want at most %d: %s", peak, megabytes, r.stderr)
	}
}

func TestTenThousandShardsWithFewOpenFiles(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("writes 20,000 files")
	}
	f := newFolder(t)
	for i := range 10_000 {
		data := shard(i, i+1)
		if i%10 > 7 {
			data = kit.Gzip(data)
		}
		f.write(fmt.Sprintf("in/s-%05d-of-10000", i), data)
	}
	args := []string{"in/s@10000", "--workers", "500", "--memory", "16GB", "--columns", "n", "-o"}
	f.expect(0, f.measured("tf2parquet", append(args, "one")...))
	kit.Equal(t, f.rows("one"), numbers(0, 10_000))
	f.expect(0, f.measured("tf2parquet", append(args, "dir/")...))
	kit.Mentions(t, f.expect(0, f.measured("tf2parquet", append(args, "dir/", "--resume")...)).stderr, "10,000 rows", "10,000 outputs kept")
}

func TestAFullDiskLeavesTheOldOutput(t *testing.T) {
	eachTool(t, func(f folder, tool, extension string) {
		f.write("in/a", shard(0, 3))
		f.run(0, tool, "in", "-o", "dir/", "--columns", "n")
		f.run(0, tool, "in", "-o", "one", "--columns", "n")
		f.run(0, tool, "in", "-o", "new")
		want := f.contents(".")
		delete(want, "dir/_SUCCESS")
		for room := 0; room < len(want["new"]); room += 37 {
			for output, name := range map[string]string{"dir/": "dir/a" + extension, "one": "one"} {
				r := f.expect(1, f.limited(syscall.RLIMIT_FSIZE, room, tool, "in", "-o", output, "--overwrite"))
				kit.Mentions(f, r.stderr, "cannot write "+name+": file too large")
			}
			if !maps.Equal(f.contents("."), want) {
				f.Fatalf("full after %d bytes: %v", room, f.names("."))
			}
		}
		kit.Mentions(f, f.run(1, tool, "in", "-o", "/dev/full").stderr, "no space left")
	})
}

func TestNamedPipes(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("file", shard(5, 6))
	kit.Check(t, syscall.Mkfifo(f.path("a"), 0o600))
	kit.Check(t, syscall.Mkfifo(f.path("b"), 0o600))
	go func() {
		_ = os.WriteFile(f.path("a"), kit.Gzip(shard(0, 5)), 0)
		_ = os.WriteFile(f.path("b"), shard(6, 20_000), 0)
	}()
	f.run(0, "tf2parquet", "a", "file", "b", "-o", "out", "--columns", "n")
	kit.Equal(t, f.rows("out"), numbers(0, 20_000))
}

func TestAnInterruptCleansUp(t *testing.T) {
	eachTool(t, func(f folder, tool, _ string) {
		f.write("big", kit.Framed(kit.Numbered(0, 200_000, 8)...))
		// Each command is stuck: on a pipe that stays silent, or on one that nobody reads.
		for _, args := range []string{"- -o out/file", "- -o out/dir/", "big -o - --rejects out/rejects"} {
			kit.Check(f, os.MkdirAll(f.path("out"), 0o700))
			cmd := f.command(tool, append(strings.Fields(args), "--spec", "n.json")...)
			kit.Must(cmd.StdinPipe())(f)
			kit.Must(cmd.StdoutPipe())(f)
			kit.Check(f, cmd.Start())
			for len(f.names("out")) == 0 {
				time.Sleep(time.Millisecond)
			}
			kit.Check(f, cmd.Process.Signal(os.Interrupt))
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || len(f.names("out")) > 0 {
				f.Errorf("%s: %s, leaving %v", args, cmd.ProcessState, f.names("out"))
			}
		}
	})
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	eachTool(t, func(f folder, tool, _ string) {
		f.write("in", shard(0, 3))
		var stderr strings.Builder
		cmd := f.command(tool, "in", "-o", "-", "--rejects", "rejects")
		cmd.Stderr = &stderr
		kit.Check(f, kit.Must(cmd.StdoutPipe())(f).Close())
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 || stderr.Len() > 0 || len(f.names(".")) != 2 {
			f.Errorf("%s: %q, leaving %v", cmd.ProcessState, stderr.String(), f.names("."))
		}
	})
}

func TestProgressIsShownOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	script, err := exec.LookPath("script")
	if err != nil {
		t.Skip("script(1) provides the terminal")
	}
	f := newFolder(t)
	f.write("in", shard(0, 3))
	onTerminal := func(args string) string {
		cmd := exec.Command(script, "-qc", `"$TOOL" `+args, "/dev/null")
		cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "SHELL=/bin/sh", "TOOL="+filepath.Join(binDir, "tf2arrow"))
		return f.finish(cmd).stdout
	}
	kit.Mentions(t, onTerminal("in -o a/ --infer-records 9"), "\rinferring ", "\rconverting ", "of 153 B", "\rtf2arrow: 3 rows from 1 input")
	kit.Mentions(t, onTerminal("in -o -"), "standard output is a terminal")
	if quiet, logged := onTerminal("in -o b --quiet"), f.run(0, "tf2arrow", "in", "-o", "c").stderr; quiet != "" || strings.ContainsAny(logged[:len(logged)-1], "\r\n") {
		t.Errorf("--quiet shows %q, and a log gets %q", quiet, logged)
	}
}

func claim(length uint64) []byte {
	header := binary.LittleEndian.AppendUint64(nil, length)
	crc := crc32.Checksum(header, crc32.MakeTable(crc32.Castagnoli))
	return binary.LittleEndian.AppendUint32(header, (crc>>15|crc<<17)+0xa282ead8)
}

func TestLimitsRefuseInLittleMemory(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	feature := func(fields string) string { return `{"name": "x", "dtype": "int64", ` + fields + "}" }
	keys := make(kit.Features)
	for i := range 50_001 {
		keys[fmt.Sprint(i)] = kit.Ints(1)
	}
	for _, c := range []struct {
		status     int
		spec, want string
		input      []byte
	}{
		{1, "", "cut short", append(claim(1<<30), "tiny"...)},
		{1, "", "smaller than 2 GiB", claim(1 << 31)},
		{1, "", "limit of 50000", kit.Framed(kit.Example(keys))},
		{1, feature(`"kind": "ragged", "partitions": [{"value_rowids": "r"}]`), "2^24", kit.Framed(kit.Example(kit.Features{"x": kit.Ints(1), "r": kit.Ints(3e9)}))},
		{2, feature(`"kind": "fixed_len", "shape": [1000, 1000, 1000], "default": 0`), "256 MiB", nil},
		{2, feature(`"kind": "fixed_len", "shape": [300000000, 0]`), "256 MiB", nil},
		{2, feature(`"kind": "fixed_len", "shape": [` + strings.Repeat("1,", 32) + "1]"), "limit of 32", nil},
		{2, strings.Repeat(feature(`"kind": "var_len"`)+",", 500_000) + "{}", "limit of 50000", nil},
		{2, strings.Repeat(" ", 65<<20), "64 MiB", nil},
	} {
		f.write("in", c.input)
		args := []string{"in", "-o", "out"}
		if c.spec != "" {
			f.write("spec.json", []byte(`{"features": [`+c.spec+"]}"))
			args = append(args, "--spec", "spec.json")
		}
		r := f.expect(c.status, f.measured("tf2parquet", args...))
		kit.Mentions(t, r.stderr, c.want)
		f.peakAtMost(200, r)
	}
}

// repeated yields data count times, without holding more than one copy.
func repeated(data []byte, count int) io.Reader {
	readers, text := make([]io.Reader, count), string(data)
	for i := range readers {
		readers[i] = strings.NewReader(text)
	}
	return io.MultiReader(readers...)
}

func TestHugeColumnsConvertInBoundedMemory(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("converts several GB")
	}
	f := newFolder(t)
	f.write("b.json", []byte(`{"features": [{"name": "b", "kind": "fixed_len", "dtype": "bytes", "default": "`+strings.Repeat("d", 1e6)+`"}]}`))
	for _, c := range []struct {
		record            []byte
		count, size, most int
	}{
		{kit.Example(kit.Features{"b": kit.Strings(strings.Repeat("x", 100e6))}), 23, 100e6, 1000},
		{nil, 2300, 1e6, 400},
	} {
		cmd := f.measured("tf2parquet", "--spec", "b.json", "-", "-o", "/dev/null", "--workers", "8")
		cmd.Stdin = repeated(kit.Framed(c.record), c.count)
		f.peakAtMost(c.most, f.expect(0, cmd))

		var stderr strings.Builder
		cmd = f.measured("tf2arrow", "--spec", "b.json", "-", "-o", "-", "--workers", "8")
		cmd.Stdin, cmd.Stderr = repeated(kit.Framed(c.record), c.count), &stderr
		stdout := kit.Must(cmd.StdoutPipe())(t)
		kit.Check(t, cmd.Start())
		var sizes []int
		r := kit.Must(ipc.NewReader(stdout, ipc.WithAllocator(pool.New(1<<30, 0))))(t)
		for r.Next() {
			for i, column := 0, r.RecordBatch().Column(0).(*array.Binary); i < column.Len(); i++ {
				sizes = append(sizes, column.ValueLen(i))
			}
		}
		kit.Check(t, cmd.Wait())
		if f.peakAtMost(c.most, result{stderr: stderr.String()}); r.Err() != nil || !slices.Equal(sizes, slices.Repeat([]int{c.size}, c.count)) {
			t.Errorf("read %d values: %v", len(sizes), r.Err())
		}
	}
}
