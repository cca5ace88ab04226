# shellcheck shell=bash
# The PTX tools. NVIDIA's ptxas judges what they write, and needs no GPU.

wheels+=(nvidia-cuda-nvcc-cu12==12.9.86)

ptx_setup() {
    PTXAS=$(echo "$VENV"/lib/python3*/site-packages/nvidia/cuda_nvcc/bin/ptxas)
    export PTXAS
}

ptx_suites() {
    cargo run --quiet --manifest-path examples/ptx/Cargo.toml --target-dir target >target/example.ptx
    "$PTXAS" -arch=sm_80 target/example.ptx -o target/example.cubin
    conformance ptx
}
