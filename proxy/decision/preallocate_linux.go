package decision

import (
	"errors"

	"golang.org/x/sys/unix"
)

func preallocate(fd int, offset, length int64) error {
	for {
		// The runtime's own signals can interrupt the call on tmpfs.
		if err := unix.Fallocate(fd, unix.FALLOC_FL_KEEP_SIZE, offset, length); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
