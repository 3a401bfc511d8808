go:
  version: 1.26
  cgo: false
repository:
  path: github.com/mlnx-exporter/mlnx_exporter
build:
  binaries:
    - name: mlnx_exporter
      path: ./cmd/mlnx_exporter
    - name: mlnxctl
      path: ./cmd/mlnxctl
  flags: -trimpath
  # promu takes the version from the file VERSION, as the Makefile does.
  ldflags: |
    -X github.com/prometheus/common/version.Version={{.Version}}
    -X github.com/prometheus/common/version.Revision={{.Revision}}
    -X github.com/prometheus/common/version.Branch={{.Branch}}
tarball:
  files:
    - LICENSE
crossbuild:
  platforms:
    - linux/amd64
    - linux/arm64
