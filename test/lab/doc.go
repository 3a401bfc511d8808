//go:build system

// Package lab boots Debian's kernel in QEMU with a stand-in mlx5 driver, and runs a package of Go tests
// inside it. docs/lab.md is the manual.
package lab
