package sim

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mft"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mft/mfttest"
)

func writeImage(t *testing.T, image []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "firmware.bin")
	if err := os.WriteFile(path, image, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestToolAnswers(t *testing.T) {
	corrupt := mfttest.Image(28, 43, 1014, PSID)
	corrupt[0x2100]++
	files := strings.NewReplacer("DEV", "-d "+faultyPCI,
		"OLDER", writeImage(t, mfttest.Image(28, 39, 1002, PSID)),
		"FOREIGN", writeImage(t, mfttest.Image(28, 43, 1014, "MT_0000000838")),
		"CORRUPT", writeImage(t, corrupt), "SHORT", writeImage(t, corrupt[:9000]))
	for line, c := range map[string]struct {
		code int
		want string
	}{
		"mstlink DEV --pc":                                                        {1, "unrecognized option"},
		"mstlink -d 0000:ff:00.0 --json":                                          {1, `Failed to open device: "0000:ff:00.0"`},
		"mstconfig DEV --force query":                                             {3, "-E- invalid argument: --force"},
		"mstconfig DEV set SRIOV_EN=1":                                            {2, "Apply new Configuration?"},
		"mstconfig DEV -y set SRIOV=1":                                            {3, "Failed to find Param"},
		"mstconfig DEV -y set CNP_DSCP_P1=64":                                     {3, "its size is 6 bits"},
		"mstconfig DEV -y set LINK_TYPE_P1=0":                                     {3, "Unknown value"},
		"mstconfig DEV -y set MAX_ACC_OUT_READ=44":                                {3, "doesn't support"},
		"mstconfig -d 3a:00.1 q LINK_TYPE_P2":                                     {0, "ETH(2)"},
		"mstflint -i CORRUPT verify":                                              {1, "Bad CRC"},
		"mstflint -i SHORT query":                                                 {1, "out of image limits"},
		"mstflint -i OLDER query":                                                 {0, "FW Version:            28.39.1002\n"},
		"mstflint DEV -i OLDER burn":                                              {7, "older than"},
		"mstflint DEV -i FOREIGN -y burn":                                         {1, "PSID mismatch"},
		"mstflint DEV -i FOREIGN --allow_psid_change":                             {1, "unrecognized option"},
		"mstfwreset DEV --sync":                                                   {2, "unrecognized arguments"},
		"mstfwreset DEV --level 0 -y reset":                                       {1, "is not supported"},
		"mstreg DEV --reg_name MTMP --get --indexes sensor_index=0":               {1, "Index: slot_index was not provided"},
		"mstreg DEV --reg_name MTCAP --get --indexes slot_index=0,ig=0":           {1, `Can't find field name: "ig"`},
		"mstreg DEV --reg_name MGIR --set uptime=1 --yes":                         {1, "ReadOnly"},
		"mstreg DEV --reg_name ROCE_ACCL --set roce_adp_retrans_en=0":             {0, "Do you want to continue"},
		"mstreg DEV --reg_id 0x900a --reg_len 0x20 --get --indexes 0x0.0:12=0":    {0, "0x00000018    | 0x61736963\n"},
		"mstreg DEV --reg_id 0x900a --reg_len 0x20 --get --indexes 0x40.0:12=0":   {1, "is invalid"},
		"mstreg DEV --reg_id 0x9020 --reg_len 0xa0 --get":                         {0, "0x00000030    | 0x53494d5f\n"},
		"mstreg DEV --reg_id 0x5008 --reg_len 0x100 --get --indexes 0x0.0:6=0x16": {0, "0x0000006c    | 0x0000ff0f\n"},
	} {
		t.Run(line, func(t *testing.T) {
			b := start(t, "healthy", WithPorts(4), WithQueues(1))
			words := strings.Fields(files.Replace(line))
			if output, code := b.run(words[0], words[1:]...); code != c.code || !strings.Contains(output, c.want) {
				t.Errorf("exit %d after\n%s\nwant %d and %q", code, output, c.code, c.want)
			}
			if writes := b.ToolWrites(words[0]); writes != 0 {
				t.Errorf("it wrote %d times", writes)
			}
		})
	}
}

func TestBurnThenReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := start(t, "healthy")
		tools, ctx := mft.New(b.h), t.Context()
		held, err := b.h.Locks.TryLock("card")
		b.check(err)
		device, log := mft.Device{PCI: faultyPCI, Lock: held}, filepath.Join(t.TempDir(), "log")
		wait, err := tools.Start(device, mft.Burn(faultyPCI, writeImage(t, mfttest.Image(28, 43, 1014, PSID))), log)
		b.check(err)
		held.Release()
		time.Sleep(burnTime/2 + time.Millisecond)
		if progress, _ := mft.BurnProgress(mft.ReadLog(log)); progress.Percent != 50 {
			t.Errorf("halfway the log says %+v", progress)
		}
		if _, err := b.h.Locks.TryLock("card"); !errors.Is(err, host.ErrLocked) {
			t.Errorf("the burn does not hold the lock that it inherited: %v", err)
		}
		b.check(wait())
		device.Lock, err = b.h.Locks.TryLock("card")
		b.check(err)

		run := func(call mft.Call) {
			wait, err := tools.Start(device, call, log)
			b.check(err)
			b.check(wait())
		}
		state := func() string {
			firmware, err := tools.Firmware(ctx, mft.Device{PCI: "0000:3a:00.1"})
			b.check(err)
			config, err := tools.Config(ctx, device)
			b.check(err)
			link := config["LINK_TYPE_P2"]
			return strings.Join([]string{
				firmware.Version, firmware.StoredVersion, string(link.Current), string(link.NextBoot),
				b.file("class/infiniband/mlx5_3/ports/1/link_layer"), b.file("class/net/sim2/ecn/roce_np/enable/0"),
			}, " ")
		}
		run(mft.SetConfig(faultyPCI, map[string]string{"LINK_TYPE_P2": "ib"}))
		if got, want := state(), "28.41.1000 28.43.1014 ETH(2) IB(1) Ethernet 0"; got != want {
			t.Errorf("before the reset: %s, want %s", got, want)
		}
		run(mft.Reset(faultyPCI, mft.PCIReset))
		if got, want := state(), "28.43.1014 28.43.1014 IB(1) IB(1) InfiniBand 1"; got != want {
			t.Errorf("after the reset: %s, want %s", got, want)
		}
		if b.section(2)[1] != 0 || b.file("class/net/sim2/carrier") != "0" || b.file("class/net/sim0/carrier") != "1" {
			t.Error("want PFC off and the link down on this card, and the other cards untouched")
		}
	})
}

func TestFailedWritesAndHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := start(t, "healthy")
		b.FailTool("mstflint", 1)
		_, burnCode := b.run("mstflint", "-d", faultyPCI, "-i", writeImage(t, mfttest.Image(28, 43, 1014, PSID)), "-y", "burn")
		if flash, _ := b.run("mstflint", "-d", faultyPCI, "query"); burnCode != 1 || strings.Contains(flash, "28.43") {
			t.Errorf("a failed burn exits %d and leaves\n%s", burnCode, flash)
		}
		b.FailTool("mstconfig", 1)
		_, setCode := b.run("mstconfig", "-d", faultyPCI, "-y", "set", "NUM_OF_VFS=77", "SRIOV_EN=True")
		if table, _ := b.run("mstconfig", "-d", faultyPCI, "q", "NUM_OF_VFS", "SRIOV_EN"); setCode != 3 || !strings.Contains(table, " 77 ") || !strings.Contains(table, "False(0)") {
			t.Errorf("a failed set exits %d and leaves\n%s", setCode, table)
		}

		defer b.HangTool("mstlink", "sim3")()
		for pci, want := range map[string]error{faultyPCI: context.DeadlineExceeded, "0000:1a:00.0": nil} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			_, err := b.h.Runner.Run(ctx, host.Command{Program: "mstlink", Args: []string{"-d", pci, "--json"}})
			cancel()
			if !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", pci, err, want)
			}
		}
	})
}

func TestBackupIsWrittenOnlyWhereSomethingIsSet(t *testing.T) {
	for scenario, want := range map[string]bool{"healthy": false, "pending-firmware": true} {
		path := filepath.Join(t.TempDir(), "backup")
		_, code := start(t, scenario).run("mstconfig", "-d", faultyPCI, "-f", path, "backup")
		if data, _ := os.ReadFile(path); code != 0 || strings.HasPrefix(string(data), "MLNX_RAW_TLV_FILE\n") != want {
			t.Errorf("%s: exit %d, file %q", scenario, code, data)
		}
	}
}

func TestEveryAllowedRegisterAnswers(t *testing.T) {
	b := start(t, "overheat")
	tools, device := mft.New(b.h), mft.Device{PCI: faultyPCI}
	for name, register := range mft.Registers {
		if _, err := tools.Register(t.Context(), device, name, register.Indexes); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if temperature, err := tools.Temperature(t.Context(), device); !near(temperature.Celsius, 104, 1) {
		t.Errorf("MTMP says %v °C (%v)", temperature.Celsius, err)
	}
	for _, c := range []struct{ selected, want uint32 }{{0, 1}, {1, 0}} {
		b.check(tools.SetRegister(t.Context(), device, "ROCE_ACCL", nil, mft.Fields{"roce_adp_retrans_field_select": c.selected, "roce_adp_retrans_en": 0}))
		got, err := tools.Register(t.Context(), device, "ROCE_ACCL", nil)
		if got["roce_adp_retrans_en"] != c.want || got["roce_slow_restart_en"] != 1 {
			t.Errorf("with field_select %d the register reads %v (%v)", c.selected, got, err)
		}
	}
}
