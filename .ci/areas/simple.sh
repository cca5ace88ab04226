# shellcheck shell=bash
# The Simple compiler, on the host and under emulators.

packages+=(gdb locales musl-tools qemu-user gcc-{aarch64,riscv64,s390x,sparc64}-linux-gnu)
packages+=(libc6-dev-{arm64,riscv64,s390x,sparc64}-cross)

simple_suites() {
    conformance simple
    for target in host aarch64 s390x sparcv9; do
        SEAWAY_BUILD=$target conformance simple
    done
    SEAWAY_BUILD=riscv64 conformance simple/functions simple/numbers
}
