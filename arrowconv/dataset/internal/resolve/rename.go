package resolve

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/schema"
)

var notPlain = regexp.MustCompile(`[^A-Za-z0-9_]`)

// plainName returns a name that BigQuery takes, and that needs no quotes in Spark's select.
func plainName(name string) string {
	name = notPlain.ReplaceAllString(name, "_")
	if name == "" || '0' <= name[0] && name[0] <= '9' {
		return "_" + name
	}
	return name
}

// newName returns what a column is called in the output. Every other option knows it by its old name.
func (o *Options) newName(column string) string {
	if name, isRenamed := o.Rename[column]; isRenamed {
		return name
	}
	if o.PlainNames {
		return plainName(column)
	}
	return column
}

// checkRenames refuses an old name that is not known, and two of the picked columns or the folders' that would get one name.
func (o *Options) checkRenames(known, picked []string, folders []decode.FolderColumn) error {
	var oldNames, newNames []string
	for _, column := range picked {
		oldNames = append(oldNames, column)
		newNames = append(newNames, o.newName(column))
	}
	for _, folder := range folders {
		oldNames = append(oldNames, folder.Key)
		newNames = append(newNames, folder.Name)
		if o.RenamesFolders {
			known = append(known, folder.Key)
		}
	}
	for _, old := range slices.Sorted(maps.Keys(o.Rename)) {
		if !slices.Contains(known, old) {
			return refusal.Errorf("--rename: %s", choice.NoSuchColumn(old, known))
		}
	}
	oldNameOf := make(map[string]string)
	for i, name := range newNames {
		if o.PlainNames {
			name = strings.ToLower(name) // as BigQuery and Spark compare names
		}
		if other, taken := oldNameOf[name]; taken {
			return refusal.Errorf("--rename: the columns %q and %q would both be called %q; give one of them another name with --rename OLD=NEW", other, oldNames[i], newNames[i])
		}
		oldNameOf[name] = oldNames[i]
	}
	return nil
}

// rename gives the columns of a valid spec their new names. Each keeps its key, so that the way back restores it.
func (o *Options) rename(spec *schema.Spec, columns []schema.Column) error {
	if spec.Format.IsMessage() {
		return o.renameFields(spec, columns)
	}
	isPicked := make(map[*schema.Feature]bool)
	var names, exploded []string
	for _, c := range columns {
		name := o.newName(c.Field.Name)
		switch c.Section {
		case schema.ExplodeIndex:
			continue
		case schema.SizeFeature:
			spec.SizeFeature = name
		case schema.MaskFeature:
			spec.MaskFeature = name
		default:
			if err := renameFeature(c.Feature, name); err != nil {
				return err
			}
			isPicked[c.Feature] = true
		}
		names = append(names, name)
		if c.Exploded != nil {
			exploded = append(exploded, name) // a prefix such as "steps" may no longer fit
		}
	}
	spec.Explode = exploded
	if len(spec.Columns) == 0 {
		return nil
	}
	spec.Columns = names
	// A feature that is not picked gives up its name to a column that needs it.
	for _, section := range []*[]schema.Feature{&spec.Features, &spec.FeatureLists, &spec.ExampleFeatures} {
		var rest []schema.Feature
		for i, feature := range *section {
			if isPicked[&(*section)[i]] || !slices.Contains(names, feature.Name) {
				rest = append(rest, feature)
			}
		}
		*section = rest
	}
	return nil
}

func renameFeature(feature *schema.Feature, name string) error {
	if name == feature.Name {
		return nil
	}
	key := feature.Keys()[0]
	if key == "" {
		return refusal.Errorf(`--rename: the column "" cannot be renamed, since a spec cannot name an empty key; --exclude it`)
	}
	feature.Name = name
	feature.ValueKey = key
	return nil
}
