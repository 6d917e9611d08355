// Package storage is where a job's files live: one narrow interface, [Store],
// and the [Local] file system behind it. The packages s3 and gcs below this one
// have the object stores, so that a program links only the SDKs that it wants.
//
// A Store promises two things. A file is read as it was when it was listed, or
// the reading fails. And a file that is written appears whole, or not at all.
// How it appears is the store's own affair: a file system renames it, and an
// object store finishes an upload.
package storage

import (
	"context"
	"errors"
	"io"
	"time"
)

// ErrChanged is wrapped by the error for a file that is no longer the version that was asked for.
var ErrChanged = errors.New("the file has changed since it was listed")

// ErrLocked is wrapped by the error for a folder that someone else has locked.
var ErrLocked = errors.New("the folder is locked")

// Kind is what a path stands for.
type Kind uint8

// The kinds.
const (
	File Kind = iota
	Folder
	// Stream is a pipe or a device. It has no size and no version, and its bytes pass only once.
	Stream
	// Link is a link that was not followed: any link in a listing, and from Stat one that leads nowhere.
	Link
)

// Info describes what is at a path.
type Info struct {
	Path string
	Kind Kind
	Size int64
	// Version, together with Size, changes whenever a file's contents do.
	Version string
	// ID is the same for all names of one file or folder. It is empty if the store cannot tell.
	ID string
}

// A Store holds files. Its methods may be called from several goroutines, and
// their errors wrap fs.ErrNotExist for a path that leads to nothing, and
// fs.ErrPermission for a request that the caller is not allowed.
type Store interface {
	// List returns what lies directly in a folder, sorted by name.
	List(ctx context.Context, folder string) ([]Info, error)
	// Stat describes one path, and follows links.
	Stat(ctx context.Context, path string) (Info, error)
	// Open reads a file as List or Stat described it, for as long as ctx lasts.
	// If the file is or becomes another version, Open or a read fails with [ErrChanged].
	Open(ctx context.Context, file Info) (Reader, error)
	// Create starts a file, and any folders that lead to it. Without replace,
	// Commit fails with fs.ErrExist if the path is taken by then.
	Create(ctx context.Context, path string, replace bool) (Writer, error)
	// Remove deletes a file or an empty folder, durably.
	Remove(ctx context.Context, path string) error
}

// A Reader reads one version of a file. It may be closed during a read. Only
// io.EOF itself is the end; an error that wraps it is a failure.
type Reader interface {
	io.ReadCloser
	io.ReaderAt
}

// A Writer writes a file that nobody sees until Commit. A [Stream] is the
// exception: it gets the bytes as they are written.
type Writer interface {
	io.Writer
	// Sync ends the writing, and does all that can be done before the file
	// appears. A caller with several files syncs them all before it commits any.
	Sync() error
	// Commit syncs if that is still to do, and makes the file appear, whole and
	// durable. It fails once Create's context has ended.
	Commit() error
	// Abort drops the file unless it was committed, and leaves an older one at
	// its path as it was. It may be called at any time, from any goroutine.
	Abort()
}

// A FileSystem is a Store that has links and real folders, and in which a
// killed process leaves things behind. A job uses these methods where they exist.
type FileSystem interface {
	Store
	// Resolve returns the absolute path that writing to path would reach, with
	// every link followed. The file and its folders need not exist.
	Resolve(path string) (string, error)
	// Lock keeps others from locking a folder until unlock is called or the
	// process ends, or fails with [ErrLocked]. It makes a missing folder, which
	// unlock removes if it is still empty. Where there are no locks, it succeeds.
	Lock(folder string) (unlock func(), err error)
	// Sweep removes what unfinished Writers left of the file at path or, if that
	// is a folder, of every file directly in it.
	Sweep(path string) error
}

// BucketOptions configure an object store. The zero value has the defaults.
type BucketOptions struct {
	// Anonymous sends no credentials, and looks for none.
	Anonymous bool
	// RequesterPays agrees to pay for the requests to an S3 bucket that charges its users.
	RequesterPays bool
	// BillingProject, unless empty, is the Google Cloud project that pays for the
	// requests to Cloud Storage. A bucket that charges its users needs one.
	BillingProject string
	// Attempts is how often in a row a request may break or be throttled. The default
	// is 10. The pauses between them are random, and double from up to 0.1 s to up to 10 s.
	Attempts int
	// Timeout is how long the service may be silent before a request counts as broken. The default is a minute.
	Timeout time.Duration
}
