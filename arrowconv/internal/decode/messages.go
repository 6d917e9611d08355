package decode

import (
	"github.com/tfarrow/tfarrow/arrowconv/internal/builder"
	"github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"
	"github.com/tfarrow/tfarrow/arrowconv/internal/infer"
	"github.com/tfarrow/tfarrow/arrowconv/internal/message"
	"github.com/tfarrow/tfarrow/arrowconv/internal/record"
	"github.com/tfarrow/tfarrow/arrowconv/internal/wire"
)

// A messageDecoder is the [tileDecoder] of the formats Protobuf, TensorBoard and Raw. It takes one record after the other.
type messageDecoder struct {
	records interface {
		StartTile()
		Append(data []byte) *record.Fault
		EndTile()
	}
	env    message.Env
	buffer []byte
	// countsUnknown is false for events, which have many fields that are of no interest.
	countsUnknown bool

	// tile is what the current tile has shown, until it is accepted.
	tile       diagnose.Counts
	sawUnknown bool
	counts     diagnose.Counts
	match      diagnose.Match
}

func newMessageDecoder(plan *Plan, nodes []*builder.Node) *messageDecoder {
	d := &messageDecoder{countsUnknown: plan.table != nil}
	d.env.OnUnknown = d.noteUnknown
	if plan.table != nil {
		d.records = message.NewDecoder(plan.table, nodes, &d.env)
		return d
	}
	byName := make(map[string]*builder.Node)
	for i, c := range plan.decoded[:plan.ownCount] {
		byName[c.Field.Name] = nodes[i]
	}
	d.records = message.NewEvents(byName, &d.env)
	return d
}

func (d *messageDecoder) noteUnknown(message string, number int32) {
	d.sawUnknown = true
	if d.countsUnknown {
		d.tile.AddUnknownField(diagnose.UnknownField{Message: message, Number: number, Count: 1})
	}
}

func (d *messageDecoder) setBuffer(buffer []byte, reserve func(bytes int64) bool) {
	d.buffer = buffer
	d.env.Typed.Room.Reserve = reserve
}

func (d *messageDecoder) decode(records []wire.Cell) *record.Fault {
	d.tile = diagnose.Counts{}
	d.tile.AddRecords(int64(len(records)))
	d.sawUnknown = false
	d.env.SawKnown = false
	d.env.Typed.Room.Reset(roomFor(records))
	d.records.StartTile()
	for _, cell := range records {
		if fault := d.records.Append(d.buffer[cell.Start:][:cell.Len]); fault != nil {
			return fault
		}
	}
	d.records.EndTile()
	return nil
}

func (d *messageDecoder) accept(int64) {
	d.counts.Merge(&d.tile)
	d.match = d.match.Merge(diagnose.MatchOfFields(d.env.SawKnown, d.sawUnknown))
}

func (d *messageDecoder) takeFindings() (diagnose.Counts, diagnose.Match) {
	takeNotPictures(&d.counts, &d.env.Typed)
	counts, match := d.counts, d.match
	d.counts = diagnose.Counts{}
	d.match = diagnose.Match{}
	return counts, match
}

func (d *messageDecoder) tileRows() int                         { return 1024 }
func (d *messageDecoder) startInput(*record.Input)              {}
func (d *messageDecoder) reject(*record.Fault)                  {}
func (d *messageDecoder) newWitness(infer.Scope) *infer.Witness { return nil }
