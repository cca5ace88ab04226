# shellcheck shell=bash
# The AMDGPU assembler. llvm-mc judges its encodings, clang writes its kernels, and lld links them.

packages+=(llvm-22 clang-22 lld-22)

amdgpu_suites() {
    conformance asm/amdgcn asm/debug
}
