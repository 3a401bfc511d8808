//go:build system

// Command demo leaves the demo's scenarios, Prometheus and Alertmanager running on loopback for a person to try,
// and prints each notification.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/mlnx-exporter/mlnx_exporter/internal/sim"
	"github.com/mlnx-exporter/mlnx_exporter/test/stack"
)

func main() {
	app := kingpin.New("demo", "Runs simulated hosts, Prometheus with the mixin, and Alertmanager, until interrupted.")
	scenarios := app.Arg("scenario", "The scenarios to run, one host each.").Default(sim.Scenarios()...).Enums(sim.Scenarios()...)
	kingpin.MustParse(app.Parse(os.Args[1:]))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	servers, err := stack.New()
	app.FatalIfError(err, "")
	app.FatalIfError(errors.Join(run(ctx, servers, *scenarios), servers.Close()), "")
}

func run(ctx context.Context, servers *stack.Stack, scenarios []string) error {
	fmt.Println("Building and starting. All cards are simulated, and the rules' windows are cut to seconds.")
	targets, err := servers.StartScenarios(scenarios)
	if err != nil {
		return err
	}
	prometheus, manager, err := servers.Watch(targets)
	if err != nil {
		return err
	}
	for _, target := range targets {
		fmt.Printf("%-18s http://%s/metrics\n", target.Labels["instance"], target.Address)
	}
	// The scripts of the web pages are in packages that are not unpacked, so these addresses need none.
	fmt.Printf("\n%-18s %s (a data source for Grafana)\n", "Prometheus", prometheus.URL(""))
	fmt.Printf("%-18s %s\n", "  its alerts", prometheus.URL("/classic/alerts"))
	fmt.Printf("%-18s %s\n", "Alertmanager", manager.URL("/api/v2/alerts"))
	fmt.Println("\nNotifications follow. Ctrl-C stops everything.")

	for printed := 0; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		for _, notification := range manager.Notifications()[printed:] {
			printed++
			fmt.Printf("%s %s (%s)\n", time.Now().Format(time.TimeOnly), notification.Receiver, notification.Status)
			for _, alert := range notification.Alerts {
				fmt.Printf("  %s [%s]: %s\n", alert.Labels["alertname"], alert.Labels["fault"], alert.Annotations["summary"])
			}
		}
	}
}
