#!/usr/bin/env bash
# package.sh BUILD_FOLDER OUTPUT_FOLDER [--with-cuda]: writes a tarball and a .deb that need nothing but glibc and the driver's
# libraries. Without --with-cuda, the node must also have cuBLASLt, and with several GPUs NCCL.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
[ $# = 2 ] || [ "${3:-}" = --with-cuda ] || { echo "usage: $0 BUILD_FOLDER OUTPUT_FOLDER [--with-cuda]" >&2; exit 2; }
build=$1 output=$2 with_cuda=${3:-}
version=$("$build/assay" --version | cut -d' ' -f2)
name=assay-$version${with_cuda:+-cuda}-$(uname -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
mkdir -p "$output"

tree=$work/$name
cmake -DPROGRAM="$(realpath "$build/assay")" -DBUNDLE="$tree" -P "$source/cmake/Bundle.cmake" >/dev/null
cmake --install "$build" --prefix "$tree" --strip >/dev/null

# The licence of each bundled library, and of the headers that were compiled in.
licences=$tree/share/doc/assay/licenses
mkdir "$licences"
for file in "$tree"/lib/* CLI/CLI.hpp nlohmann/json.hpp boost/version.hpp; do
  package=$(dpkg-query -S "*/${file#"$tree"/lib/}" | head -1 | cut -d: -f1)
  cp -L "/usr/share/doc/$package/copyright" "$licences/$package.txt"
done
cp -L /usr/share/common-licenses/{GPL-3,LGPL-2.1} "$licences"

if [ -n "$with_cuda" ]; then
  for library in libcublasLt libnccl; do
    found=$(find -L "$source"/.deps/{cuda/lib64,cuda/lib,nccl} "/usr/lib/$(uname -m)-linux-gnu" -maxdepth 4 \
      -regex ".*/$library\.so\.[0-9]+" -print -quit 2>/dev/null || true)
    [ -n "$found" ] || { echo "package: $library was not found beside the toolkit" >&2; exit 1; }
    cp -L "$found" "$tree/lib"
  done
fi
tar -C "$work" --owner=0 --group=0 --sort=name -czf "$output/$name.tar.gz" "$name"

# The bundle stays in one folder, so that `assay fleet run` can copy it.
root=$work/deb
mkdir -p "$root"/{DEBIAN,usr/bin,usr/lib/assay,usr/lib/systemd/system}
mv "$tree"/{bin,lib} "$root/usr/lib/assay"
mv "$tree/share" "$root/usr"
ln -s ../lib/assay/bin/assay "$root/usr/bin/assay"
cp "$source/deploy/monitoring/assay-exporter.service" "$root/usr/lib/systemd/system"
cp "$source/NOTICE" "$root/usr/share/doc/assay/copyright"
gzip -9n "$root/usr/share/man/man1/assay.1"
glibc=$(objdump -T "$root"/usr/lib/assay/{bin,lib}/* | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
architecture=$(dpkg --print-architecture)
cat >"$root/DEBIAN/control" <<CONTROL
Package: assay
Version: $version${with_cuda:++cuda}
Architecture: $architecture
Maintainer: The assay project
Section: admin
Priority: optional
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: libc6 (>= ${glibc#GLIBC_})
Recommends: ncurses-base
Description: acceptance tests, benchmarks and monitors for GPU nodes
 assay tells whether a GPU node is fit for work, proves it, and keeps watching.
CONTROL
dpkg-deb --root-owner-group -Zgzip --build "$root" "$output/assay_$version${with_cuda:++cuda}_$architecture.deb" >/dev/null
echo "package: $output/$name.tar.gz and its .deb need glibc ${glibc#GLIBC_} or later"
