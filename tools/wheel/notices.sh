#!/bin/sh
# Usage: notices.sh FOLDER
# Gathers the notices of the programs and libraries inside the wheel, from the packages that they came from.
set -eu

mkdir -p "$1"
cp "$(dirname "$0")/NOTICE" "$1"
for package in m4 libcsv-dev libjansson-dev liblua5.4-dev libsqlite3-dev libxxhash-dev zlib1g-dev; do
    [ ! -e "/usr/share/doc/$package/copyright" ] || cp "/usr/share/doc/$package/copyright" "$1/${package%-dev}.copyright"
done
for licence in GPL-3 LGPL-2.1; do
    [ ! -e "/usr/share/common-licenses/$licence" ] || cp "/usr/share/common-licenses/$licence" "$1"
done
[ ! -d out/sources ] || cp -r out/sources "$1"
