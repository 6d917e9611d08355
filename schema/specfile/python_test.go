package specfile

import (
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

var pythonFeatures = map[string]string{
	"tf.io.FixedLenFeature([], tf.int64, -9223372036854775808)":                                                  "'fixed_len', 'dtype': 'int64', 'default': -9223372036854775808",
	"FixedLenFeature(dtype='float32', shape=N * 2 - 7 // -2, default_value=-0.)":                                 "'fixed_len', 'dtype': 'float32', 'shape': [10], 'default': -0",
	"FixedLenFeature(tf.TensorShape([N] + [1]), np.int64, np.zeros((N, 1), dtype=np.int64))":                     "'fixed_len', 'dtype': 'int64', 'shape': [3, 1], 'default': [0, 0, 0]",
	"FixedLenFeature(shape=[4], dtype=tf.float32, default_value=array([ nan, -inf,\n 1e-3, 2.], dtype=float32))": "'fixed_len', 'dtype': 'float32', 'shape': [4], 'default': ['NaN', '-Infinity', 0.001, 2]",
	"FixedLenFeature((2,), tf.float32, [float('nan'), np.float32(1 / 4)])":                                       "'fixed_len', 'dtype': 'float32', 'shape': [2], 'default': ['NaN', 0.25]",
	`FixedLenFeature([2], tf.string, 1 * [b'\xff', "é"])`:                                                        "'fixed_len', 'dtype': 'bytes', 'shape': [2], 'default': [{'base64': '/w=='}, 'é']",
	"FixedLenFeature([2**3 // 4], tf.int64, [10_000, False])":                                                    "'fixed_len', 'dtype': 'int64', 'shape': [2], 'default': [10000, 0]",
	"FixedLenFeature([2], tf.string, [u'x', np.bytes_(b'y')])":                                                   "'fixed_len', 'dtype': 'bytes', 'shape': [2], 'default': ['x', 'y']",
	"FixedLenFeature([2], tf.int64, np.ones(2, int) * -2 ** 2)":                                                  "'fixed_len', 'dtype': 'int64', 'shape': [2], 'default': [-4, -4]",
	"FixedLenFeature([], <dtype: 'float32'>, <tf.Tensor: shape=(), dtype=float32, numpy=0.5>)":                   "'fixed_len', 'dtype': 'float32', 'default': 0.5",
	"FixedLenFeature([2], tf.float32, [np.ones((), '<f4'), np.array(0 ** 2, np.float_)])":                        "'fixed_len', 'dtype': 'float32', 'shape': [2], 'default': [1, 0]",
	"FixedLenSequenceFeature([], tf.int64, True, 9)":                                                             "'fixed_len_sequence', 'dtype': 'int64', 'allow_missing': true, 'default': 9",
	"SparseFeature(['i', 'j'], 'x', tf.string, (1 << 40, 2), True)":                                              "'sparse', 'dtype': 'bytes', 'index_keys': ['i', 'j'], 'size': [1099511627776, 2], 'already_sorted': true",
	"RaggedFeature(tf.int64, None, (R.ValueRowIds('r'), R.UniformRowLength(N)), tf.int64, validate=False)":       "'ragged', 'dtype': 'int64', 'row_splits_dtype': 'int64', 'partitions': [{'value_rowids': 'r'}, {'uniform_row_length': 3}]",
}

const pythonPrelude = `"""A docstring."""
from tensorflow.io import (FixedLenFeature,
                           RaggedFeature)
import numpy as np; N = 3
R = tf.io.RaggedFeature
`

func TestPythonFeatures(t *testing.T) {
	for source, want := range pythonFeatures {
		same(t, kit.Must(load(t, "s.py", pythonPrelude+"{'x': "+source+"}", ""))(t), "{'features': [{'name': 'x', 'kind': "+want+"}]}")
	}
}

func TestPythonDicts(t *testing.T) {
	const v = "VarLenFeature(tf.int64)"
	const a, b = "{'name': 'a', 'kind': 'var_len', 'dtype': 'int64'}", "{'name': 'b', 'kind': 'var_len', 'dtype': 'int64'}"
	for _, source := range []string{
		"important = dict(b=V, a=V)\nprint(important)", "OrderedDict([('b', V), ('a', V)])", "OrderedDict({'b': V, 'a': V})",
		"s = {'b': V}\ns['a'] = V\ns", "\tone = V\n\treturn {'b': one, 'a': one}",
	} {
		same(t, kit.Must(load(t, "s.py", strings.ReplaceAll(source, "V", v), ""))(t), "{'features': ["+b+","+a+"]}")
	}
	ranking := "example_feature_spec = {'b': " + v + "}\ncontext_feature_spec = {'a': " + v + "}"
	same(t, kit.Must(load(t, "s.py", ranking, schema.RankingEIE))(t), "{'format': 'ranking_eie', 'features': ["+a+"], 'example_features': ["+b+"]}")
	_, err := load(t, "s.py", ranking, "")
	kit.Mentions(t, err, "need a ranking format")
	_, err = load(t, "s.py", "train = {'a': "+v+"}\n\ntest = {'b': "+v+"}", "")
	kit.Mentions(t, err, "line 1", "several dicts")
}

func TestPythonThatIsNotUnderstoodGivesItsLine(t *testing.T) {
	dense := func(rest string) string { return "{'x': FixedLenFeature(" + rest + ")}" }
	for source, want := range map[string]string{
		"{'x' VarLenFeature(tf.int64): 1}":          "want ':'",
		"{'x': VarLenFeature(tf.int64)":             "{ is never closed",
		"{'x': 'float', 'y': 'int'}":                "leave out --spec",
		"{'x': VarLenFeature(tf.int64), 'y': 3}":    `"y" must be a feature`,
		"{1: VarLenFeature(tf.int64)}":              "name must be a string, found 1",
		"VarLenFeature(tf.int64)":                   "in no dict",
		dense("[SIZE], tf.int64"):                   "as in `SIZE = 128`",
		dense("[None], tf.int64"):                   "must be integers that fit an int64, found None",
		dense("[], tf.float64"):                     "records hold only float32, int64 and strings; write the stored type, such as tf.float32, and use --decode",
		dense("[], tf.int64, default=0"):            "do not fit FixedLenFeature(shape, dtype, default_value)",
		dense("[]"):                                 "needs the argument dtype",
		dense("[9], tf.int64, [[0] * 9999] * 9999"): "pass the limit",
		dense("[9], tf.int64, np.zeros(1 << 40)"):   "pass the limit",
		dense("[9], tf.int64, array([0, ..., 0])"):  "numpy cut an array short",
		dense("1 << 62 << 2, tf.int64"):             "fit an int64",
		dense("1" + strings.Repeat("+1", 100_000)):  "nested too deeply",
		strings.Repeat("[", 100_000):                "nested deeper",
		// Starlark would give other values than Python for these.
		dense("[], tf.float32, 1 // 0.1"):            "not supported",
		dense("[], tf.string, 'é'[0]"):               "not ASCII",
		dense("[], tf.string, str([1, 'a'])"):        "not supported",
		dense("[], tf.string, str(1e6)"):             "not supported",
		dense("[], tf.int64, 1 if True == 1 else 0"): "not supported",
		dense("[], tf.int64, list({2, 1})[0]"):       "no fixed order",
	} {
		_, err := load(t, "s.py", pythonPrelude+source, "")
		kit.Mentions(t, err, "s.py", "line 6:", want)
	}
}

func TestADefaultMayHaveAsManyValuesAsTheLimit(t *testing.T) {
	spec := kit.Must(load(t, "s.py", "{'x': FixedLenFeature([1 << 22], tf.float32, [0.] * (1 << 22))}", ""))(t)
	kit.Equal(t, []string{outline(spec)}, []string{"x[4194304]"})
}

func TestPassingTheDictIsTheLastAdvice(t *testing.T) {
	for source, isAdvised := range map[string]bool{"[N], tf.int64": false, "[], tf.float64": false, "sizes(), tf.int64": true} {
		_, err := load(t, "s.py", "{'x': FixedLenFeature("+source+")}", "")
		if strings.Contains(err.Error(), "pass the dict itself") != isAdvised {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestPythonThatLoopsOrGrowsIsRefused(t *testing.T) {
	for _, source := range []string{
		"while True: pass",
		"spec.update(dict(range(10**18)))",
		"a = (0,)\nfor i in range(99): a = (a, a)\nspec['n'] = RaggedFeature(tf.int64, validate=[a])",
		strings.Repeat("a = 1\n", 200_000),
		"for i in range(10**6):\n for j in range(10**6): n = i + j",
		"s = 'x'\nfor i in range(99): s += s\nspec[s] = $()",
		"n = 2\nfor i in range(99): n *= n\nspec['n'] = $(n)",
		"all = []\nwhile True: all.append([0] * 10**6)",
		"def f(n): return f(n + 1) + f(n + 1) if n < 50 else 0\nspec['n'] = $(f(0))",
		"f = lambda: f()\nspec['n'] = $(f())",
		"a = [0]\nfor i in range(99): a = [a, a]\nspec['n'] = FixedLenFeature([1], tf.int64, a)",
		"spec.update({str(i): $() for i in range(10**9)})",
	} {
		_, err := load(t, "s.py", expand("spec = {'a': $()}\n"+source), "")
		kit.Mentions(t, err, "s.py: invalid spec: line ")
	}
}

func TestPythonWarnings(t *testing.T) {
	for source, want := range map[string]string{
		"spec = {'a': $()}\nlabel = 'y', $()":                                   "s.py: line 2: a feature is left out",
		"spec, label = {'a': $()}, $()":                                         "line 1: a feature is left out",
		"spec = {'a': $()}\nlabel = $(N)\nparse_example(x, spec)":               "line 2: a feature is left out",
		"context_features = {'a': $()}\nsteps = {'b': $(),\n 'c': $()}":         "line 2; line 3: a feature is left out",
		"{'a': FixedLenFeature([1], tf.float32, array([0.33333334]))}":          "line 1: numpy may have rounded",
		"{'a': FixedLenFeature([1], tf.float32, array([0.25], dtype=float32))}": "",
		"base = {'a': $()}\nspec = {**base, 'b': $()}":                          "",
	} {
		var warnings []string
		kit.Must(loaderOf(expand(source), &warnings).Load("s.py"))(t)
		if len(warnings) != min(len(want), 1) {
			t.Errorf("%s: got the warnings %q", source, warnings)
		}
		kit.Mentions(t, warnings, want)
	}
}

func TestNotebook(t *testing.T) {
	notebook := func(last string) string {
		return expand(`{"cells": [
			{"cell_type": "markdown", "source": "It's {open"},
			{"cell_type": "code", "source": ["!pip install x's\n", "%matplotlib inline\n", "N = 2"]},
			{"cell_type": "code", "source": "%%writefile other.py\nN=3"},
			{"cell_type": "code", "source": ["%%time\n", "spec = {'a': $(` + last + `)}"]}], "nbformat": 4}`)
	}
	kit.Equal(t, []string{outline(kit.Must(load(t, "n.ipynb", notebook("N"), ""))(t))}, []string{"a[2]"})
	_, err := load(t, "n.ipynb", notebook("M"), "")
	kit.Mentions(t, err, "cell 4, line 2", "M is not known")
	_, err = load(t, "n.ipynb", "spec = {}", "")
	kit.Mentions(t, err, "not a Jupyter notebook")
}
