package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/cmd/internal/inputs"
	"github.com/tfarrow/tfarrow/cmd/internal/output"
	"github.com/tfarrow/tfarrow/schema"
)

// A job is one run of a command.
type job struct {
	*flags
	tool    Tool
	console *console.Console
	started time.Time

	inputs   []inputs.Input
	opener   *inputs.Opener
	files    output.Files
	warnings arrowconv.Warnings
}

func (j *job) run(ctx context.Context, args []string) (err error) {
	if j.flags, err = parseFlags(j.tool, args); err != nil {
		return err
	}
	switch {
	case j.help:
		return printText(help(j.tool, j.flags))
	case j.version:
		return printText(versionLine(j.tool))
	}
	j.console.Quiet = j.quiet
	tuneRuntime(j.workers)
	given, err := j.loadSpec()
	if err != nil {
		return err
	}
	if err := j.findInputs(); err != nil {
		return err
	}
	switch {
	case j.inspect || j.printSurvey:
		err = j.describeInputs(ctx, given)
	case j.printSpec:
		err = j.showSpec(ctx, given)
	default:
		return j.convert(ctx, given)
	}
	if err == nil {
		j.printWarnings()
	}
	return err
}

func printText(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

func (j *job) findInputs() (err error) {
	expander := inputs.Expander{StdinName: j.stdinName}
	if info, err := os.Stat(j.spec); err == nil {
		expander.Ignore = append(expander.Ignore, info)
	}
	if info, err := os.Stat(j.output); err == nil && (info.IsDir() || isTable(j.output, info)) {
		expander.Ignore = append(expander.Ignore, info)
	}
	if j.inputs, err = expander.Expand(j.args); err != nil {
		return err
	}
	named := make(map[string]inputs.Input)
	for _, in := range j.inputs {
		if twin, ok := named[in.Name]; ok && (twin.IsPipe() || in.IsPipe()) {
			return usagef("%s: a pipe can be read only once, and --stdin-name must not be another input", in.Name)
		} else if ok {
			j.console.Warnf("%s is given more than once, and is read each time", in.Name)
		}
		named[in.Name] = in
	}
	j.opener = inputs.NewOpener(j.inputs)
	return nil
}

// isTable reports whether the file is Parquet or Arrow, as an earlier output is and no input can be.
func isTable(path string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	magic := make([]byte, 6)
	_, _ = f.Read(magic)
	return string(magic) == "ARROW1" || strings.HasPrefix(string(magic), "PAR1")
}

func (j *job) printWarnings() {
	for _, warning := range j.warnings.List() {
		j.console.Warnf("%s", warning)
	}
}

// convert checks the outputs before the work of inference, and commits them after all else.
func (j *job) convert(ctx context.Context, given *schema.Spec) error {
	dir, err := j.checkOutputs()
	if err != nil {
		return err
	}
	spec, err := j.resolveSpec(ctx, given)
	if err != nil {
		return err
	}
	c, err := j.newConversion(spec)
	if err != nil {
		return err
	}
	c.pass = j.console.StartPass("converting", inputs.TotalSize(j.inputs))
	var last *output.File
	if dir != nil {
		last, err = c.toDirectory(ctx, dir)
	} else {
		last, err = c.toFile(ctx)
	}
	c.pass.End()
	if err != nil {
		return err
	}
	files, err := c.ledger.write()
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := output.Commit(append(files, last)...); err != nil {
		return err
	}
	j.printWarnings()
	if !j.quiet {
		j.console.Printf("%s", c.summary())
	}
	return nil
}

func (c *conversion) summary() string {
	rows, skipped := c.ledger.totals()
	parts := []string{fmt.Sprintf("%s from %s (%s read, %s written) in %.1f s", console.Count(rows, "row"),
		console.Count(int64(len(c.inputs)), "input"), console.Bytes(c.pass.Bytes.Load()), console.Bytes(c.written.Load()), time.Since(c.started).Seconds())}
	if kept := c.kept.Load(); kept > 0 {
		parts = append(parts, console.Count(kept, "output")+" kept")
	}
	if skipped > 0 {
		parts = append(parts, console.Count(skipped, "bad record")+" skipped")
	}
	return strings.Join(parts, ", ")
}
