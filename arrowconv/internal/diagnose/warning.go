package diagnose

// A Warning reaches users as an arrowconv.Warning, which describes the fields.
type Warning struct {
	Kind    Kind
	Feature string
	Count   int64
	Message string
}

// A Kind is an arrowconv.WarningKind.
type Kind string

// The kinds.
const (
	Other         Kind = "other"
	KeyNotFound   Kind = "key_not_found"
	KeysLeftOut   Kind = "keys_left_out"
	UnknownFields Kind = "unknown_fields"
	NoValues      Kind = "no_values"
	ListsLeftOut  Kind = "lists_left_out"
	ItemsCut      Kind = "items_cut"
	NoRows        Kind = "no_rows"
	CaseClash     Kind = "case_clash"
	NotPictures   Kind = "not_pictures"
	OtherMessages Kind = "other_messages"
)
