package nic

// HealthReporter is one of the driver's watchdogs: fw, fw_fatal, vnic, tx or rx.
type HealthReporter struct {
	Name    string `json:"name"`
	Healthy bool   `json:"healthy"`
	// Errors and Recoveries count from the time that the driver was loaded.
	Errors     uint64 `json:"errors"`
	Recoveries uint64 `json:"recoveries"`
}
