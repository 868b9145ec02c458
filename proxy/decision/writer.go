package decision

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// DefaultMaxBytes holds about four million records.
	DefaultMaxBytes = 1 << 30

	// flushDelay leaves most of the promised 50 ms to a busy scheduler.
	flushDelay = 10 * time.Millisecond
	batchBytes = 64 << 10
	// allocateBytes is how far the disk is claimed ahead of need.
	allocateBytes = 256 << 10
)

// Options tune a [Writer]. The zero value is ready to use.
type Options struct {
	// MaxBytes limits the file's size. Zero means [DefaultMaxBytes].
	MaxBytes int64
	// OnFailure is told once why the log has stopped taking reservations. Of
	// the writer's methods it may call only Err.
	OnFailure func(error)
}

// storage is a file that is open for appending.
type storage interface {
	io.WriteCloser
	// Allocate claims disk for a range without changing the file's size.
	Allocate(offset, length int64) error
}

// Writer appends records in batches. It is safe for concurrent use.
//
// A request's record is known only once it has been served, so room for it is
// reserved first. The first failure is final: no reservation succeeds after it,
// but those already made are still honoured.
type Writer struct {
	opts    Options
	failure atomic.Pointer[error]

	// mu is held across writes to the file, so that a stalled disk stalls
	// reads rather than piling up their records.
	mu        sync.Mutex
	file      storage
	timer     *time.Timer
	batch     []byte
	size      int64 // of the file
	allocated int64 // the offset up to which the disk is ours
	reserved  int64 // records promised and not yet written
	closed    bool
}

func newWriter(file storage, size int64, opts Options) *Writer {
	opts.MaxBytes = cmp.Or(opts.MaxBytes, DefaultMaxBytes)
	w := &Writer{opts: opts, file: file, size: size, allocated: size}
	w.timer = time.AfterFunc(time.Hour, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.flush()
	})
	w.timer.Stop()
	return w
}

// Reserve sets aside room for one record. If it fails, the request must not be
// served and Write must not be called for it.
func (w *Writer) Reserve() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errors.New("the decision log is closed")
	}
	if err := w.Err(); err != nil {
		return err
	}
	if err := w.makeRoom(w.reserved + 1); err != nil {
		w.fail(err)
		return err
	}
	w.reserved++
	return nil
}

// Write uses up one reservation. The record reaches the OS within 50 ms.
func (w *Writer) Write(r Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.reserved == 0 {
		return
	}
	w.reserved--
	if len(w.batch) == 0 {
		w.timer.Reset(flushDelay)
	}
	if w.batch = appendRecord(w.batch, &r); len(w.batch) >= batchBytes || w.Err() != nil {
		w.flush()
	}
}

// Err returns the failure that stopped the log, or nil.
func (w *Writer) Err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close writes what is pending and returns [Writer.Err]. It may be repeated.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.closed = true
		w.timer.Stop()
		w.flush()
		if err := w.file.Close(); err != nil {
			w.fail(err)
		}
	}
	return w.Err()
}

func (w *Writer) makeRoom(records int64) error {
	need := w.size + int64(len(w.batch)) + records*MaxRecordBytes
	if need <= w.allocated {
		return nil
	}
	if need > w.opts.MaxBytes {
		return fmt.Errorf("the decision log has reached its limit of %d bytes", w.opts.MaxBytes)
	}
	target := min(need+allocateBytes, w.opts.MaxBytes)
	if err := w.file.Allocate(w.allocated, target-w.allocated); err != nil {
		return fmt.Errorf("no room for the decision log: %w", err)
	}
	w.allocated = target
	return nil
}

func (w *Writer) flush() {
	if len(w.batch) == 0 {
		return
	}
	n, err := w.file.Write(w.batch)
	w.size += int64(n)
	if err == nil {
		w.batch = w.batch[:0]
		return
	}
	// The rest goes out ahead of the next record, which mends a torn line. It
	// cannot pile up, because there will be no more reservations.
	w.batch = w.batch[n:]
	w.fail(err)
}

func (w *Writer) fail(err error) {
	if w.failure.CompareAndSwap(nil, &err) && w.opts.OnFailure != nil {
		w.opts.OnFailure(err)
	}
}
