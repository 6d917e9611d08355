package splits

import (
	"strings"
	"testing"

	kit "github.com/tfarrow/tfarrow/testdata/testkit"
)

// outline shortens a list to its splits and files.
func outline(list string) string {
	_, entries, _ := strings.Cut(list, "data_files:")
	return strings.Join(strings.Fields(strings.NewReplacer(`- split:`, "|", "path:", "", `- "`, "", `"`, "").Replace(entries)), " ")
}

func TestOnlyAWrongGuessIsMended(t *testing.T) {
	for files, want := range map[string]string{
		"a.p b.p":                                               "",
		"train.p my_test_0.p dev-1.p":                           "",
		"k=my_test/train.p k=my_train/a.p":                      "",
		"contest.p training_1.p":                                "| other contest.p | train training_1.p",
		"train__train.p test__a.p":                              "| test test__a.p | train train__train.p",
		"train__a.p extra__a.p":                                 "| extra extra__a.p | train train__a.p",
		"Train__a.p Test__a.p":                                  "| test Test__a.p | train Train__a.p",
		"x-test_a.tfrecord-0-of-1.p x-test_b.tfrecord-0-of-1.p": "| test_a x-test_a.tfrecord-0-of-1.p | test_b x-test_b.tfrecord-0-of-1.p",
		"x-train_set.tfrecord-0-of-1.p x-test_1.tfrecord-0-of-1.p x-test_2.tfrecord-0-of-1.p": "",
		"a.p dev.p":                           "| train a.p | validation dev.p",
		"test_set-train.p test_set-test.p":    "| test test_set-test.p | train test_set-train.p",
		"train.p x-more.tfrecord-0-of-1.p":    "| more x-more.tfrecord-0-of-1.p | train train.p",
		"train.p all__[a]*.p a-b__.p a_b__.p": "| a_b_ a-b__.p | a_b a_b__.p | all_ all__[[]a][*].p | train train.p",
	} {
		kit.Equal(t, []string{outline(List(strings.Fields(files), func(string) bool { return false }))}, []string{want})
	}
}

func TestTheSplitsOfTFDSKeepTheirNames(t *testing.T) {
	for files, want := range map[string]string{
		"train-00000-of-00001.p test-00000.p":      "",
		"dev-00000-of-00001.p":                     "| dev dev-00000-of-00001.p",
		"test-00000.p test_2-00000.p only-00001.p": "| only only-00001.p | test test-00000.p | test_2 test_2-00000.p",
	} {
		kit.Equal(t, []string{outline(List(strings.Fields(files), func(string) bool { return true }))}, []string{want})
	}
}
