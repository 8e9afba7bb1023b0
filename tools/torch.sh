#!/bin/sh
# Usage: torch.sh   Installs conda-forge's PyTorch and JAX for the CPU, with NumPy 2, into out/torch for the tests.
set -eu

[ ! -e out/torch/with-jax ] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "There is no micromamba, so the tests that need PyTorch will be skipped."
    exit 0
fi
echo "Installing PyTorch and JAX into out/torch"
rm -rf out/torch
micromamba create --yes --quiet --prefix "$PWD/out/torch" --channel conda-forge --override-channels \
    python=3.11 pytorch-cpu 'numpy>=2' jax 'jaxlib=*=cpu*'
touch out/torch/with-jax
