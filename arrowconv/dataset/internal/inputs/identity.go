package inputs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"path/filepath"

	"github.com/tfarrow/tfarrow/arrowconv/dataset/internal/stores"
	"github.com/tfarrow/tfarrow/arrowconv/internal/riegeli"
	"github.com/tfarrow/tfarrow/arrowconv/storage"
)

// An output knows its input in two ways: by its address, and by a fingerprint of its
// contents, which survives a move. Both are hashes, so that a file that is shared gives away no path.

// FingerprintBytes is how much of an input's start its fingerprint covers.
const FingerprintBytes = 64 << 10

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// AssignAddresses gives each input its Address, unless it has one.
//
// The links in a local file's folder are followed. So a link such as "latest", once it leads to another day, leads to other inputs.
func AssignAddresses(store *stores.Router, all []Input) error {
	resolved := make(map[string]string) // by folder
	for i := range all {
		in := &all[i]
		fileSystem, hasLinks := store.FileSystem(in.Name)
		switch {
		case in.Address != "":
		case in.IsStdin:
			in.Address = hash([]byte("stdin " + in.Name))
		case !hasLinks:
			in.Address = hash([]byte(stores.Clean(in.Name)))
		default:
			folder, name := filepath.Split(in.Name)
			if resolved[folder] == "" {
				place, err := fileSystem.Resolve(cmp.Or(folder, "."))
				if err != nil {
					return pathError(in.Name, err)
				}
				resolved[folder] = place
			}
			in.Address = hash([]byte(stores.Join(resolved[folder], name)))
		}
	}
	return nil
}

// KeepFingerprints has the Opener take the fingerprint of each file that it opens from now on. That spares a request for it later.
func (o *Opener) KeepFingerprints() { o.fingerprints = make(map[string]string) }

// Fingerprint returns a hash of an input's size and its first bytes, or "" for a pipe. It needs [Opener.KeepFingerprints].
func (o *Opener) Fingerprint(ctx context.Context, in Input) (string, error) {
	if known := o.knownFingerprint(in); known != "" || in.IsPipe() {
		return known, nil
	}
	fingerprint, err := o.FingerprintAt(ctx, in, in.Info.Size)
	if err == nil {
		o.keepFingerprint(in, fingerprint)
	}
	return fingerprint, err
}

// FingerprintAt returns the fingerprint that a file had when it was that long, if it has only been added to since.
func (o *Opener) FingerprintAt(ctx context.Context, in Input, size int64) (string, error) {
	start := make([]byte, min(size, FingerprintBytes))
	if size > 0 {
		if err := stores.ReadRange(ctx, o.store, in.Info, start, 0); err != nil {
			return "", pathError(in.Name, err)
		}
	}
	if isPadded(size, start) {
		postscript := make([]byte, postscriptBytes)
		if err := stores.ReadRange(ctx, o.store, in.Info, postscript, size-FingerprintBytes); err != nil {
			return "", pathError(in.Name, err)
		}
		start = append(start, postscript...)
	}
	return fingerprintOf(size, start), nil
}

// postscriptBytes covers an ArrayRecord file's postscript, which starts its last 64 KiB and says where its data ends.
const postscriptBytes = 256

// isPadded reports whether a file may be ArrayRecord, whose size does not show a few more records.
func isPadded(size int64, start []byte) bool {
	return size > FingerprintBytes && riegeli.Detect("", start)
}

func fingerprintOf(size int64, start []byte) string {
	return hash(append(binary.LittleEndian.AppendUint64(nil, uint64(size)), start...))
}

// takeFingerprint reads the start of a file that was just opened, and returns the file as if it had not.
func (o *Opener) takeFingerprint(in Input, file io.ReadCloser) (_ io.ReadCloser, err error) {
	if o.fingerprints == nil || in.IsPipe() || in.Info.Size == 0 || o.knownFingerprint(in) != "" {
		return file, nil
	}
	start := make([]byte, min(in.Info.Size, FingerprintBytes))
	if stored, isStored := file.(storage.Reader); isStored {
		_, err = io.ReadFull(io.NewSectionReader(stored, 0, int64(len(start))), start)
	} else {
		_, err = io.ReadFull(file, start)
		file = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(start), file), file}
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		err = storage.ErrChanged
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	if !isPadded(in.Info.Size, start) {
		o.keepFingerprint(in, fingerprintOf(in.Info.Size, start))
	}
	return file, nil
}

func (o *Opener) knownFingerprint(in Input) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.fingerprints[in.Name]
}

func (o *Opener) keepFingerprint(in Input, fingerprint string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.fingerprints[in.Name] = fingerprint
}
