#!/bin/sh
# Usage: lint.sh C_FLAGS...   Runs every linter on all the code, tests too.
set -eu

files() {
    for pattern; do
        find .ci bench generator kernels templates tests tools tuning -type f -name "$pattern"
    done
}

files '*.[ch]' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
files '*.lua' | xargs luacheck --quiet
files '*.sh' run | xargs shellcheck
files '*.py' | xargs flake8
files '*.c' | xargs -P "$(nproc)" -I FILE clang-tidy --quiet FILE -- -fno-caret-diagnostics "$@"
