#!/bin/sh
# Even a purge leaves /var/lib/mlnx_exporter and its owner: the journal and the backups there are the only
# record of what was done to the cards.
set -e

case "$1" in
purge | 0) rm -f /etc/systemd/system/multi-user.target.wants/mlnx_exporter.service ;;
esac
[ ! -d /run/systemd/system ] || systemctl daemon-reload || true
