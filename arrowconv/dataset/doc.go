// Package dataset runs whole jobs: all that the commands do, for a Go program.
//
// [Convert] lists the inputs, checks the outputs, settles one spec for all
// shards, converts, and commits. Nothing appears under its final name until it
// is whole, and a directory that was interrupted can be resumed:
//
//	report, err := dataset.Convert(ctx, dataset.Job{Inputs: []string{"data/"}, Output: "out/", Resume: true})
//
// [NewReader] gives a job's rows as batches, and [Read] to a function. [Open] takes arrowconv's options in place of a job.
// [Check] looks for faults. [Spec], [Inspect] and [Survey] stop before the conversion.
// [NewPlan] cuts a job into tasks for a cluster. [Reverse] writes tables back to TFRecord.
//
// The package links no object store's SDK. For s3:// and gs://, give a job its Stores:
//
//	job.Stores = map[string]storage.Store{"s3://": s3.New(storage.BucketOptions{})}
//
// The package prints nothing: progress, skipped records and warnings go to a
// [Job]'s callbacks. Its messages name the commands' flags, and each field of
// Job says which flag it is.
package dataset
