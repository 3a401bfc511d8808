// Package actions tests the write API of the real program, on the demo's cards.
package actions
