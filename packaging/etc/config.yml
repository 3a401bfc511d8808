# Desired state, and the tokens of the write API. Both are optional.
# /usr/share/mlnx_exporter/example.yml is a commented RoCEv2 profile to start from. After a change:
#
#   mlnx_exporter --config.file=/etc/mlnx_exporter/config.yml --config.check && systemctl reload mlnx_exporter

desired: []
