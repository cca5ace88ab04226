# shellcheck shell=bash
# QBE's intermediate language: its suite on each CPU, and real C programs in each way of building.

packages+=(binutils xz-utils)

# il_object WAY UNIT OBJECT
il_object() {
    case $1 in
    qbe) target/release/seaway qbe "$2" | as -o "$3" ;;
    *) target/release/seaway build "$1" --emit obj "$2" -o "$3" ;;
    esac
}

# Each program must print its checksum.
il_programs() {
    local programs=../shared/bench/il folder=target/il-program name argument checksum way unit
    python3 -c 'import json, sys
for case in json.load(sys.stdin): print(case["name"], case["small"]["arg"], case["small"]["checksum"])' \
        <"$programs/cases.json" >target/il-cases
    while read -r name argument checksum; do
        for way in -O0 -O2 qbe; do
            rm -rf "$folder"
            mkdir "$folder"
            tar -xf "$programs/$name.tar.xz" -C "$folder"
            for unit in "$folder"/*.ssa; do il_object "$way" "$unit" "${unit%.ssa}.o"; done
            cc -pie -Wl,-z,text "$folder"/*.o -lm -o "$folder/program"
            diff <(echo "$name $way $checksum") <(echo "$name $way $("$folder/program" "$argument")")
        done
    done <target/il-cases
}

il_suites() {
    conformance il
    for target in host aarch64 riscv64 s390x sparcv9; do
        SEAWAY_BUILD=$target conformance il
    done
    il_programs
}
