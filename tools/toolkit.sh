#!/bin/sh
# Usage: toolkit.sh [12]
# Makes sure that there is a CUDA toolkit. With none, it fetches NVIDIA's own NVRTC and header
# packages into out/cuda, where out/bin/gridsmith finds them. With 12, it fetches the oldest
# release that Gridsmith supports into out/cuda-12, for the tests.
set -eu

has_nvrtc() {
    for library in "$1"/lib64/libnvrtc.so.1[23] "$1"/lib/libnvrtc.so.1[23] "$1"/*/*/libnvrtc.so.1[23]; do
        [ ! -e "$library" ] || return 0
    done
    return 1
}

# fetch FOLDER PART PACKAGE...
fetch() {
    folder=$1 part=$2
    shift 2
    echo "Fetching into $folder: $*"
    python3 -m pip --version >/dev/null 2>&1 || sh "$(dirname "$0")/packages.sh" install toolkit
    rm -rf out/wheels "$folder"
    python3 -m pip install --quiet --no-deps --only-binary=:all: --root-user-action=ignore --target out/wheels "$@" || {
        echo "That failed. Install the CUDA toolkit, and set CUDA_HOME to its folder." >&2
        exit 3
    }
    mv "out/wheels/$part" "$folder"
    rm -rf out/wheels
}

if [ "${1:-}" = 12 ]; then
    has_nvrtc out/cuda-12 || fetch out/cuda-12 nvidia nvidia-cuda-nvrtc-cu12==12.4.127 \
        nvidia-cuda-runtime-cu12==12.4.127 nvidia-cuda-cccl-cu12==12.4.127.post1 nvidia-cuda-nvcc-cu12==12.4.131
    exit 0
fi
if [ -n "${CUDA_HOME:-}" ]; then
    has_nvrtc "$CUDA_HOME" && exit 0
    echo "CUDA_HOME=$CUDA_HOME holds no libnvrtc.so. Point it at a CUDA 12 or 13 toolkit, or unset it." >&2
    exit 3
fi
nvcc=$(readlink -f "$(command -v nvcc || echo /nonexistent)")
for toolkit in "${nvcc%/bin/nvcc}" /usr/local/cuda /opt/cuda out/cuda; do
    ! has_nvrtc "$toolkit" || exit 0
done

# The committed lock files were tuned with this release of NVRTC.
fetch out/cuda nvidia/cu13 nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 \
    nvidia-cuda-crt==13.0.88
