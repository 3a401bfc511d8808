// Package ship tests what is handed to users: the packages, the unit, the chart and the commands of the manual.
// Its tests have the build tag system. They need root, for namespaces, and what tools.sh fetches.
package ship
