package mlx5

import (
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

// slowWait is how long discovery waits for a file that can hang.
const slowWait = time.Second

// slowFiles reads, once, the files of discovery that can hang: phys_port_name waits for the
// RTNL lock, and vpd for the firmware. While one read hangs no other starts.
type slowFiles struct {
	files   host.Files
	known   map[slowKey]*slowRead
	pending *slowRead
}

// slowKey includes the interface's index, so that a new device under an old name is read anew.
type slowKey struct {
	path  string
	index int
}

type slowRead struct {
	done chan struct{}
	data []byte
	used bool
}

func (r *slowRead) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// read gives the file's content, which is empty if it cannot be read, and whether there is an answer yet.
func (s *slowFiles) read(path string, index int) (data []byte, answered bool) {
	key := slowKey{path, index}
	read := s.known[key]
	if read == nil {
		if s.pending != nil && !s.pending.finished() {
			return nil, false
		}
		read = &slowRead{done: make(chan struct{})}
		if s.known == nil {
			s.known = map[slowKey]*slowRead{}
		}
		s.known[key], s.pending = read, read
		go func() {
			defer close(read.done)
			read.data, _ = s.files.ReadFile(path)
		}()
		select {
		case <-read.done:
		case <-time.After(slowWait):
		}
	}
	read.used = true
	if !read.finished() {
		return nil, false
	}
	return read.data, true
}

// sweep forgets the files that were not asked for since the last sweep.
func (s *slowFiles) sweep() {
	for key, read := range s.known {
		if !read.used {
			delete(s.known, key)
		}
		read.used = false
	}
}
