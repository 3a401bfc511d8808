#!/bin/sh
# Usage: dist.sh DIST ARCH...
# The second half of `make dist`, which sets VERSION and NFPM and has built the programs into bin/linux-ARCH.
set -eu
dist=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Files bear the time of the commit, so that the same source gives the same archives.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

# archive NAME PARENT FOLDER follows links: the chart has some to the mixin's output.
archive() {
	tar -czf "$work/out/$1" -C "$2" --dereference --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" "$3"
}

mkdir "$work/out"
for arch; do
	name=mlnx_exporter-$VERSION.linux-$arch
	packaging/install.sh "bin/linux-$arch" "$work/tar" /usr/local
	mv "$work/tar/usr/local" "$work/$name"
	archive "$name.tar.gz" "$work" "$name"

	packaging/install.sh "bin/linux-$arch" "$work/$arch" /usr
	for format in deb rpm; do
		ARCH=$arch STAGE=$work/$arch $NFPM package --config packaging/nfpm.yml --packager $format --target "$work/out/" >/dev/null
	done
done
archive "mlnx-exporter-$VERSION.tgz" packaging/helm mlnx-exporter

mkdir -p "$dist"
(cd "$work/out" && sha256sum -- *) | tee "$dist/SHA256SUMS"
mv "$work"/out/* "$dist"
