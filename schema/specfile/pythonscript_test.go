package specfile

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tfarrow/tfarrow/schema"
	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

var shorthand = regexp.MustCompile(`\$\(((?:[^()]|\([^()]*\))*)\)`)

// expand writes $(2, 3) as a dense feature of that shape, and drops a first empty line.
func expand(source string) string {
	return shorthand.ReplaceAllString(strings.TrimPrefix(source, "\n"), "tf.io.FixedLenFeature([$1], tf.int64)")
}

// outline lists a spec's format, unless it is the plain one, and its names and shapes.
func outline(spec *schema.Spec) string {
	var words []string
	if spec.Format != "" && spec.Format != schema.Example {
		words = append(words, string(spec.Format))
	}
	for i, features := range [][]schema.Feature{spec.Features, spec.FeatureLists, spec.ExampleFeatures} {
		for _, f := range features {
			words = append(words, []string{"", "steps:", "items:"}[i]+f.Name+strings.TrimSuffix(fmt.Sprint(f.Shape), "[]"))
		}
	}
	return strings.Join(words, " ")
}

// pythonScripts have the outlines of their specs.
var pythonScripts = map[string]string{
	`
import tensorflow.compat.v1 as flow
from tensorflow.keras import layers
SHAPE = [2]
layers.Input(SHAPE), flow.reshape(x, SHAPE), x.set_shape(SHAPE), logger.info('%s', SHAPE)
spec = {'a': $(*SHAPE)}
decoder = slim.tfexample_decoder.TFExampleDecoder(spec, handlers)`: "a[2]",
	"spec = {'a': $()}\nparse_example(x, spec)\nother.add_label(spec)":                                                                 "a",
	"from config import *\nN = 2\nspec = {'a': $(N)}":                                                                                  "a[2]",
	"class C:\n  names = 'ab'\n  spec = {name: $() for name in names}":                                                                 "a b",
	"NAMES = ['a']\nNet(inputs=len(NAMES) + FLAGS.extra), display(NAMES), other.log(f'{NAMES}')\nspec = {name: $() for name in NAMES}": "a",
	"class C: pass\nspec = {'a': $(2 if C() else 3)}":                                                                                  "a[2]",
	"spec = {'a': $()}\nwith suppress(KeyError):\n  spec['b'] = $()":                                                                   "a b",
	"class R(Base):\n def spec(self):\n  self.config.size = 5\n  return {'a': $(self.config.size)}":                                    "a[5]",
	`
spec = {}
for i, (name, size) in enumerate(zip('ab', (2, 3)), start=1):
    spec[f'{name}{i:02}'] = $(size)
else:
    spec['c'] = $()`: "a01[2] b02[3] c",
	`
spec, n = {}, 0
while True:
    n += 1
    if n == 2: continue
    elif n > 3: break
    spec['f%d' % n] = $(n)
del spec['f1']`: "f3[3]",
	`
base = {'a': $(), 'b': $()}
spec = base.copy()
spec.pop('a')
spec |= {'c': $()}`: "b c",
	`
base = {'a': $()}
spec = {}
for key, feature in base.items():
    spec['x/' + key] = feature`: "x/a",
	`
spec = {'old': $()}
spec = {'new': $()}`: "new",
	`
from tensorflow.io import FixedLenFeature as Dense
io = tf.io
spec = dict(a=Dense([], 'int64'), b=io.FixedLenFeature([1], tf.int64))`: "a b[1]",
	`
def dense(*shape, **options):
    return FixedLenFeature(list(shape), tf.int64, **options)
def make(size, unused, label=True):
    spec = {'a': dense(size, 2, default_value=0)}
    if label:
        spec['y'] = dense()
    return spec
parsed = tf.io.parse_example(records, make(3, FLAGS.other))`: "a[3 2] y",
	`
def _decode(record, features):
    example = tf.parse_single_example(record, features)
    for name in list(example.keys()):
        example[name] = tf.to_int32(example[name])
    return example
def builder(path, seq_length, is_training):
    name_to_features = {'ids': $(seq_length)}
    def input_fn(params):
        d = tf.data.TFRecordDataset(path)
        if is_training:
            d = d.repeat()
        return d.map(lambda record: _decode(record, name_to_features))
    return input_fn
def main(_):
    if not FLAGS.train:
        raise ValueError('nothing to do')
    estimator.train(builder(FLAGS.path, 128, True))
    estimator.evaluate(builder(FLAGS.path, 128, False))
if __name__ == '__main__':
    tf.app.run()`: "ids[128]",
	`
def parse(record, size=4):
    return parse_single_example(record, {'a': $(size)})
dataset = dataset.map(parse)`: "a[4]",
	`
SPEC = {'a': $()}
def parse(record, spec):
    return parse_single_example(record, spec)
dataset = dataset.map(functools.partial(parse, spec=SPEC))`: "a",
	`
FLAGS = flags.FLAGS
FLAGS.width = 7
spec = {'a': $(FLAGS.width)}`: "a[7]",
	`
class Base:
    SIZE = 2
    def __init__(self, extra):
        self.names = ['a']
        self.names.append(extra)
    @property
    def spec(self):
        return {name: $(self.SIZE) for name in self.names}
class Reader(Base):
    SIZE = 3
    def __init__(self, path):
        super().__init__('b')
        self.file = open(path)
    def parse(self, record):
        return parse_example(record, self.spec)`: "a[3] b[3]",
	`
class Reader:
    def parse(self, record):
        return parse_example(record, self.spec)
    def setup(self):
        self.spec = {'a': $()}`: "a",
	`
class Size:
    def __init__(self, n): self.n = n
small, large = Size(1), Size(9)
spec = {'a': $(small.n, large.n)}`: "a[1 9]",
	`
def configure():
    global N
    N = 5
N = 1
configure()
spec = {'a': $(N)}`: "a[5]",
	`
if mode == 'train':
    spec = {'a': $()}
else:
    raise ValueError(mode)`: "a",
	`
try:
    import foo
except ImportError:
    foo = None
try:
    spec = {'a': $()}
except Exception:
    spec = None
with open(path) as f:
    spec['b'] = $()`: "a b",
	`
size, path = 3, os.getcwd()
spec = {'a': $(size)}
print(spec, sorted(spec, key=order), np.random.choice(spec))
names = [name for name in spec if wanted(name)]
names.append('other')
parse_example(x, spec)`: "a[3]",
	`
spec = {'a': $()}
for step in range(10**6):
    loss = train(step)
while True:
    batch = next(batches)`: "a",
	`
def walk(tree, depth):
    for child in tree.children:
        walk(child, depth + 1)
    return parse_example(tree, {'a': $()})`: "a",
	"decoder = slim.TFExampleDecoder({'a': $()}, {'b': slim.Tensor('a')})":                                        "a",
	"parse = lambda x: parse_sequence_example(x, sequence_features={'t': FixedLenSequenceFeature([], tf.int64)})": "sequence_example steps:t",
	"tfr.data.parse_from_example_list(x, 5, {'q': $()}, {'d': $()})":                                              "ranking_elwc q items:d",
	`
def read():
    context_features = {'a': $()}
    sequence_features = {}
    return context_features, sequence_features`: "sequence_example a",
	`
ds.map(partial(tf.io.parse_single_sequence_example, sequence_features={'s': VarLenFeature(tf.int64)}))`: "sequence_example steps:s",
	`
from tensorflow.io import parse_sequence_example as batched
parse = batched if many else tf.io.parse_single_sequence_example
parse(x, None, {'s': VarLenFeature(tf.int64)})`: "sequence_example steps:s",
	`
N = 1
def parse(record, label=False):
    return parse_example(record, {'y' if label else 'a': $(N)})
train = ds.map(functools.partial(parse, label=True))
N = 2`: "y[1]",
	`
def configure():
    config = ConfigDict()
    config.model.n = 1
    return config
def override(model): model.n = 2
config = configure()
override(config.model)
spec = {'a': $(config.model.n)}`: "a[2]",
	`
names = []
def registered(name):
    names.append(name)
    return lambda f: f
def plain(f): return f
@registered('b')
@plain
def unused(): pass
@plain
def add(name): names.append(name)
add('a')
names.sort()
spec = {name: $(math.ceil(1.5)) for name in names if isinstance(name, (str, bytes))}`: "a[2] b[2]",
	`
@dataclass
class Config:
    size: int = 3
    depth: int = 1
    def __post_init__(self): self.depth *= 2
spec = {'a': $(Config(size=4).size, Config(4, 5).depth)}`: "a[4 10]",
	`
class Base:
    def __init__(self): self.__n = 1
    @property
    def n(self): return self.__n
    @n.setter
    def n(self, n): self.__n = 2 * n
    def spec(self): return {'a': $(self.n)}
    def parse(self, x): return parse_example(x, self.spec())
class Reader(Base):
    def spec(self):
        self.n = 4
        self.__n = 0
        return {**super().spec(), 'b': $()}
ds.map(Reader().parse)`: "a[8] b",
	`
def make(spec):
    def parse(x): return parse_example(x, spec)
    return parse
spec = {'a': $()}
parse = make(spec)
spec['b'] = $()
ds.map(parse)`: "a b",
	`
if IN_COLAB:
    !pip install "x \
        y's
files = !ls (
spec = {'a': $()}`: "a",
}

func TestPythonScripts(t *testing.T) {
	for source, want := range pythonScripts {
		spec, err := load(t, "s.py", expand(source), "")
		if err != nil {
			t.Errorf("%s\n%v", source, err)
		} else if got := outline(spec); got != want {
			t.Errorf("%s\ngot %s, want %s", source, got, want)
		}
	}
}

// pythonUnknowns have the parts of their errors.
var pythonUnknowns = map[string]string{
	"spec = {'a': $()}\nadd_label(spec)":                                                                                       "line 2: | handed to add_label | pass the dict itself",
	"spec = {'a': $()}\nschema = other.Schema()\nschema.update(spec)\nparse_example(x, spec)":                                  "line 3: | may change it",
	"import other\nspec = {'a': $()}\nother.write(spec)":                                                                       "line 3: | handed to other.write",
	"optional = contextlib.suppress(ImportError)\nspec = {'a': $()}\nwith optional:\n  import extra\n  spec['b'] = $()":        "line 4: | may raise",
	"n = 1\nclass C:\n  n = 2\n  spec = {f'{k}{n}': $() for k in 'a'}":                                                         "line 4: | class body",
	"n = 1\nclass C:\n  n = 2\n  spec = {'a': $(max([0], key=lambda _: n))}":                                                   "line 4:",
	"spec = other.with_label({'a': $()})":                                                                                      "line 1: | handed to other.with_label",
	"spec = {'a': $()}\nother.update(spec)\nparse_example(x, spec)":                                                            "line 2: | may change it",
	"spec = {'a': $()}\nrun(**{'specs': [spec]})\nparse_example(x, spec)":                                                      "line 2: | handed to run",
	"spec = {'a': $()}\npartial(other.add, spec)()\nparse_example(x, spec)":                                                    "line 2: | may change it",
	"import mine as tf\nspec = {'a': $()}\ntf.add(spec)":                                                                       "line 3: | handed to tf.add",
	"names = ['a', 'b']\nnp.random.shuffle(names)\nspec = {names[0]: $()}":                                                     "line 2: | handed to np.random.shuffle",
	"class C:\n  def __init__(self):\n    self.spec = {'a': $()}\n    extend(self)\nparse_example(x, C().spec)":                "line 4: | handed to extend",
	"def size(): return 2\nfrom config import *\nspec = {'a': $(size())}":                                                      "line 2: | import * may set it",
	"FLAGS.n = 2\nfrom config import *\nspec = {'a': $(FLAGS.n)}":                                                              "import * may set it",
	"class C:\n  def __len__(self): return 0\nspec = {'a': $(2 if C() else 3)}":                                                "line 3: | __len__",
	"class C:\n  def __bool__(self): return False\nspec = {'a': $()}\nif C(): spec['b'] = $()":                                 "line 4: | __bool__",
	"class C(Base): pass\nspec = {'a': $(2 if not C() else 3)}":                                                                "line 2: | __bool__",
	"from contextlib import suppress as quiet\nspec = {'a': $()}\nwith quiet(ImportError):\n  import extra\n  spec['b'] = $()": "line 4: | may raise",
	"N = 2\nclass C:\n  N = 3\n  spec = {name: $(N) for name in 'ab'}":                                                         "line 4: | class body",
	"{'a': VarLenFeature(tfrec.int64, -1)}":                                                                                    "do not fit VarLenFeature(dtype) | DALI",
	"names = features + ['y']\nspec = {name: $() for name in names}":                                                           "`features = [",
	"names = features or ['y']\nspec = {name: $() for name in names}":                                                          "`features = [",
	"dict.fromkeys(features, $())":                                                                                             "`features = ['a', 'b']`",
	"FLAGS = flags.FLAGS\nspec = {'a': $(FLAGS.width)}":                                                                        "line 2: | before line 2, as in `FLAGS.width = 128`",
	"args = parser.parse_args()\nspec = {'a': $(args.n)}":                                                                      "line 2: | `args.n = 128`",
	"a = {'a': $()}  b = {'b': $()}":                                                                                           "line 1: | not understood",
	"spec = {'a': $()}\n'b': $(),":                                                                                             "line 2",
	"spec = {'a': $()}\nelse:\n  spec['b'] = $()":                                                                              "line 2: | this else continues no statement",
	"{k: $(n) for k, n in sizes.items()}":                                                                                      "`sizes = {...}`",
	"{'a': VarLenFeature(label_type)}":                                                                                         "`label_type = tf.int64`",
	"names = FLAGS.names\nspec = {name: $() for name in names}":                                                                "line 1: | `FLAGS.names = ['a', 'b']`",
	"from config import SPEC\nparse_example(x, SPEC)":                                                                          "line 2: | `SPEC = {...}`",
	`
spec = {'a': $()}
for name in names:
    spec[name] = $()`: "line 2: | names is not known | `names = ['a', 'b']`",
	`
spec = {}
spec.update(load())
spec['a'] = $()`: "line 2: | the call load(...)",
	`
spec = {'a': $()}
spec = add_label(spec)`: "line 2: | add_label",
	`
spec = {'a': $()}
alias = spec
alias.pop(FLAGS.label)
parse_example(x, spec)`: "line 3: | `FLAGS.label = ",
	`
specs = {'train': {'a': $()}}
specs[mode]['y'] = $()
parse_example(x, specs['train'])`: "line 2: | mode is not known",
	`
spec = {'a': $()}
for each in [spec, other]:
    each.clear()`: "line 2: | other is not known",
	`
spec = {'a': $(), 'b': $()}
[spec.pop(name) for name in dropped]`: "line 2: | dropped is not known",
	`
shape = [2]
spec = {'a': FixedLenFeature(shape, tf.int64)}
shape.append(3)`: "line 3: | frozen",
	`
def make(seq_length=64):
    return {'a': $(seq_length)}`: "line 2: | parameter of make | `seq_length = 64`",
	`
def make(label):
    spec = {'a': $()}
    if not label:
        return spec
    spec['y'] = $()
    return spec`: "line 3: | `label = True`",
	`
spec = {}
for name in 'ab':
    if skipped(name):
        continue
    spec[name] = $()`: "line 3: | skipped",
	`
size = 1
for line in file:
    size += 1
spec = {'a': $(size)}`: "line 2: | file is not known",
	`
size = 1
try:
    import large
    size = 2
except ImportError:
    pass
spec = {'a': $(size)}`: "line 3: | may raise",
	`
SPEC = {'a': $()}
def parse(x):
    return parse_example(x, SPEC)
def add_label():
    SPEC['y'] = $()`: "line 4: | add_label may or may not be called",
	`
from config import SIZE
spec = {'a': $(SIZE)}`: "line 2: | it is imported",
	`
class Config:
    size = 3
    def __init__(self, **given):
        self.__dict__.update(given)
spec = {'a': $(Config(size=4).size)}`: "line 4: | self.__dict__",
	`
@gin.configurable
def make(size=3):
    return {'a': $(size)}
parse_example(x, make())`: "line 2: | the decorator configurable",
	`
size = 1
if (size := measure()): pass
spec = {'a': $(size)}`: "line 3: | size is not known",
	`
size = 1
match mode:
    case 'large': size = 2
spec = {'a': $(size)}`: "line 4: | match is not supported",
	`
def pairs():
    yield 'a', $()
spec = dict(pairs())`: "line 1: | yield",
	`
context_features = {'a': $()}
sequence_features = load()`: "line 2: | load",
	`
pairs = zip('ab', 'cd')
first = list(pairs)
spec = {a: $() for a, b in pairs}`: "line 3: | may be used up",
	`
one = $()
train = {'a': one}
test = {'a': one, 'b': $()}`: "several dicts | train (line 2); test (line 3) | --spec s.py:train",
	`
spec = {'a': $(), 'y': $()}
label = {'y': spec['y']}`: "several dicts",
	`
if training:
    parse_example(x, {'a': $()})
else:
    parse_example(x, {'b': $(N)})`: "2 (line 2); 4 (line 4), which cannot be worked out, since N is not known",
	`
class Config(NamedTuple):
    size: int = 3
spec = {'a': $(Config(size=4).size)}`: "line 3: | may set it",
	`
class Config:
    def __init__(self): self.names = ['a', 'y']
train = Config()
test = copy.deepcopy(train)
test.names.remove('y')
spec = {name: $() for name in train.names}`: "line 4: | copying an object",
	`
config.n = 1
config.merge_from_file(path)
spec = {'a': $(config.n)}`: "line 3: | config.merge_from_file(...) may set it",
	`
args.n = 1
setattr(args, name, 2)
spec = {'a': $(args.n)}`: "line 3: | setattr",
	`
names = ['a']
def add(into): into.append('y')
{'train': add}[mode](names)
spec = {name: $() for name in names}`: "line 3: | a function that is not known",
	`
names = ['a']
@logged
def add(): names.append('y')
add()
parse_example(x, {name: $() for name in names})`: "line 3: | the decorator logged",
	`
names = ['a', 'b']
random.Random(1).shuffle(names)
spec = {names[0]: $()}`: "line 2: | may change it",
	`
spec = {'a': $()}
dict.update(spec, more)`: "line 2:",
	`
N = 1
def parse(x): return parse_example(x, {'a': $(N)})
load(files, parse)
N = 2`: "2_1 (line 2, ending in \"a\" of shape [1]); 2_2 (line 2, ending in \"a\" of shape [2]) | s.py:2_1",
}

func TestASpecIsNeverGuessed(t *testing.T) {
	for source, want := range pythonUnknowns {
		spec, err := loaderOf(expand(source), nil).Load("s.py")
		if err == nil {
			t.Errorf("%s\ngot %s", source, outline(spec))
			continue
		}
		for part := range strings.SplitSeq(want, " | ") {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("%s\n%v\nwant %q", source, err, part)
			}
		}
	}
}

func TestANamePicksADict(t *testing.T) {
	source := expand(`
base = {'a': $()}
train = {**base, 'y': $()}
def serve(x):
    return parse_example(x, {'s': $()})
class Pairs:
    def __init__(self):
        self.context_features = {'c': $()}
        self.sequence_features = {'t': VarLenFeature(tf.int64)}
broken = {'b': $(N)}`)
	for name, want := range map[string]string{
		"base": "a", "train": "a y", "serve": "s", "4": "s", "Pairs": "sequence_example c steps:t", "self.context_features": "c",
	} {
		kit.Equal(t, []string{outline(kit.Must(loaderOf(source, nil).Load("s.py:" + name))(t))}, []string{want})
	}
	twice := expand("for n in 1, 2: parse_example(x, {'a': $(n)})")
	kit.Equal(t, []string{outline(kit.Must(loaderOf(twice, nil).Load("s.py:1_2"))(t))}, []string{"a[2]"})
	_, err := loaderOf(source, nil).Load("s.py:broken")
	kit.Mentions(t, err, "line 9", "N is not known")
	_, err = loaderOf(source, nil).Load("s.py:trian")
	kit.Mentions(t, err, `no dict of features goes by "trian"`, "train (line 2)")
}
