package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/pflag"
)

// version is set by the release script.
var version string

const helpText = `{tool} converts TFRecord files to {format}, without TensorFlow.

Usage:
  {tool} [flags] INPUT... -o OUTPUT

INPUT is a file, a pipe, a glob, a directory, name@N for N shards, or - for
standard input, and may be compressed with gzip, zlib, zstd or snappy. ArrayRecord
files are read too. OUTPUT is a file, - for standard output, or a directory/, which
gets one file per input. Any path may be an s3:// or gs:// address.

Examples:
  {tool} --inspect data/train@8                   see what the shards hold
  {tool} --head 3 data/                           see the first rows
  {tool} data/train* -o train{ext}                infer the columns, and convert
  {tool} --print-spec data/ > spec.json           get a spec to edit
  {tool} --spec features.py --exclude 'image/*' data/ -o out/
  {tool} --decode auto --decode 'image=uint8[28,28]' data/ -o out/
  {tool} --tfds tensorflow_datasets/robots --explode steps -o out/
  {tool} gs://bucket/data/ -o s3://bucket/out/ --file-size 256MB
  {tool} data/ -o out/ --resume --max-bad-records 100 --report report.json
  {tool} daily/ -o lake/ --append                 add what is new, every night

{flags}To spread one job over machines, see docs/schedulers.md.

` + exitHelp

const exitHelp = "Exit status: 0 done, 1 bad data or I/O, 2 bad usage or spec, 130 interrupted.\n"

func help(tool Tool, f *flags) string {
	text := strings.NewReplacer("{tool}", tool.name, "{format}", tool.formatName, "{flags}", f.usages()).Replace(helpText)
	return strings.ReplaceAll(text, "{ext}    ", fmt.Sprintf("%-9s", tool.format.Extension()))
}

// usages returns the flags under their headings, with an empty line after each group.
func (f *flags) usages() string {
	const width = 100
	var out strings.Builder
	for _, group := range f.groups {
		if group.heading == "" {
			continue
		}
		shown := pflag.NewFlagSet(group.heading, pflag.ContinueOnError)
		shown.SortFlags = false
		group.set.VisitAll(func(flag *pflag.Flag) { shown.AddFlag(asShown(*flag)) })
		fmt.Fprintf(&out, "%s:\n%s\n", group.heading, shown.FlagUsagesWrapped(width))
	}
	return out.String()
}

// asShown returns a flag as --help shows it.
func asShown(flag pflag.Flag) *pflag.Flag {
	// pflag would put [=true|false] after a switch.
	if flag.Value.Type() == "bool" {
		flag.Value = untyped{flag.Value}
		flag.NoOptDefVal = ""
	}
	// pflag would show this one as --flag NAME[=true], as if a space could come before the value.
	if flag.NoOptDefVal != "" {
		flag.Name += "[=" + flag.Value.Type() + "]"
		flag.Value = untyped{flag.Value}
		flag.NoOptDefVal = ""
	}
	return &flag
}

// untyped is a value whose type has no name to show.
type untyped struct{ pflag.Value }

func (untyped) Type() string { return "" }

func versionLine(tool Tool) string {
	module := "(devel)"
	revision := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		module = cmp.Or(info.Main.Version, module)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = fmt.Sprintf("commit %.12s, ", setting.Value)
			}
		}
	}
	return fmt.Sprintf("%s %s (%s%s, %s/%s)\n", tool.name, cmp.Or(version, module), revision, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
