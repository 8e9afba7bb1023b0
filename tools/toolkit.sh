#!/bin/sh
# Usage: toolkit.sh [all | RELEASE...]
# Makes sure that there is a CUDA toolkit. With none, it fetches NVIDIA's own NVRTC and header
# packages into out/cuda, where out/bin/gridsmith finds them. With releases such as 12.4, it
# fetches each into out/cuda-RELEASE, for the tests.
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

# fetch_release FOLDER RELEASE
fetch_release() {
    # The versions of NVRTC and the compiler's headers, of the runtime, and of CCCL.
    case $2 in
    12.4) set -- "$@" 12.4.127 12.4.127 12.4.127.post1 ;;
    12.5) set -- "$@" 12.5.82 12.5.82 12.5.39.post1 ;;
    12.6) set -- "$@" 12.6.85 12.6.77 12.6.77 ;;
    12.8) set -- "$@" 12.8.93 12.8.90 12.8.90 ;;
    12.9) set -- "$@" 12.9.86 12.9.79 12.9.27 ;;
    13.0) set -- "$@" 13.0.88 13.0.96 13.0.85 ;;
    13.1) set -- "$@" 13.1.115 13.1.80 13.1.115 ;;
    13.2) set -- "$@" 13.2.86 13.2.86 13.2.86 ;;
    13.3) set -- "$@" 13.3.33 13.3.29 13.3.3.3.1 ;;
    13.4) set -- "$@" 13.4.92 13.4.92 13.3.4.3.1 ;;
    13.5) set -- "$@" 13.5.79 13.5.76 13.3.5.0.6 ;;
    *) echo "There is no release $2 in this script." >&2 && exit 2 ;;
    esac
    case $2 in
    12.*) fetch "$1" nvidia "nvidia-cuda-nvrtc-cu12==$3" "nvidia-cuda-runtime-cu12==$4" "nvidia-cuda-cccl-cu12==$5" \
        "nvidia-cuda-nvcc-cu12==$2.*" ;;
    *) fetch "$1" nvidia/cu13 "nvidia-cuda-nvrtc==$3" "nvidia-cuda-runtime==$4" "nvidia-cuda-cccl==$5" "nvidia-cuda-crt==$3" ;;
    esac
}

[ "${1:-}" != all ] || set -- 12.4 12.5 12.6 12.8 12.9 13.0 13.1 13.2 13.3 13.4 13.5
for release; do
    has_nvrtc "out/cuda-$release" || fetch_release "out/cuda-$release" "$release"
done
[ $# = 0 ] || exit 0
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
fetch_release out/cuda 13.0
