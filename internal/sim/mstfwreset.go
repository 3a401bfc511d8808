package sim

import (
	"cmp"
	"time"
)

const resetTime = 2 * time.Second

var mstfwreset = tool{
	flags:      "-l|--level= -y|--yes",
	takesWords: true,
	badFlag: func(in *invocation, flag string) int {
		in.warnf("usage: mstfwreset --device DEVICE [--level {0,3,4}] [--yes] {q,query,r,reset}\n")
		in.warnf("mstfwreset: error: unrecognized arguments: %s\n", flag)
		return 2
	},
	fail:     failOnStdout(1),
	noDevice: "Failed to Identify Device: %s, mopen: No such file or directory\n.",
	run:      runReset,
}

const resetChoices = `
Reset-levels:
0: Driver, PCI link, network link will remain up ("live-Patch")  -Not Supported 
3: Driver restart and PCI reset                                  -Supported     (default)
4: Warm Reboot                                                   -Supported     

Reset-types (relevant only for reset-levels 3,4):
0: Full chip reset                                               -Supported     (default)
1: Phy-less reset (keep network port active during reset)        -Not Supported 
2: NIC only reset (for SoC devices)                              -Not Supported 

Reset-sync (relevant only for reset-level 3):
0: Tool is the owner                                             -Supported     (default)
1: Driver is the owner                                           -Not supported 

`

func runReset(in *invocation) int {
	if len(in.words) != 1 || in.port == nil {
		in.warnf("mstfwreset: error: the following arguments are required: --device/-d, command\n")
		return 2
	}
	switch command := in.words[0]; command {
	case "q", "query":
		in.printf("%s", resetChoices)
		return 0
	case "r", "reset":
		return reset(in)
	default:
		return in.badFlag(in, command)
	}
}

func reset(in *invocation) int {
	switch level := cmp.Or(in.given["-l"], "3"); level {
	case "3":
	case "4":
		return in.failf("the simulated host cannot reboot")
	default:
		return in.failf("Reset-level '%s' is not supported in the current state of this device.", level)
	}
	in.printf("\nRequested reset level for device, %s:\n\n3: Driver restart and PCI reset\nContinue with reset?[y/N] ", in.given["-d"])
	if !in.has("-y") {
		return in.failf("Aborted by user.")
	}
	in.printf("y\n")
	done := func(step string) { in.printf("-I- %-40s-Done\n", step) }
	if !in.write() {
		return in.failf("Failed to send Register MFRL: Bad parameter (265).")
	}
	done("Sending Reset Command To Fw")
	c := in.port.card
	c.unplug()
	done("Stopping Driver")
	// The card comes back whatever becomes of the tool.
	in.wait(resetTime)
	c.activate()
	done("Resetting PCI")
	c.plug()
	done("Starting Driver")
	in.printf("-I- FW was loaded successfully.\n")
	return 0
}
