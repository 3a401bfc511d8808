#!/bin/sh
# dpkg passes "remove", and rpm 0, when the package goes for good. An upgrade restarts the service afterwards.
set -e

case "$1" in
remove | 0) [ ! -d /run/systemd/system ] || systemctl stop mlnx_exporter.service || true ;;
esac
