// Command parquet2tf writes Parquet and Arrow files back to TFRecord. Run it with --help for its usage.
package main

import (
	"os"

	"github.com/tfarrow/tfarrow/arrowconv/pqread"
	"github.com/tfarrow/tfarrow/cmd/internal/buckets"
	"github.com/tfarrow/tfarrow/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(cli.Reverse(pqread.Open), buckets.Stores, os.Args[1:])) }
