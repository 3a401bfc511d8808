#!/bin/sh
# Usage: build.sh KERNEL_TREE OUTPUT
# Builds the stand-in driver against the unpacked kernel and packs the guest's initramfs.
set -eu

tree=$1
output=$2
here=$(cd "$(dirname "$0")" && pwd)
version=$(cat "$tree/version")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
PATH=$PATH:/usr/sbin:/sbin

cp -r "$here/../module" "$work/module"
# Without BTF the build needs no pahole. The caller's make flags mean nothing to the kernel's Makefile.
MAKEFLAGS= make -s -j"$(nproc)" -C "$tree/usr/src/linux-headers-$version" M="$work/module" \
	CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS="-Werror -g0" modules

mkdir -p "$work/root/modules"
cd "$work/root"
cp /bin/busybox "$here/init" .
cp "$work/module/mlx5_core.ko" modules/
for name in netfs 9pnet 9pnet_virtio 9p ib_core; do
	./busybox xzcat "$(modinfo -b "$tree" -k "$version" -n "$name")" >"modules/$name.ko"
done
chmod -R a+rX .
find . | cpio --quiet -o -H newc -R 0:0 >"$output.part"
mv "$output.part" "$output"
