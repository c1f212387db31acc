#!/bin/sh
# deb.sh BUILD VERSION   packs what `make deb` has installed in BUILD/deb/debian/stereomrf.
set -eu
umask 022
version=$2
files=$PWD/config/debian
cd "$1/deb"
root=debian/stereomrf
architecture=$(dpkg --print-architecture)

set -- $root/usr/bin/* $root/usr/lib/*/libstereomrf.so.*
strip --strip-unneeded "$@"
mkdir $root/DEBIAN
touch debian/control
depends=$(dpkg-shlibdeps -O "$@")

sed -e "s#@VERSION@#$version#; s#@ARCHITECTURE@#$architecture#; s#@DEPENDS@#${depends#*=}#" \
    -e "s#@SIZE@#$(du -sk $root | cut -f 1)#" "$files/control.in" >$root/DEBIAN/control
install -t $root/DEBIAN "$files/postinst" "$files/prerm"
echo /etc/stereomrf/stereomrfd.conf >$root/DEBIAN/conffiles
echo activate-noawait ldconfig >$root/DEBIAN/triggers
(cd $root && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
chmod -R u+w,go+rX,go-w,g-s $root
cd ..
dpkg-deb --root-owner-group --build deb/$root "stereomrf_${version}_$architecture.deb"
