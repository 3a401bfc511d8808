// Package cli runs the real mlnxctl in a real terminal, tmux, and in bash, and holds its arguments to Debian's perftest.
// Its tests have the build tag system.
package cli
