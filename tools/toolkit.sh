#!/bin/sh
# Makes sure that there is a CUDA 13 toolkit. With none, it fetches NVIDIA's own NVRTC and header
# packages into out/cuda, where out/bin/gridsmith finds them.
set -eu

has_nvrtc() {
    for library in "$1"/lib64/libnvrtc.so.13 "$1"/lib/libnvrtc.so.13 "$1"/lib/*/libnvrtc.so.13; do
        [ ! -e "$library" ] || return 0
    done
    return 1
}

if [ -n "${CUDA_HOME:-}" ]; then
    has_nvrtc "$CUDA_HOME" && exit 0
    echo "CUDA_HOME=$CUDA_HOME holds no libnvrtc.so.13. Point it at a CUDA 13 toolkit, or unset it." >&2
    exit 3
fi
nvcc=$(readlink -f "$(command -v nvcc || echo /nonexistent)")
for toolkit in "${nvcc%/bin/nvcc}" /usr/local/cuda /opt/cuda out/cuda; do
    ! has_nvrtc "$toolkit" || exit 0
done

# The committed lock files were tuned with this release of NVRTC.
set -- nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 nvidia-cuda-crt==13.0.88
echo "There is no CUDA toolkit. Fetching into out/cuda: $*"
python3 -m pip --version >/dev/null 2>&1 || sh "$(dirname "$0")/packages.sh" install toolkit
rm -rf out/wheels out/cuda
python3 -m pip install --quiet --no-deps --only-binary=:all: --root-user-action=ignore --target out/wheels "$@" || {
    echo "That failed. Install the CUDA 13 toolkit, and set CUDA_HOME to its folder." >&2
    exit 3
}
mv out/wheels/nvidia/cu13 out/cuda
rm -rf out/wheels
