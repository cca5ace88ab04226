# shellcheck shell=bash
# The Simple compiler, on the host and under emulators.

packages+=(gdb)

simple_suites() {
    conformance simple
    SEAWAY_BUILD=host conformance simple
}
