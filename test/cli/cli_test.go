//go:build system

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "mlnxctl")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", dir, "../../cmd/mlnxctl").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	if err := os.Setenv("PATH", dir+":"+os.Getenv("PATH")); err != nil {
		panic(err)
	}
	m.Run()
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &stderr)
	}
	return string(output)
}

// terminal is a shell in a tmux server of the test's own.
type terminal struct {
	t      *testing.T
	socket string
}

func newTerminal(t *testing.T) terminal {
	term := terminal{t, filepath.Join(t.TempDir(), "tmux")}
	term.tmux("-f", os.DevNull, "new-session", "-d", "-x", "80", "-y", "24", "env PS1='$ ' PATH='"+os.Getenv("PATH")+"' bash --norc --noprofile")
	t.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (term terminal) tmux(args ...string) string {
	term.t.Helper()
	return run(term.t, "tmux", append([]string{"-u", "-S", term.socket}, args...)...)
}

// press sends keys, and gives the screen once it matches a pattern.
func (term terminal) press(pattern string, keys ...string) string {
	term.t.Helper()
	term.tmux(append([]string{"send-keys"}, keys...)...)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		screen := term.tmux("capture-pane", "-p")
		if regexp.MustCompile(pattern).MatchString(screen) {
			return screen
		}
		if time.Now().After(deadline) {
			term.t.Fatalf("the screen does not match %s:\n%s", pattern, screen)
		}
	}
}

func TestTopInATerminal(t *testing.T) {
	term := newTerminal(t)
	screen := term.press("q quit", "mlnxctl top --demo --demo.ports=16 --demo.scenario=pause-storm", "Enter")
	t.Log("\n" + screen)
	lines := strings.Split(screen, "\n")
	if !strings.Contains(lines[0], "16 ports  SIMULATED") || !strings.HasPrefix(lines[23], "q quit") {
		t.Errorf("the title or the keys are out of place")
	}
	for i := range 16 {
		row := strings.Fields(lines[3+i])
		if len(row) != 12 || row[0] != fmt.Sprint("sim", i) || row[2] != "3" || len(lines[3+i]) != len(lines[2]) {
			t.Errorf("row %d is %q", i, lines[3+i])
		} else if storming := !strings.HasPrefix(row[8], "0"); storming != (i == 2) {
			t.Errorf("%s sends pause %s of the time", row[0], row[8])
		}
	}
	term.press(`(?s)sim0 +up +all .*rows 1-20 of 64`, "p")
	term.press(`rows 22-41 of 64`, "Down", "Space")
	term.tmux("resize-window", "-x", "60", "-y", "10")
	term.press(`^mlnxctl top(.*\n){9}.*rows 22-27 of 64`)
	// The shell's screen comes back, and the terminal echoes again.
	term.press(`simulated.\n\$ *\n`, "q")
	term.press(`echo code=\$\?\ncode=0`, "echo code=$?", "Enter")
}

func TestCompletionInBash(t *testing.T) {
	term := newTerminal(t)
	term.press("loaded\n", "source <(mlnxctl completion bash) && echo load''ed", "Enter")
	term.press(`mlnxctl --demo switch-config`, "mlnxctl --demo sw", "Tab")
	term.press(`(?s)mlx5_0.*mlx5_7`, "mlx", "Tab", "Tab", "Tab")
}

// Without an RDMA device perftest gets as far as looking for one, which it does only once it has accepted its arguments.
func TestPerftestAcceptsOurArguments(t *testing.T) {
	lookedForADevice := regexp.MustCompile("Did not detect devices|Unable to find the Infiniband/RoCE device")
	for _, test := range []string{"write", "read", "send", "atomic"} {
		for _, options := range []string{"_bw --qps=2", "_lat --port=18600", "_bw --demo.scenario=infiniband"} {
			if test != "atomic" {
				options += " --size=4096"
			}
			command := strings.Fields(run(t, "mlnxctl", strings.Fields("--demo bench sim0 --dry-run --test=ib_"+test+options)...))
			// No host has a device of this name, so nothing is ever opened.
			command[1] = strings.Replace(command[1], "mlx5_0", "no_such_device", 1)
			for extra, accepted := range map[string]bool{"": true, "--no-such-flag": false} {
				output, err := exec.Command(command[0], append(strings.Fields(extra), command[1:]...)...).CombinedOutput()
				if lookedForADevice.Match(output) != accepted {
					t.Errorf("%s %s: %v\n%s", command, extra, err, output)
				}
			}
		}
	}
}
