//go:build system

package ship

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")

// commands gives a page's sh blocks as one script.
func commands(t *testing.T, page string) string {
	t.Helper()
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(read(t, root, page), -1) {
		script.WriteString(block[1])
	}
	if script.Len() == 0 {
		t.Fatalf("%s has no commands", page)
	}
	return script.String()
}

// bash runs a script in the checkout, up to the first command that fails. Jobs that it leaves end with the sandbox.
func bash(t *testing.T, script string) string {
	t.Helper()
	log, err := os.Create(t.TempDir() + "/log")
	must(t, err)
	defer log.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", "trap 'echo \"failed: $BASH_COMMAND\"' ERR\n"+script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = root, log, log
	err = cmd.Run()
	output := read(t, log.Name())
	if err != nil {
		t.Fatalf("%v, after:\n%s", err, output[max(0, len(output)-4000):])
	}
	return output
}

// build compiles the programs while their modules can still be fetched.
func build(t *testing.T) func(dir string) {
	return func(dir string) {
		run(t, "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-o", dir+"/", "./cmd/...")
	}
}

func TestCommandsOfTheActionPages(t *testing.T) {
	t.Parallel()
	for page, wants := range map[string][]string{
		"actions":          {`"state": "planned"`, `"state": "succeeded"`, `"state": "rolled_back"`},
		"firmware-actions": {`"state": "succeeded"`, "28.43.1014"},
	} {
		t.Run(page, func(t *testing.T) {
			sandboxed(t, build(t), func(programs string) {
				contains(t, "the output", bash(t, "PATH="+programs+":$PATH\n"+commands(t, "docs/"+page+".md")), wants...)
			})
		})
	}
}

// readmeStandIns has the lines of the README that cannot run as they stand.
var readmeStandIns = []struct{ line, instead string }{
	// The tests have a step of their own.
	{"make test\n", "make -n test\n"},
	// It runs until Ctrl-C.
	{"make demo ", "make demo &\nuntil curl -sf http://127.0.0.1:10555/metrics | grep mlnx_link_up; do sleep 1; done\nkill $!; wait $! || true\n"},
	// No systemd runs here. The lab starts the unit.
	{"systemctl enable --now ", "systemctl enable "},
	// A failed check is what the reader is to see.
	{"pause-storm check\n", "pause-storm check || echo exit $?\n"},
}

func TestCommandsOfTheREADME(t *testing.T) {
	t.Parallel()
	sandboxed(t, build(t), func(string) {
		script := commands(t, "README.md")
		for _, s := range readmeStandIns {
			if strings.Count(script, s.line) != 1 {
				t.Fatalf("the README no longer has one %q", s.line)
			}
			script = strings.Replace(script, s.line, s.instead, 1)
		}

		debian, systemd := tool(t, "debian/usr"), tool(t, "systemd")
		servers := t.TempDir()
		for name, path := range map[string]string{
			"prometheus": debian + "/bin/prometheus", "alertmanager": debian + "/bin/prometheus-alertmanager", "sudo": "/usr/bin/env",
			"systemctl": systemd + "/bin/systemctl", "systemd-sysusers": systemd + "/bin/systemd-sysusers",
		} {
			must(t, os.Symlink(path, filepath.Join(servers, name)))
		}
		// Debian's Alertmanager has its templates' path built in.
		run(t, "cp", "-r", debian+"/share/prometheus", "/usr/share/")
		// Minutes of waiting become seconds, in the sandbox's copy of the checkout.
		run(t, "sed", "-Ei", `s/^([ -]*"?(for|interval|scrape_interval|group_wait)"?): .*/\1: 1s/; s/\[2m\]/[6s]/g`,
			"mixin/rules.yml", "mixin/alerts.yml", "mixin/alertmanager.yml", "packaging/prometheus.yml")
		pages := listenForPages(t)

		output := bash(t, "export PATH="+servers+":/usr/local/bin:$PATH LD_LIBRARY_PATH="+systemdLibraries(t)+"\n"+script)
		contains(t, "the output", output, "mlnx_link_up{", "mlx5_7", "multi-user.target.wants/mlnx_exporter.service", "exit 2")
		select {
		case page := <-pages:
			contains(t, "the page", page, `"alertname":"MlnxPauseStorm"`, `"device":"sim2"`, `"instance":"127.0.0.1"`)
		case <-time.After(2 * time.Minute):
			t.Error("no page came")
		}
	})
}

// listenForPages is the pager of mixin/alertmanager.yml, in the sandbox's own network.
func listenForPages(t *testing.T) <-chan string {
	listener, err := net.Listen("tcp", "127.0.0.1:5001")
	must(t, err)
	pages, routes := make(chan string, 10), http.NewServeMux()
	routes.HandleFunc("POST /page", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		pages <- string(body)
	})
	go func() { _ = http.Serve(listener, routes) }()
	t.Cleanup(func() { listener.Close() })
	return pages
}
