package cli

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/schema"
)

var inspectHeadings = map[schema.Section]string{
	schema.Features:        "FEATURE\tTYPE\tPRESENT\tVALUES\tSAMPLE",
	schema.FeatureLists:    "FEATURE LIST\tTYPE\tPRESENT\tPER STEP\tSAMPLE",
	schema.ExampleFeatures: "EXAMPLE FEATURE\tTYPE\tOF ITEMS\tPER ITEM\tSAMPLE",
}

func printInspection(survey *arrowconv.Survey, partial bool) error {
	format, err := survey.Format()
	if err != nil {
		return err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "format:       %s\ncompression:  %s\nrecords:      %d", format, join(survey.Compressions(), ", "), survey.Records())
	if partial {
		out.WriteString(" (only these were read)")
	}
	out.WriteString("\n")

	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	var section schema.Section
	for _, f := range survey.Features() {
		if f.Section != section {
			section = f.Section
			_, _ = fmt.Fprintf(table, "\n%s\n", inspectHeadings[section])
		}
		values := fmt.Sprint(f.Least)
		if f.Most != f.Least {
			values = fmt.Sprintf("%d to %d", f.Least, f.Most)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", console.Escape(cmp.Or(f.Key, `""`)),
			console.Escape(cmp.Or(join(f.DTypes, " and "), "no kind")), share(f.Present, f.Total), values, console.Escape(f.Sample))
	}
	_ = table.Flush() // a strings.Builder takes every write
	return printText(out.String())
}

func join[T ~string](values []T, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, separator)
}

// share never rounds to all or none.
func share(part, whole int64) string {
	percent := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case part == 0 || part == whole:
		return fmt.Sprintf("%.0f%%", percent)
	case percent < 0.1:
		return "<0.1%"
	case percent > 99.9:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", percent)
}
