package arrowconv

import "github.com/tfarrow/tfarrow/arrowconv/internal/diagnose"

// Warnings collects what is no error, but may not be what the user meant: a
// key that no record has, feature lists or ranking items that are left out, and
// names that other tools refuse. The zero value is ready for [WithWarnings].
// Readers of one spec may share it, to be judged as one job.
type Warnings struct{ log diagnose.Log }

// All returns the warnings for the records so far.
func (w *Warnings) All() (all []Warning) {
	for _, found := range w.log.Warnings() {
		all = append(all, Warning{Kind: WarningKind(found.Kind), Feature: found.Feature, Count: found.Count, Message: found.Message})
	}
	return all
}

// List returns the messages of [Warnings.All].
func (w *Warnings) List() (messages []string) {
	for _, warning := range w.All() {
		messages = append(messages, warning.Message)
	}
	return messages
}

// A Warning is one finding. Its kind says what Feature and Count are, if it has them.
type Warning struct {
	Kind    WarningKind
	Feature string
	Count   int64
	// Message is one line, and its words may change. It may hold names from the data, which are not escaped for a terminal.
	Message string
}

// A WarningKind says what a [Warning] is about. Later releases may add kinds.
type WarningKind string

// The kinds.
const (
	// WarnKeyNotFound is a key of the spec, in Feature, that no record has; Count is 1.
	// After 20 of them, one warning without a Feature has the Count of the others.
	WarnKeyNotFound = WarningKind(diagnose.KeyNotFound)
	// WarnKeysLeftOut is keys that records have and a job's given spec does not read. The first by name is in Feature.
	WarnKeysLeftOut = WarningKind(diagnose.KeysLeftOut)
	// WarnUnknownFields is fields that records have and their protobuf schema lacks. The message of the first is in Feature.
	WarnUnknownFields = WarningKind(diagnose.UnknownFields)
	// WarnNoValues is an inferred column, in Feature, that is null in every row.
	WarnNoValues = WarningKind(diagnose.NoValues)
	// WarnListsLeftOut is Count records with feature lists that the format does not read.
	WarnListsLeftOut = WarningKind(diagnose.ListsLeftOut)
	// WarnItemsCut is Count ranking items that the spec's ListSize cut off.
	WarnItemsCut = WarningKind(diagnose.ItemsCut)
	// WarnNoRows is Count records whose exploded lists gave no row.
	WarnNoRows = WarningKind(diagnose.NoRows)
	// WarnCaseClash is a column, in Feature, whose name differs from an earlier one only by case.
	WarnCaseClash = WarningKind(diagnose.CaseClash)
	// WarnNotPictures is a feature, in Feature, that is read as an image and has a value which is no known kind of picture.
	WarnNotPictures = WarningKind(diagnose.NotPictures)
	// WarnOtherMessages is Count records that inference found to be protobuf messages of no known format.
	WarnOtherMessages = WarningKind(diagnose.OtherMessages)
	// WarnOther has only its message, such as one about an input or an output.
	WarnOther = WarningKind(diagnose.Other)
)
