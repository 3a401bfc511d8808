// Command mlnx_exporter is a Prometheus exporter for Mellanox and NVIDIA ConnectX NICs.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"

	"github.com/mlnx-exporter/mlnx_exporter/internal/exporter"
	"github.com/mlnx-exporter/mlnx_exporter/internal/logging"
	"github.com/mlnx-exporter/mlnx_exporter/internal/machine"
)

func main() {
	exporter.KeepSmall()
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: error: %v\n", exporter.Program, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	app := kingpin.New(exporter.Program, "Prometheus exporter for Mellanox and NVIDIA ConnectX NICs.")
	app.Version(version.Print(exporter.Program)).UsageWriter(os.Stdout).HelpFlag.Short('h')
	flags := exporter.AddFlags(app)
	if _, err := machine.Parse(app, args); err != nil {
		return err
	}
	if flags.ConfigCheck {
		if err := flags.CheckConfig(); err != nil {
			return err
		}
		fmt.Println("The configuration is valid.")
		return nil
	}

	h, err := flags.Machine.Open()
	if err != nil {
		return err
	}
	server, err := exporter.New(flags, h, logging.New(os.Stderr, flags.LogLevel, flags.LogFormat))
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return server.Run(ctx)
}
