package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tfarrow/tfarrow/arrowconv"
	"github.com/tfarrow/tfarrow/arrowconv/dataset"
	"github.com/tfarrow/tfarrow/cmd/internal/console"
	"github.com/tfarrow/tfarrow/schema"
)

var inspectHeadings = map[schema.Section]string{
	schema.Features:        "FEATURE\tTYPE\tPRESENT\tVALUES\tSAMPLE",
	schema.FeatureLists:    "FEATURE LIST\tTYPE\tPRESENT\tSTEPS\tPER STEP\tSAMPLE",
	schema.ExampleFeatures: "EXAMPLE FEATURE\tTYPE\tOF ITEMS\tPER ITEM\tSAMPLE",
}

// inspection returns the text of --inspect.
func inspection(ctx context.Context, job dataset.Job) (string, error) {
	// The two tries list the same inputs, so the first keeps its warnings until it has proved right.
	var warnings []dataset.Warning
	first := job
	first.OnWarning = func(warning dataset.Warning) { warnings = append(warnings, warning) }
	survey, err := dataset.Inspect(ctx, first)
	if errors.Is(err, dataset.ErrNoSurvey) {
		return leafInspection(ctx, job)
	}
	for _, warning := range warnings {
		job.OnWarning(warning)
	}
	if err != nil {
		return "", err
	}
	format, err := survey.Format()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "format:       %s\n", describeFormat(format, survey))
	fmt.Fprintf(&out, "compression:  %s\n", join(survey.Compressions(), ", "))
	fmt.Fprintf(&out, "records:      %d", survey.Records())
	if job.Limit != nil && *job.Limit > 0 || job.InferRecords > 0 {
		out.WriteString(" (only these were read)")
	}
	out.WriteString("\n")
	if format == schema.RankingELWC || format == schema.RankingEIE {
		fmt.Fprintf(&out, "items:        %s per record\n", span(survey.ItemsPerRecord()))
	}
	writeFeatures(&out, survey.Features())
	return out.String(), nil
}

func describeFormat(format schema.Format, survey *arrowconv.Survey) string {
	const remedy = "give its schema as --spec FILE.proto, or read the records as bytes with --format raw"
	switch others := survey.OtherMessages(); others {
	case 0:
		return string(format)
	case survey.Records():
		return "unknown: the records are some other protobuf message than an Example; " + remedy
	default:
		return fmt.Sprintf("%s, but some other protobuf message in %d of the records; %s", format, others, remedy)
	}
}

// writeFeatures writes a table for each section. Writes to a strings.Builder cannot fail.
func writeFeatures(out *strings.Builder, features []arrowconv.FeatureStats) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	hasDeclared := slices.ContainsFunc(features, func(f arrowconv.FeatureStats) bool { return f.Declared != nil })
	var section schema.Section
	for _, f := range features {
		if f.Section != section {
			section = f.Section
			heading := inspectHeadings[section]
			if hasDeclared {
				heading = strings.Replace(heading, "TYPE", "DECLARED\tSTORED", 1)
			}
			_, _ = fmt.Fprintf(table, "\n%s\n", heading)
		}
		cells := featureCells(f)
		if hasDeclared {
			cells = slices.Insert(cells, 1, declaredType(f.Declared))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}

// declaredType describes a feature of a TFDS dataset, such as "float32[-1,7]", "image" or "int64 (10 classes)". It may be nil.
func declaredType(f *schema.Feature) string {
	if f == nil {
		return "-"
	}
	meaning := cmp.Or(f.As, &schema.Meaning{DType: f.DType})
	var shape []int
	if f.Kind != schema.FixedLen {
		shape = append(shape, schema.FreeSize)
	}
	for _, partition := range f.Partitions {
		shape = append(shape, cmp.Or(partition.Length, schema.FreeSize))
	}
	text := cmp.Or(string(meaning.DType), string(meaning.Encoding))
	if shape = slices.Concat(shape, f.Shape, meaning.Shape); len(shape) > 0 {
		text += formatShape(shape)
	}
	if len(meaning.Labels) > 0 {
		text += fmt.Sprintf(" (%d classes)", len(meaning.Labels))
	}
	return text
}

func formatShape(shape []int) string { return strings.ReplaceAll(fmt.Sprint(shape), " ", ",") }

func featureCells(f arrowconv.FeatureStats) []string {
	cells := []string{cmp.Or(f.Key, `""`), cmp.Or(join(f.DTypes, " and "), "(no values)"), share(f.Present, f.Total)}
	if f.Section == schema.FeatureLists {
		cells = append(cells, span(f.LeastSteps, f.MostSteps))
	}
	sample := f.Sample
	if f.Tensor != nil {
		sample = fmt.Sprintf("tensor %s%s", f.Tensor.DType, formatShape(f.Tensor.Shape))
	}
	cells = append(cells, span(f.Least, f.Most), sample)
	for i, cell := range cells {
		cells[i] = console.Escape(cell)
	}
	return cells
}

func span(least, most int) string {
	if least == most {
		return fmt.Sprint(least)
	}
	return fmt.Sprintf("%d to %d", least, most)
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
