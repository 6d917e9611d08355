package choice

import (
	"regexp"
	"strings"
	"testing"
)

// allStrings returns every string of up to that many of the letters.
func allStrings(letters string, length int) []string {
	all := []string{""}
	if length == 0 {
		return all
	}
	for _, rest := range allStrings(letters, length-1) {
		for _, letter := range letters {
			all = append(all, string(letter)+rest)
		}
	}
	return all
}

func TestPatternsMatchAsRegularExpressionsDo(t *testing.T) {
	for _, pattern := range allStrings("a/?*", 4) {
		reference := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		for _, name := range allStrings("a/?", 4) {
			if got := Matches(pattern, name); got != reference.MatchString(name) {
				t.Fatalf("%q on %q gives %t", pattern, name, got)
			}
		}
	}
}

func TestAnUnreadableFeatureIsNeededUnlessItIsSurelyLeftOut(t *testing.T) {
	for _, c := range []struct {
		columns, exclude string
		isNeeded         bool
	}{
		{"", "", true}, {"mesh", "", true}, {"mesh/x", "", true}, {"me*", "", true}, {"*/x", "", true}, {"", "mesh/x", true},
		{"id", "", false}, {"meshes/*", "", false}, {"", "mesh", false}, {"", "mesh/*", false}, {"*", "m*", false},
	} {
		selection := Selection{Columns: strings.Fields(c.columns), Exclude: strings.Fields(c.exclude), Unreadable: []string{"mesh"}}
		if selection.MayIncludeFeature("mesh") != c.isNeeded {
			t.Errorf("%+v: want %t", selection, c.isNeeded)
		}
		if _, err := selection.Resolve([]string{"id", "meshes/a"}, []string{"id"}); !c.isNeeded && err != nil {
			t.Errorf("%+v: %v", selection, err)
		}
	}
}
