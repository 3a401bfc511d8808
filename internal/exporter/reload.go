package exporter

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/mlnx-exporter/mlnx_exporter/config"
)

// CheckConfig reports what is wrong with the configuration file.
func (f *Flags) CheckConfig() error {
	if f.configFile == "" {
		return errors.New("--config.check needs --config.file")
	}
	_, err := config.Load(f.configFile)
	return err
}

// setUpConfig loads the configuration, and has SIGHUP load it again.
func (e *Exporter) setUpConfig() error {
	e.config = config.NewLive(&config.Config{})
	reloaded := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "mlnx_config_reload_success",
		Help: "0 if the last reload of the configuration file failed, so that the one before is still in force.",
	})
	if e.flags.configFile != "" {
		if err := e.loadConfig(); err != nil {
			return err
		}
		reloaded.Set(1)
		e.registry.MustRegister(reloaded)
	}

	// SIGHUP is caught even without a file, since by default it would end the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	e.services = append(e.services, func(ctx context.Context) error {
		defer signal.Stop(hangups)
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-hangups:
				e.reload(reloaded)
			}
		}
	})
	return nil
}

func (e *Exporter) loadConfig() error {
	loaded, err := config.Load(e.flags.configFile)
	if err == nil {
		e.config.Set(loaded)
	}
	return err
}

func (e *Exporter) reload(success prometheus.Gauge) {
	if e.flags.configFile == "" {
		level.Info(e.logger).Log("msg", "Nothing to reload: there is no --config.file")
		return
	}
	if err := e.loadConfig(); err != nil {
		success.Set(0)
		level.Error(e.logger).Log("msg", "Reload failed; the last good configuration stays in force", "err", err)
		return
	}
	success.Set(1)
	level.Info(e.logger).Log("msg", "Configuration reloaded", "file", e.flags.configFile)
}
