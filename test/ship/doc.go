// Package ship tests what is handed to users: the packages, the unit, the chart and the commands of the manual.
// Those with the build tag system need root, for namespaces, and what tools.sh fetches.
package ship
