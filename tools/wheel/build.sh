#!/bin/sh
# Writes the source distribution and a manylinux wheel to `out`. It needs Debian or Ubuntu, whose
# package archive has the sources that the licences of m4 and libcsv ask to be passed on.
set -eu

# apt reads lists of its own here, so the system's settings stay as they are.
fetch_sources() {
    work=$(mktemp -d)
    mkdir -p "$work/lists/partial" "$work/parts" "$work/sources"
    [ ! -e /etc/apt/sources.list ] || sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >"$work/parts/system.list"
    for file in /etc/apt/sources.list.d/debian.sources /etc/apt/sources.list.d/ubuntu.sources; do
        [ ! -e "$file" ] || sed 's/^Types:.*/Types: deb-src/' "$file" >"$work/parts/system.sources"
    done
    set -- apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/parts" \
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)"
    "$@" update
    # shellcheck disable=SC2046,SC2016 # a list of words, in dpkg's own format
    (cd "$work/sources" && "$@" source --download-only $(dpkg-query -W -f '${source:Package}=${source:Version} ' m4 libcsv-dev))
    rm -rf out/sources
    mv "$work/sources" out
    rm -rf "$work"
}

if [ ! -x out/packaging/bin/auditwheel ]; then
    python3 -m venv --clear out/packaging
    out/packaging/bin/pip install --quiet --disable-pip-version-check auditwheel hatchling patchelf
fi
fetch_sources
rm -rf out/dist out/gridsmith_cuda-*
out/packaging/bin/hatchling build -d out/dist -t sdist -t wheel >/dev/null
PATH=$PWD/out/packaging/bin:$PATH auditwheel repair --wheel-dir out out/dist/*.whl 2>out/dist/audit.log || {
    cat out/dist/audit.log >&2
    exit 1
}
mv out/dist/*.tar.gz out
rm -rf out/dist
ls out/gridsmith_cuda-*
