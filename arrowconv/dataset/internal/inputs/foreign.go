package inputs

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/refusal"
)

// savedDatasetFiles lie at the top of a folder from tf.data.Dataset.save.
var savedDatasetFiles = []string{"snapshot.metadata", "dataset_spec.pb"}

// checkSavedDataset refuses such a folder. Its shards are framed as TFRecord files are, so their own error would not say what they are.
func checkSavedDataset(all []Input) error {
	for _, in := range all {
		folder, name := filepath.Split(in.Name)
		if slices.Contains(savedDatasetFiles, name) {
			return refusal.Errorf("%s is a folder from tf.data.Dataset.save, which holds bare tensors and no Examples; "+
				"load it with tf.data.Dataset.load, and write its elements as Examples", filepath.Clean(folder))
		}
	}
	return nil
}

// checkOneFormat refuses a shard that was found in a directory beside its twin in another format, as TFDS's convert_format leaves them.
func checkOneFormat(all []Input) error {
	found := make(map[string]bool)
	for _, in := range all {
		found[in.Name] = !in.isArgument
	}
	for _, in := range all {
		at := strings.LastIndex(in.Name, ".array_record-")
		if at < 0 || in.isArgument {
			continue
		}
		if twin := in.Name[:at] + strings.Replace(in.Name[at:], "array_record", "tfrecord", 1); found[twin] {
			return refusal.Errorf("%s and %s are one shard in two formats, so its rows would come twice; "+
				"give the folder with --tfds, or one format with a pattern such as '*.tfrecord-*'", twin, in.Name)
		}
	}
	return nil
}
