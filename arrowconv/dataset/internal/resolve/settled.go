package resolve

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/inputs"
	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
	"github.com/tfarrow/tfarrow/arrowconv/internal/decode"
	"github.com/tfarrow/tfarrow/schema"
)

// Settled is the final columns of a job as plain data, so that later jobs can read any of them without settling anything.
type Settled struct {
	// Columns are the names of all that is read, in order. There may be none.
	Columns []string `json:"columns"`
	// Spec is as in [Resolved].
	Spec      *schema.Spec     `json:"spec"`
	Additions decode.Additions `json:"additions"`
	// These are as in a diagnose.Expectation.
	Sampled      bool `json:"sampled"`
	NamesLeftOut bool `json:"names_left_out"`
	MayLackKeys  bool `json:"may_lack_keys"`
}

// Settled returns the columns of a plan that the Resolver has made.
func (r *Resolver) Settled(resolved *Resolved) (Settled, error) {
	expected := resolved.Decoding.Expected
	if expected.WouldPick != nil {
		return Settled{}, refusal.Errorf("with --infer-records, a table cannot tell which later keys a pattern or --exclude would pick; name the --columns, or infer from all records")
	}
	return resolved.settled(r.given == nil || expected.MayLackKeys), nil
}

func (r *Resolved) settled(mayLackKeys bool) Settled {
	expected := r.Decoding.Expected
	s := Settled{Spec: r.Spec, Additions: r.Decoding.Additions(), Sampled: expected.Sampled, NamesLeftOut: expected.NamesLeftOut, MayLackKeys: mayLackKeys}
	for _, field := range r.Decoding.Schema.Fields() {
		s.Columns = append(s.Columns, field.Name)
	}
	return s
}

// Counting returns the cheapest plan that gives the same rows, without any column.
func (r *Resolved) Counting(skipsBad bool) (*decode.Plan, error) {
	counting, err := r.settled(true).pick(nil, skipsBad)
	if err != nil {
		return nil, err
	}
	return counting.Decoding, nil
}

// pickSettled resolves a job that has Settled columns.
func (r *Resolver) pickSettled() (resolved *Resolved, err error) {
	settled := r.options.Settled
	columns := settled.Columns
	if selection := r.options.Selection; !selection.IsEmpty() {
		if columns, err = selection.Resolve(columns, columns); err != nil {
			return nil, err
		}
	}
	if resolved, err = settled.pick(columns, r.options.SkipsBad); err != nil {
		return nil, err
	}
	r.account.Log.Expect(resolved.Decoding.Expected)
	return resolved, nil
}

// pick plans the decoding of some columns. The rows must not depend on which, so it also decodes those that decide
// on the rows: every exploded list, since any of them may give the length, and every column if bad records are skipped.
func (s Settled) pick(columns []string, skipsBad bool) (*Resolved, error) {
	isPicked := make(map[string]bool)
	for _, name := range columns {
		isPicked[name] = true
	}
	spec, err := s.narrowSpec(func(c schema.Column) bool { return isPicked[c.Field.Name] || c.Exploded != nil || skipsBad })
	if err != nil {
		return nil, err
	}
	decoding, err := decode.NewPlan(spec, s.Additions.Only(columns))
	if err != nil {
		return nil, err
	}
	decoding.Expected.NamesLeftOut = s.NamesLeftOut && !decoding.Expected.Picked
	decoding.Expected.MayLackKeys = s.MayLackKeys
	return &Resolved{Spec: spec, Decoding: decoding}, nil
}

// narrowSpec returns a copy of the spec with the columns that are needed, or nil if none is.
func (s Settled) narrowSpec(isNeeded func(schema.Column) bool) (*schema.Spec, error) {
	if s.Spec == nil {
		return nil, nil
	}
	all, err := s.Spec.Layout()
	all = slices.DeleteFunc(all, func(c schema.Column) bool { return c.Section == schema.ExplodeIndex })
	var needed []string
	for _, c := range all {
		if isNeeded(c) {
			needed = append(needed, c.Field.Name)
		}
	}
	if len(needed) == 0 {
		return nil, err
	}
	spec := cloneSpec(s.Spec)
	spec.Sampled = s.Sampled
	switch {
	case len(needed) == len(all):
	case spec.Format == schema.Protobuf && len(spec.Columns) > 0: // these are paths
		names := spec.ColumnNames()
		spec.Columns = slices.DeleteFunc(slices.Clone(spec.Columns), func(path string) bool { return !slices.Contains(needed, columnOfPath(path, names)) })
	default:
		spec.Columns = needed
	}
	return spec, nil
}

// Constants returns the values that an input's folders give to all its rows, by column: an int64, a string, or nil for null.
func (r *Resolved) Constants(in inputs.Input) map[string]any {
	constants := make(map[string]any)
	folders := in.Folders()
	additions := r.Decoding.Additions()
	for _, column := range additions.Folders {
		constants[column.Name] = typedValue(folders[column.Key], column.DType)
	}
	for _, c := range r.Decoding.Expected.Columns {
		// Without its folder, the records of an input may hold anything.
		key, isFilled := additions.Filled[c.Field.Name]
		if value := folders[key]; isFilled && value != nil && isPlainScalar(c) {
			constants[c.Field.Name] = typedValue(value, c.Feature.DType)
		}
	}
	return constants
}

// isPlainScalar reports whether a column holds one integer or string, as it was stored.
func isPlainScalar(c schema.Column) bool {
	return c.Feature.DType != schema.Float32 && c.Feature.As == nil && arrow.TypeEqual(c.Field.Type, c.Feature.DType.ArrowType())
}

func typedValue(text *string, dtype schema.DType) any {
	switch {
	case text == nil:
		return nil
	case dtype == schema.Int64:
		number, _ := strconv.ParseInt(*text, 10, 64) // the column was checked against its folders
		return number
	}
	return *text
}
