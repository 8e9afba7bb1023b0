#!/bin/sh
# Usage: lint.sh C_FLAGS...   Runs every linter on all the code, tests too.
set -eu

files() {
    for pattern; do
        find .ci bench examples generator kernels templates tests tools tuning -type f -name "$pattern"
    done
}

if [ ! -x out/mypy/bin/mypy ]; then
    python3 -m venv --clear out/mypy
    out/mypy/bin/pip install --quiet --disable-pip-version-check mypy==1.18.2 numpy==2.2.6 hatchling==1.27.0
fi
python_headers=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')

files '*.[ch]' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
files '*.lua' | xargs luacheck --quiet
files '*.sh' run | xargs shellcheck
files '*.py' | xargs flake8
find examples generator templates tools -name '*.py' -exec out/mypy/bin/mypy {} +
files '*.c' | xargs -P "$(nproc)" -I FILE clang-tidy --quiet FILE -- -fno-caret-diagnostics \
    -Wno-undefined-internal -isystem "$python_headers" "$@"
