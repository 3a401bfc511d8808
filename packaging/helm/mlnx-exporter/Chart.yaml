apiVersion: v2
name: mlnx-exporter
description: Prometheus exporter for Mellanox and NVIDIA ConnectX NICs, with its alerts and dashboards
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [prometheus, mellanox, rdma, roce, infiniband]
