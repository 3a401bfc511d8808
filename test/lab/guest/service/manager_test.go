//go:build guest

// Package service runs the packaged unit and its drop-ins under a real systemd.
package service

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/test/lab/guest"
)

const (
	systemd   = "/cache/systemd"
	packaging = "/src/packaging/systemd/"
	units     = "/etc/systemd/system/"
	unit      = "mlnx_exporter.service"
	logFile   = "/var/lib/service.log"
)

// A manager is systemd, as the first process of a PID namespace.
type manager struct {
	*guest.Exporter
}

func write(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	guest.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	guest.Must(t, os.WriteFile(path, []byte(content+"\n"), mode))
}

// start runs the unit with drop-ins and flags, and returns once the exporter is ready. The unit differs from the
// packaged one only in the program's folder and in its log, since the guest has no journal.
func start(t *testing.T, flags string, dropIns ...string) *manager {
	t.Helper()
	if _, err := os.Stat(systemd + "/packages"); err != nil {
		t.Fatalf("%v: run test/ship/tools.sh first", err)
	}
	t.Setenv("LD_LIBRARY_PATH", systemd+"/usr/lib/x86_64-linux-gnu/systemd:"+systemd+"/usr/lib/x86_64-linux-gnu")
	guest.Run(t, systemd+"/bin/systemd-sysusers", packaging+"sysusers.conf")

	for _, path := range []string{units, logFile, "/var/lib/mlnx_exporter"} {
		guest.Must(t, os.RemoveAll(path))
	}
	write(t, units+unit, strings.ReplaceAll(guest.ReadFile(t, packaging+unit), "/usr/bin/", "/lab/"), 0o644)
	write(t, units+unit+".d/log.conf", "[Service]\nStandardOutput=append:"+logFile, 0o644)
	for _, name := range dropIns {
		write(t, units+unit+".d/"+name+".conf", guest.ReadFile(t, packaging+"drop-ins/"+name+".conf"), 0o644)
	}
	write(t, units+"sysinit.target", "[Unit]", 0o644)
	address := guest.FreeAddress(t)
	write(t, "/etc/default/mlnx_exporter", fmt.Sprintf(`ARGS="--web.listen-address=%s %s"`, address, flags), 0o644)

	guest.Must(t, unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"))
	t.Cleanup(func() { guest.Must(t, unix.Unmount("/run", unix.MNT_DETACH)) })
	cmd := exec.Command("sh", "-c", "mount -t proc proc /proc && exec "+systemd+"/lib/systemd/systemd --system --show-status=no --log-level=err --unit="+unit)
	cmd.Env = append(os.Environ(), "container=lab", "SYSTEMD_UNIT_PATH="+units, "SYSTEMD_GENERATOR_PATH=/var/empty",
		"SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/var/empty", "SYSTEMD_LOG_TARGET=console")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, Unshareflags: unix.CLONE_NEWNS}
	process := guest.Start(t, cmd)
	t.Cleanup(func() {
		if log, _ := os.ReadFile(logFile); t.Failed() {
			t.Logf("the service wrote:\n%s", log)
		}
	})
	m := &manager{&guest.Exporter{Process: process, URL: "http://" + address}}
	m.AwaitOK(t, "/-/ready")
	// A stop removes the unit's cgroup, whose list of allowed devices would hold for the next test too.
	t.Cleanup(func() { m.systemctl(t, "stop") })
	return m
}

// run runs a program among the manager's processes.
func (m *manager) run(t *testing.T, command ...string) string {
	t.Helper()
	return strings.TrimSpace(guest.Run(t, "nsenter", append([]string{"--target", strconv.Itoa(m.Pid), "--pid", "--mount"}, command...)...))
}

func (m *manager) systemctl(t *testing.T, args ...string) string {
	t.Helper()
	return m.run(t, append(append([]string{systemd + "/bin/systemctl"}, args...), unit)...)
}

// status gives the fields of /proc/PID/status.
func (m *manager) status(t *testing.T, pid string) map[string]string {
	t.Helper()
	fields := map[string]string{}
	for line := range strings.Lines(m.run(t, "cat", "/proc/"+pid+"/status")) {
		if words := strings.Fields(line); len(words) > 1 {
			fields[strings.TrimSuffix(words[0], ":")] = words[1]
		}
	}
	return fields
}

func (m *manager) mainPID(t *testing.T) string {
	t.Helper()
	return m.systemctl(t, "show", "--value", "--property=MainPID")
}
