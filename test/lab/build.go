//go:build system

package lab

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// Cache returns the folder that test/tools.sh fills.
func Cache(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("MLNX_TEST_CACHE")
	if dir == "" {
		base, err := os.UserCacheDir()
		must(t, err)
		dir = filepath.Join(base, "mlnx_exporter")
	}
	if _, err := os.Stat(filepath.Join(dir, "kernel", "version")); err != nil {
		t.Fatalf("%v: run test/tools.sh first", err)
	}
	return dir
}

// checkout returns the root of the source tree.
func checkout(t testing.TB) string {
	t.Helper()
	return filepath.Dir(strings.TrimSpace(run(t, exec.Command("go", "env", "GOMOD"))))
}

// initramfs returns the guest's initramfs, with the driver in it. It is kept under a hash of what it is made
// from, so checkouts at different commits share one cache.
func initramfs(t testing.TB, root, cache string) string {
	t.Helper()
	sources, err := filepath.Glob(filepath.Join(root, "test/lab/module/*"))
	must(t, err)
	script := filepath.Join(root, "test/lab/image/build.sh")
	hash := sha256.New()
	for _, path := range append(sources, script, filepath.Join(root, "test/lab/image/init"), filepath.Join(cache, "kernel/version")) {
		content, err := os.ReadFile(path)
		must(t, err)
		fmt.Fprintf(hash, "%s %d %s", filepath.Base(path), len(content), content)
	}

	dir := filepath.Join(cache, "lab")
	must(t, os.MkdirAll(dir, 0o755))
	lock, err := os.Open(dir)
	must(t, err)
	defer lock.Close()
	must(t, unix.Flock(int(lock.Fd()), unix.LOCK_EX))

	image := filepath.Join(dir, fmt.Sprintf("%.8x.cpio", hash.Sum(nil)))
	if _, err := os.Stat(image); err != nil {
		run(t, exec.Command(script, filepath.Join(cache, "kernel"), image))
	}
	return image
}

// buildPrograms puts the product's programs, and the area's tests as guest.test, into dir.
func buildPrograms(t testing.TB, root, area, dir string) {
	t.Helper()
	for _, args := range [][]string{
		{"build", "-buildvcs=false", "-o", dir + "/", "./cmd/..."},
		{"test", "-c", "-vet=off", "-tags=guest", "-o", filepath.Join(dir, "guest.test"), "./test/lab/guest/" + area},
	} {
		cmd := exec.Command("go", args...)
		cmd.Dir = root
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH=amd64")
		run(t, cmd)
	}
	// go test reuses a result unless something that this process opened has changed, and it cannot see
	// what the compiler read. Listing every folder makes any edit count.
	must(t, filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		return err
	}))
}

func run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
