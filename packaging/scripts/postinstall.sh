#!/bin/sh
# dpkg passes "configure" and the version before, if any. rpm passes the number of installed versions.
set -e
unit=mlnx_exporter.service

case "$1:${2:-}" in
configure: | 1:) first=yes ;;
configure:* | [2-9]:) first= ;;
*) exit 0 ;;
esac

if command -v systemd-sysusers >/dev/null; then
	systemd-sysusers mlnx_exporter.conf
elif ! getent passwd mlnx_exporter >/dev/null; then
	useradd --system --user-group --no-create-home --home-dir / --shell /usr/sbin/nologin mlnx_exporter
fi

# The distribution's presets decide whether a new service starts at boot: Debian's say yes, Red Hat's no.
if [ -n "$first" ] && command -v systemctl >/dev/null; then
	systemctl preset "$unit" || true
fi

# A restart leaves a burn running: see the drop-in firmware-tools.conf.
[ -d /run/systemd/system ] || exit 0
systemctl daemon-reload || true
if [ "$1" = configure ] && command -v deb-systemd-invoke >/dev/null; then
	# It heeds policy-rc.d, and leaves a disabled service stopped.
	deb-systemd-invoke restart "$unit" || true
elif [ -z "$first" ]; then
	systemctl try-restart "$unit" || true
elif systemctl --quiet is-enabled "$unit"; then
	systemctl start "$unit" || true
fi
