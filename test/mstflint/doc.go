// Package mstflint holds the product to Debian's real mstflint programs. Its tests have the build tag system.
// The programs only ever get a PCI address that does not exist, or an image file.
package mstflint
