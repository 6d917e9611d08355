package gather_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tfarrow/tfarrow/arrowconv/internal/gather"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

func TestRowsOfEveryTypeComeAsTheyWere(t *testing.T) {
	allocator := kit.Allocator(t)
	text := arrow.BinaryTypes.String
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "flag", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
		{Name: "small", Type: arrow.PrimitiveTypes.Int16, Nullable: true},
		{Name: "words", Type: arrow.LargeListOf(arrow.ListOf(text)), Nullable: true},
		{Name: "pair", Type: arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Float32), Nullable: true},
		{Name: "both", Type: arrow.StructOf(arrow.Field{Name: "n", Type: arrow.PrimitiveTypes.Int64}, arrow.Field{Name: "s", Type: text}), Nullable: true},
	}, nil)
	full := `{"flag": true, "small": -2, "words": [["a", "four"], null, []], "pair": [1, 2], "both": {"n": 1, "s": "eight ch"}}`
	other := `{"flag": false, "small": 3, "words": [], "pair": [3, 4], "both": {"n": 2, "s": ""}}`
	random := rand.New(rand.NewPCG(1, 1))
	store := gather.NewStore(schema, allocator)
	defer store.Release()

	var held []gather.Row
	shown := make(map[gather.Row]string)
	for round := range 50 {
		// The first batches have no nulls, and all start at an offset.
		choices := []string{full, other, "{}"}[:min(3, 2+round/5)]
		rows := make([]string, 4+random.IntN(20))
		for i := range rows {
			rows[i] = choices[random.IntN(len(choices))]
		}
		whole, _, err := array.RecordFromJSON(allocator, schema, strings.NewReader("["+strings.Join(rows, ",")+"]"))
		kit.Check(t, err)
		batch := whole.NewSlice(1+random.Int64N(3), whole.NumRows())
		whole.Release()
		number := store.Add(batch)
		for i, text := range kit.Rows(t, batch) {
			row := gather.Row{Batch: number, Index: int32(i)}
			held = append(held, row)
			shown[row] = text
		}

		random.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
		picked := held[:1+random.IntN(len(held))]
		held = held[len(picked):]
		var want []string
		for _, row := range picked {
			want = append(want, shown[row])
		}
		taken := kit.Must(store.Take(picked))(t)
		kit.Equal(t, kit.Rows(t, taken), want)
		taken.Release()
	}
}
