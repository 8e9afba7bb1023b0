#!/bin/sh
# Usage: packages.sh check|install GROUP...
# Finds the Debian or Ubuntu packages that are missing, and either names them or installs them.
set -eu

packages_of() {
    case $1 in
    build) echo gcc libc6-dev liblua5.4-dev libsqlite3-dev libjansson-dev libxxhash-dev libcsv-dev zlib1g-dev ;;
    bundle) echo make m4 binutils ;;
    wheel) echo python3-venv ;;
    demo) echo g++ binutils m4 ;;
    test) echo libcmocka-dev python3 python3-dev python3-numpy python3-pip python3-venv pkgconf cmake ninja-build git ;;
    toolkit) echo python3-pip ;;
    lint) echo clang-format clang-tidy lua-check shellcheck flake8 python3-dev python3-venv ;;
    browser) echo chromium ;;
    slurm) echo slurmctld slurmd slurm-client munge ;;
    esac
}

action=$1
shift
command -v dpkg-query >/dev/null || exit 0 # elsewhere, the compiler names what it lacks

missing=
for group; do
    for package in $(packages_of "$group"); do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
    done
done
[ -n "$missing" ] || exit 0

if [ "$action" = check ]; then
    echo "The build may lack packages. If it fails, run: sudo apt-get install$missing" >&2
    exit 0
fi

echo "Installing with apt-get:$missing"
set -- env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends
[ "$(id -u)" = 0 ] || set -- sudo "$@"
"$@" update >/dev/null || true
# shellcheck disable=SC2086 # a list of words
"$@" install $missing >/dev/null || {
    echo "That failed. As root, run: apt-get install$missing" >&2
    exit 3
}
