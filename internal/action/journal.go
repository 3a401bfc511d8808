package action

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// formatVersion goes up when an older exporter would misread the folder. Fields may be added without that.
const formatVersion = 1

const (
	privateDir  = 0o700
	privateFile = 0o600
)

// record is a job's file in the journal.
type record struct {
	// Sequence orders the jobs, whatever the clock does.
	Sequence uint64   `json:"sequence"`
	Job      api.Job  `json:"job"`
	Port     identity `json:"port"`
	Boot     string   `json:"boot"`
	// Whole says that the change was made and read back, and that no undo has been at work on it.
	Whole bool `json:"whole,omitempty"`
	// Undoing is the state in which the undo that is under way ends.
	Undoing      api.State `json:"undoing,omitempty"`
	UndoDisrupts []string  `json:"undo_disrupts,omitempty"`
	// Disrupted is when the job last began to interrupt traffic.
	Disrupted time.Time `json:"disrupted,omitzero"`
	// Saved is the Kind's own state.
	Saved json.RawMessage `json:"saved"`

	// cardPorts has the selected ports that the card had when the job began. It is not journalled.
	cardPorts []nic.Port
}

// identity tells a port from one that has taken its name or its slot.
type identity struct {
	Source host.Source `json:"source"`
	PCI    string      `json:"pci"`
	Serial string      `json:"serial,omitempty"`
	// Subfunction is the name of an SF, which shares its PF's address.
	Subfunction string `json:"subfunction,omitempty"`
}

func identify(source host.Source, port nic.Port) identity {
	id := identity{Source: source, PCI: port.PCI, Serial: port.Serial}
	if port.Kind == nic.SF {
		id.Subfunction = port.Name()
	}
	return id
}

// is goes by the serial number only where both have one: it takes root to read.
func (id identity) is(other identity) bool {
	if id.Serial == "" || other.Serial == "" {
		id.Serial, other.Serial = "", ""
	}
	return id == other
}

// journal is the storage folder: a file for each job in jobs/, which is only ever replaced whole,
// and a folder in work/ for each job that wants one.
type journal struct {
	dir string

	mu sync.Mutex
	// lock is nil once the folder has been given up.
	lock *os.File
	// owed has the records of work that went on although they could not be written.
	owed map[string]record
}

func openJournal(dir string) (*journal, error) {
	if err := os.MkdirAll(dir, privateDir); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, privateFile)
	if err != nil {
		return nil, err
	}
	j := &journal{dir: dir, lock: lock, owed: map[string]record{}}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("another exporter uses %s; stop it, or give this one a folder of its own", dir)
	}
	if err == nil {
		err = j.prepare()
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return j, nil
}

func (j *journal) prepare() error {
	path, ours := filepath.Join(j.dir, "version"), strconv.Itoa(formatVersion)
	data, err := os.ReadFile(path)
	if found := strings.TrimSpace(string(data)); err == nil && found != ours {
		return fmt.Errorf("%s has format %.20q and this exporter knows format %s; run the version that wrote it, or move the folder away", j.dir, found, ours)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	isNew := err != nil
	if err := os.MkdirAll(j.jobsDir(), privateDir); err != nil || !isNew {
		return err
	}
	return errors.Join(writeSynced(path, []byte(ours+"\n")), syncDir(filepath.Dir(j.dir)))
}

func (j *journal) jobsDir() string          { return filepath.Join(j.dir, "jobs") }
func (j *journal) path(id string) string    { return filepath.Join(j.jobsDir(), id+".json") }
func (j *journal) workDir(id string) string { return filepath.Join(j.dir, "work", id) }

// load gives the jobs, oldest first. It drops what a cut-off write left, and sets aside a file
// that the disk has damaged, for which it gives an error in damaged.
func (j *journal) load() (records []record, damaged []error, err error) {
	entries, err := os.ReadDir(j.jobsDir())
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(j.jobsDir(), entry.Name())
		if strings.HasPrefix(entry.Name(), ".") && strings.Contains(entry.Name(), ".json") {
			_ = os.Remove(path) // It is tried again at the next start.
			continue
		}
		id, isJob := strings.CutSuffix(entry.Name(), ".json")
		if !isJob {
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, nil, err
		}
		var r record
		if json.Unmarshal(data, &r) != nil || r.Job.ID != id || !slices.Contains(api.States, r.Job.State) {
			damaged = append(damaged, errors.Join(fmt.Errorf("%s is no job; it is kept as %[1]s.damaged", path), os.Rename(path, path+".damaged")))
			continue
		}
		records = append(records, r)
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return records, damaged, nil
}

// unfinished names the open jobs. It only reads, so it needs no lock.
func (j *journal) unfinished() (ids []string, err error) {
	entries, err := os.ReadDir(j.jobsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if id, isJob := strings.CutSuffix(entry.Name(), ".json"); isJob {
			var r record
			data, readErr := os.ReadFile(j.path(id))
			if err = cmp.Or(err, readErr); json.Unmarshal(data, &r) == nil && r.Job.State.Open() {
				ids = append(ids, id)
			}
		}
	}
	return ids, err
}

// save returns once the record is on the disk. What is owed goes first: a job that the disk
// still shows as open would be undone at the next start, over the changes of later ones.
func (j *journal) save(r record) error {
	return j.whileLocked(func() error {
		if err := j.settle(); err != nil {
			return err
		}
		return j.write(r)
	})
}

// saveOrOwe is save for a record that is true whether or not it can be written now.
func (j *journal) saveOrOwe(r record) error {
	return j.whileLocked(func() error {
		j.owed[r.Job.ID] = r
		return j.settle()
	})
}

func (j *journal) settle() error {
	for id, r := range j.owed {
		if err := j.write(r); err != nil {
			return err
		}
		delete(j.owed, id)
	}
	return nil
}

func (j *journal) write(r record) error {
	data, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	return writeSynced(j.path(r.Job.ID), append(data, '\n'))
}

func (j *journal) remove(id string) error {
	return j.whileLocked(func() error { return errors.Join(os.RemoveAll(j.workDir(id)), os.RemoveAll(j.path(id))) })
}

func (j *journal) whileLocked(change func() error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.lock == nil {
		return fs.ErrClosed
	}
	return change()
}

func (j *journal) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = j.settle() // Each failure was logged when the record came to be owed.
	// A program that is just being started holds a copy of the file, so closing alone may not unlock.
	_ = syscall.Flock(int(j.lock.Fd()), syscall.LOCK_UN)
	j.lock.Close()
	j.lock = nil
}

func writeSynced(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, privateFile, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return syncDir(dir)
}

// syncDir makes a rename outlast a loss of power.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
