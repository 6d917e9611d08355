package resolve_test

import (
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/account"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/resolve"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/choice"
	"github.com/tfarrow/tfarrow/arrowconv/internal/work"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// settle returns the plan for a given spec, or else for the one that some records give.
func settle(t *testing.T, options resolve.Options, records ...[]byte) (*resolve.Resolved, error) {
	kit.InFolderWith(t, map[string][]byte{"in": kit.Framed(records...)})
	store := stores.NewRouter(nil, storage.Local())
	all := kit.Must((&inputs.Lister{Store: store}).List(t.Context(), []string{"in"}))(t)
	resolver := kit.Must(resolve.New(t.Context(), options, all, store, account.New(account.Callbacks{})))(t)
	return resolver.Settle(t.Context(), resolve.Surveying{Inputs: all, Purpose: resolve.ForSpec, Opener: inputs.NewOpener(store, all, 0), Pool: work.NewPool(1, 64<<20)})
}

// describe shows each column as NAME:KEY.
func describe(resolved *resolve.Resolved) string {
	var columns []string
	for _, c := range resolved.Decoding.Expected.Columns {
		key := ""
		if c.Feature != nil {
			key = c.Feature.Keys()[0]
		}
		columns = append(columns, c.Field.Name+":"+key)
	}
	return strings.Join(columns, " ")
}

func TestARenamedColumnKeepsItsKeyAndOtherOptionsUseItsOldName(t *testing.T) {
	one := kit.Ints(1)
	record := kit.Sequence(kit.Features{"a": one, "b": one, "2é.x": one}, kit.Lists{"a": {one}, "steps/r": {one}})
	for want, options := range map[string]resolve.Options{
		"_2__x:2é.x a:a b:b feature_lists_a:a steps_r:steps/r": {PlainNames: true},
		"2é.x:2é.x b:a a:b feature_lists/a:a steps/r:steps/r":  {Rename: map[string]string{"a": "b", "b": "a"}},
		"steps_r:steps/r c:b _index:": {
			Rename: map[string]string{"b": "c"}, PlainNames: true, Explode: []string{"steps"}, Selection: choice.Selection{Columns: []string{"steps/*", "b"}},
		},
		"a:b": {
			Spec:   kit.Spec(`{'features': [{'name': 'a', 'kind': 'var_len', 'dtype': 'int64'}, {'name': 'b', 'kind': 'var_len', 'dtype': 'int64'}]}`),
			Rename: map[string]string{"b": "a"}, Selection: choice.Selection{Exclude: []string{"a"}},
		},
		"size_of_list: a:x": {
			Spec:       kit.Spec(`{'format': 'ranking_elwc', 'size_feature': 'size of list', 'columns': ['size of list', 'x'], 'example_features': [{'name': 'x', 'kind': 'var_len', 'dtype': 'int64'}]}`),
			PlainNames: true, Rename: map[string]string{"x": "a"},
		},
		"blob:record": {Format: schema.Raw, Rename: map[string]string{"record": "blob"}},
	} {
		kit.Equal(t, []string{describe(kit.Must(settle(t, options, record))(t))}, []string{want})
	}
}

func TestNamesThatWouldClashAreRefused(t *testing.T) {
	record := kit.Example(kit.Features{"a.b": kit.Ints(1), "A/b": kit.Ints(1)})
	for want, options := range map[string]resolve.Options{
		`"A/b" and "a.b" would both be called "a_b"`: {PlainNames: true},
		`would both be called "a.b"`:                 {Rename: map[string]string{"A/b": "a.b"}},
		`there is no column "ab"`:                    {Rename: map[string]string{"ab": "c"}},
	} {
		_, err := settle(t, options, record)
		kit.Mentions(t, err, want)
	}
}

func TestOnlyAGivenSpecWithAllItsColumnsNamesTheKeysThatItLeavesOut(t *testing.T) {
	spec := kit.Spec(`{'features': [{'name': 'n', 'kind': 'var_len', 'dtype': 'int64'}]}`)
	for i, options := range []resolve.Options{{Spec: spec}, {}, {Spec: spec, Selection: choice.Selection{Columns: []string{"*"}}}} {
		if resolved := kit.Must(settle(t, options, kit.Numbered(0, 1, 8)...))(t); resolved.Decoding.Expected.NamesLeftOut != (i == 0) {
			t.Errorf("it is %t for %+v", i != 0, options)
		}
	}
}
