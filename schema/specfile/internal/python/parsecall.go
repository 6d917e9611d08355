package python

import (
	"cmp"

	"go.starlark.net/starlark"

	"github.com/tfarrow/tfarrow/schema"
	"github.com/tfarrow/tfarrow/schema/specfile/internal/pyeval"
)

// A parseFunction is one of TensorFlow's or TensorFlow Ranking's that is given a spec.
type parseFunction struct {
	format   schema.Format
	position int // of the first dict among its arguments, or -1 if they are known only by name
	sections []parseParameter
}

type parseParameter struct {
	name    string
	section section
}

var (
	exampleParameters  = []parseParameter{{"features", context}}
	sequenceParameters = []parseParameter{{"context_features", context}, {"sequence_features", steps}}
	rankingParameters  = []parseParameter{{"context_feature_spec", context}, {"example_feature_spec", items}}
)

var parseFunctions = map[string]parseFunction{
	"parse_example":                 {"", 1, exampleParameters},
	"parse_single_example":          {"", 1, exampleParameters},
	"parse_example_dataset":         {"", 0, exampleParameters},
	"make_batched_features_dataset": {"", 2, exampleParameters},
	"read_batch_features":           {"", 2, exampleParameters},
	"parse_sequence_example":        {schema.SequenceExample, 1, sequenceParameters},
	"parse_single_sequence_example": {schema.SequenceExample, 1, sequenceParameters},
	"parse_from_tf_example":         {schema.RankingExample, 1, rankingParameters},
	"parse_from_example_list":       {schema.RankingELWC, 2, rankingParameters},
	"parse_from_example_in_example": {schema.RankingEIE, 2, rankingParameters},
	"parse_from_sequence_example":   {schema.RankingSequence, 2, rankingParameters},
}

func hasParseFunction(expr tokens) bool {
	for name := range expr.Names {
		if isParseFunction(name) {
			return true
		}
	}
	return false
}

func isParseFunction(name string) bool { return parseFunctions[name].sections != nil }

// parseFunctionAt returns the name of the one that a path stands for, or "".
func (m *machine) parseFunctionAt(path string) string {
	if isParseFunction(lastName(path)) {
		return lastName(path)
	}
	v, attributes := m.frame.scope.lookup(path)
	if u, ok := v.(*unknown); ok && len(attributes) == 0 {
		return u.parseFunction
	}
	return ""
}

// noteParseCall adds the candidate that a call of another file's function gives, and reports whether it is a parse call.
// One that is given only parameters shows nothing: its callers are elsewhere.
func (m *machine) noteParseCall(name string, line int, given arguments) bool {
	function, isListed := parseFunctions[name]
	if !isListed && given.at(-1, "example_feature_spec") != nil { // build_ranking_dataset and its like
		function = parseFunction{position: -1, sections: rankingParameters}
	}
	if steps := given.at(-1, "sequence_features"); !isListed && steps != nil && m.mayHoldFeatures(steps) {
		function = parseFunction{format: schema.SequenceExample, position: -1, sections: sequenceParameters}
	}
	call := &candidate{line: line, format: function.format}
	isTelling := false
	for i, parameter := range function.sections {
		position := function.position
		if position >= 0 {
			position += i
		}
		switch v := given.at(position, parameter.name).(type) {
		case *starlark.Dict:
			m.spend(v.Len() * pyeval.StepsOfOperation)
			call.add(parameter.section, v)
			if found := m.found.of(v); found != nil {
				call.names = append(call.names, found.names...)
			}
			isTelling = true
		case *unknown:
			call.cause = cmp.Or(call.cause, v.usedLike("{...}"))
			isTelling = isTelling || !v.isParameter
		case nil:
			call.cause = cmp.Or(call.cause, given.others)
		}
	}
	if isTelling {
		call.names = append(m.frame.names(), call.names...)
		m.found.calls = append(m.found.calls, call)
	}
	return function.sections != nil
}
