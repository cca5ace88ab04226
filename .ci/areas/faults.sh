# shellcheck shell=bash
# Faults that users met, in all the tools. The cases for PTX take $PTXAS from ptx.sh.

packages+=(git)

faults_suites() {
    conformance faults
}
