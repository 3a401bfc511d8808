package linux

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// maxFileSize is above the largest kernel file that is read, /proc/interrupts on a big host.
const maxFileSize = 64 << 20

// files is a kernel file system mounted at the folder that it names.
type files string

func (f files) path(name string) string { return string(f) + "/" + name }

// ReadFile uses bare system calls: a scrape reads hundreds of tiny files, and os.File
// would stat each one and add it to the runtime's poller.
func (f files) ReadFile(name string) ([]byte, error) {
	path := f.path(name)
	fd, err := uninterrupted(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd) //nolint:errcheck // nothing was written

	data := make([]byte, 0, 64)
	for len(data) < maxFileSize {
		n, err := uninterrupted(func() (int, error) { return unix.Read(fd, data[len(data):cap(data)]) })
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		}
		if n == 0 {
			return data, nil
		}
		if data = data[:len(data)+n]; len(data) == cap(data) {
			data = slices.Grow(data, max(len(data), 4096))
		}
	}
	return nil, &fs.PathError{Op: "read", Path: path, Err: unix.EFBIG}
}

func (f files) ReadDir(name string) ([]string, error) {
	dir, err := os.OpenFile(f.path(name), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

func (f files) Readlink(name string) (string, error) { return os.Readlink(f.path(name)) }

func (f files) WriteFile(name string, data []byte) error {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func (f files) Mkdir(name string) error { return os.Mkdir(f.path(name), 0o755) }

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
