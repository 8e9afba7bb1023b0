#!/bin/sh
# Usage: demo.sh GRIDSMITH   Tunes, emits and runs matadd, and changes nothing outside out/demo.
set -eu

gridsmith=$1
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

if "$gridsmith" devices 2>/dev/null | grep -q '^cuda:'; then
    show "$gridsmith" build tuning/matadd.lua --out out/demo --lock out/demo/matadd.lock
    show out/demo/matadd/matadd --n 4096 --verify
else
    echo "There is no GPU here, so the kernel is tuned and run on the CPU, at a small size."
    show "$gridsmith" build tuning/matadd.lua --device host --max-evals 24 --out out/demo/host
    show out/demo/host/matadd/matadd --n 300 --verify
    printf '\nThe GPU executable needs no GPU to build: it comes from the committed lock file.\n'
    show "$gridsmith" emit tuning/matadd.lua --allow-rebuild --out out/demo
    show out/demo/matadd/matadd --info
fi
