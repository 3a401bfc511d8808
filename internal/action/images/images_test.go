package images

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// sumOfABC is the example in FIPS 180-2.
const sumOfABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func open(t *testing.T, dir string) *Store {
	t.Helper()
	store, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func text(name, body string) Upload {
	return Upload{Name: name, Body: strings.NewReader(body), Size: int64(len(body))}
}

func put(t *testing.T, store *Store, upload Upload) {
	t.Helper()
	if _, err := store.Put(upload); err != nil {
		t.Fatal(err)
	}
}

// holdsOnlyABC checks the store and its folder.
func holdsOnlyABC(t *testing.T, store *Store) {
	t.Helper()
	want := []Image{{Name: "fw.bin", Size: 3, SHA256: sumOfABC}}
	if diff := cmp.Diff(want, store.List(), cmpopts.IgnoreFields(Image{}, "Uploaded")); diff != "" {
		t.Error(diff)
	}
	if files, _ := os.ReadDir(store.dir); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

type zeros struct{}

func (zeros) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestRefusedUploadsLeaveNothing(t *testing.T) {
	unread := iotest.ErrReader(errors.New("the body was read"))
	for name, c := range map[string]struct {
		upload Upload
		says   string
	}{
		"a path":                {Upload{Name: "../fw.bin", Body: unread}, "no path"},
		"an absolute path":      {Upload{Name: "/etc/passwd", Body: unread}, "no path"},
		"a flag":                {Upload{Name: "--nofs", Body: unread}, "name"},
		"a hidden file":         {Upload{Name: ".upload1", Body: unread}, "name"},
		"no name":               {Upload{Body: unread}, "name"},
		"a long name":           {Upload{Name: strings.Repeat("a", 161), Body: unread}, "160"},
		"a malformed checksum":  {Upload{Name: "fw.bin", Body: unread, SHA256: "abc"}, "64 hex digits"},
		"announced too large":   {Upload{Name: "fw.bin", Body: unread, Size: 256<<20 + 1}, "256 MiB"},
		"without end":           {Upload{Name: "fw.bin", Body: zeros{}, Size: -1}, "256 MiB"},
		"empty":                 {text("fw.bin", ""), "empty"},
		"shorter than was said": {Upload{Name: "fw.bin", Body: strings.NewReader("ab"), Size: 3}, "3 bytes"},
		"a broken connection":   {Upload{Name: "fw.bin", Body: io.MultiReader(strings.NewReader("ab"), iotest.ErrReader(io.ErrUnexpectedEOF)), Size: -1}, "broke off after 2 bytes"},
		"another checksum":      {Upload{Name: "fw.bin", Body: strings.NewReader("abd"), Size: 3, SHA256: sumOfABC}, "does not match"},
	} {
		t.Run(name, func(t *testing.T) {
			store := open(t, filepath.Join(t.TempDir(), "images"))
			put(t, store, Upload{Name: "fw.bin", Body: strings.NewReader("abc"), Size: -1, SHA256: strings.ToUpper(sumOfABC)})
			if _, err := store.Put(c.upload); err == nil || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v, want it to say %q", err, c.says)
			}
			holdsOnlyABC(t, store)
		})
	}
}

func TestReplaceDryRunAndReopen(t *testing.T) {
	store := open(t, t.TempDir())
	put(t, store, text("fw.bin", "old"))
	put(t, store, text("fw.bin", "abc"))
	put(t, store, text("fw.bin", "abc"))
	put(t, store, Upload{Name: "other", Body: strings.NewReader("x"), Size: 1, DryRun: true})
	if _, err := store.Delete("fw.bin", true); err != nil {
		t.Error(err)
	}
	holdsOnlyABC(t, store)

	if err := os.WriteFile(filepath.Join(store.dir, unfinished+"123"), []byte("half"), 0o600); err != nil {
		t.Fatal(err)
	}
	holdsOnlyABC(t, open(t, store.dir))
}

func TestPinnedImageStays(t *testing.T) {
	store := open(t, t.TempDir())
	put(t, store, text("fw.bin", "abc"))
	_, path, release, err := store.Pin("fw.bin")
	if err != nil {
		t.Fatal(err)
	}
	_, putErr := store.Put(text("fw.bin", "new"))
	_, deleteErr := store.Delete("fw.bin", false)
	if data, _ := os.ReadFile(path); !errors.Is(putErr, ErrInUse) || !errors.Is(deleteErr, ErrInUse) || string(data) != "abc" {
		t.Errorf("put: %v; delete: %v; the file holds %q", putErr, deleteErr, data)
	}
	holdsOnlyABC(t, store)

	release()
	for _, want := range []error{nil, ErrNotFound} {
		if _, err := store.Delete("fw.bin", false); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestBounds(t *testing.T) {
	store := open(t, t.TempDir())
	for i := range MaxCount {
		put(t, store, text(fmt.Sprint("fw", i), "x"))
	}
	if _, err := store.Put(text("one-more", "x")); !errors.Is(err, ErrFull) || len(store.List()) != MaxCount {
		t.Errorf("got %v, with %d images", err, len(store.List()))
	}
	put(t, store, text("fw0", "a replacement needs no new place"))

	// Uploads that have begun count with all that they may come to.
	store = open(t, t.TempDir())
	for i := range MaxTotal / MaxSize {
		if err := store.reserve(&Upload{Name: fmt.Sprint("fw", i), Size: -1}); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := store.Put(text("one-more", "x")); !errors.Is(err, ErrFull) {
		t.Errorf("got %v", err)
	}
}
