package tables

import flatbuffers "github.com/google/flatbuffers/go"

// arrow-go allocates by the counts in Arrow's metadata before it looks at what they count. So one damaged
// byte could ask for more memory than there is. The functions here go through those counts first, and panic at a wrong one.

// The slots of the fields that are looked at, from Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageHeaderType, messageHeader, messageBodySize, messageMetadata = 1, 2, 3, 4
	schemaFields, schemaMetadata                                       = 1, 2
	fieldChildren, fieldMetadata                                       = 5, 6
	batchBuffers, batchVariadicCounts                                  = 2, 4
	dictionaryBatch                                                    = 1
	footerSchema, footerDictionaries, footerBatches, footerMetadata    = 1, 2, 3, 4
)

// The types of a message's header.
const (
	schemaHeader = 1 + iota
	dictionaryHeader
	batchHeader
)

// The sizes of a vector's elements.
const (
	offsetSize = 4
	countSize  = 8
	bufferSize = 16
	blockSize  = 24
)

// maxFieldDepth stops fields that contain themselves.
const maxFieldDepth = 250

// An object is a table of a flatbuffer.
type object struct {
	flatbuffers.Table
	// room is how many more elements the vectors may have in all. It bounds the walk even where vectors are shared.
	room *int
}

func rootOf(buffer []byte) object {
	return object{Table: flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}, room: new(len(buffer))}
}

func slotOffset(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

func (o object) at(reference flatbuffers.UOffsetT) object {
	o.Pos = o.Indirect(reference)
	return o
}

func (o object) child(slot int) object {
	offset := flatbuffers.UOffsetT(o.Offset(slotOffset(slot)))
	if offset == 0 {
		panic("a part of its metadata is missing")
	}
	return o.at(o.Pos + offset)
}

// vector returns where each element of a vector lies.
func (o object) vector(slot, elementSize int) (elements []flatbuffers.UOffsetT) {
	offset := flatbuffers.UOffsetT(o.Offset(slotOffset(slot)))
	if offset == 0 {
		return nil
	}
	start, count := int(o.Vector(offset)), o.VectorLen(offset)
	*o.room -= count
	if *o.room < 0 || start+count*elementSize > len(o.Bytes) {
		panic("its metadata counts more than it holds")
	}
	for i := range count {
		elements = append(elements, flatbuffers.UOffsetT(start+i*elementSize))
	}
	return elements
}

// checkMessage returns the size of the message's body.
func checkMessage(metadata []byte) (bodySize int64) {
	message := rootOf(metadata)
	message.vector(messageMetadata, offsetSize)
	switch message.GetByteSlot(slotOffset(messageHeaderType), 0) {
	case schemaHeader:
		checkSchema(message.child(messageHeader))
	case dictionaryHeader:
		checkBatch(message.child(messageHeader).child(dictionaryBatch))
	case batchHeader:
		checkBatch(message.child(messageHeader))
	}
	bodySize = message.GetInt64Slot(slotOffset(messageBodySize), 0)
	if bodySize < 0 {
		panic("a message has a negative size")
	}
	return bodySize
}

func checkSchema(schema object) {
	schema.vector(schemaMetadata, offsetSize)
	checkFields(schema, schemaFields, 0)
}

func checkFields(parent object, slot, depth int) {
	if depth > maxFieldDepth {
		panic("its fields are nested too deeply")
	}
	for _, reference := range parent.vector(slot, offsetSize) {
		field := parent.at(reference)
		field.vector(fieldMetadata, offsetSize)
		checkFields(field, fieldChildren, depth+1)
	}
}

func checkBatch(batch object) {
	buffers := len(batch.vector(batchBuffers, bufferSize))
	for _, count := range batch.vector(batchVariadicCounts, countSize) {
		if batch.GetUint64(count) > uint64(buffers) {
			panic("a column counts more buffers than its batch has")
		}
	}
}

// checkFooter returns the offsets of a file's dictionaries and batches.
func checkFooter(encoded []byte) (dictionaries, batches []int64) {
	footer := rootOf(encoded)
	footer.vector(footerMetadata, offsetSize)
	checkSchema(footer.child(footerSchema))
	offsetsIn := func(slot int) (offsets []int64) {
		for _, block := range footer.vector(slot, blockSize) {
			offsets = append(offsets, footer.GetInt64(block))
		}
		return offsets
	}
	return offsetsIn(footerDictionaries), offsetsIn(footerBatches)
}
