# shellcheck shell=bash
# The assemblers for BPF, RISC-V, SPARC, SystemZ and Nyuzi. llvm-mc judges their encodings, and the cross
# compilers assemble through them.

packages+=(llvm-22 ninja-build qemu-user g++-s390x-linux-gnu g++-sparc64-linux-gnu)
packages+=(gcc-riscv64-linux-gnu libc6-dev-riscv64-cross)

# The cases that hold a wrong answer of llvm-mc's. docs/asm.md shows each under its faults.
asm_disputed() {
    cat <<'END'
bpfeb/v4 assignments
bpfeb/v4 differences
bpfeb/v4 local-labels
bpfel/v4 assignments
bpfel/v4 differences
bpfel/v4 local-labels
sparcv9/niagara4 as `tgt . + 8`
sparcv9/ultrasparc linkage.c gcc -O2 -fno-pic
END
}

# Each C program of the benchmarks must print its checksum when gcc assembles it through Seaway.
asm_programs() {
    local programs=../shared/bench/simple folder=target/gnu-as cpu options name argument checksum
    mkdir -p "$folder"
    python3 -c 'import json, sys
for case in json.load(sys.stdin): print(case["name"], case["small"]["arg"], case["small"]["checksum"])' \
        <"$programs/cases.json" >"$folder/cases"
    for cpu in riscv64 s390x sparc64; do
        ln -sf ../release/seaway "$folder/$cpu-linux-gnu-as"
        [[ $("$cpu-linux-gnu-gcc" -B "$folder" -print-prog-name=as) == "$folder/"* ]]
        while read -r name argument checksum; do
            for options in "-O0" "-O2 -g" "-O3 -fPIC"; do
                # shellcheck disable=SC2086
                "$cpu-linux-gnu-gcc" -B "$folder" $options -fwrapv -ffp-contract=off \
                    "$programs/$name.c" -o "$folder/program" -lm
                diff <(echo "$name $options $checksum") \
                    <(echo "$name $options $("qemu-$cpu" -L "/usr/$cpu-linux-gnu" "$folder/program" "$argument")")
            done
        done <"$folder/cases"
    done
}

asm_suites() {
    cargo check --locked --quiet -p seaway --no-default-features --features asm
    conformance asm/bpf asm/sparc asm/s390x asm/nyuzi --show 100 | tee target/asm.log || true
    diff <(asm_disputed) <(sed -n 's/^    \([^:]*\):.*/\1/p' target/asm.log | LC_ALL=C sort)
    grep --quiet " passed, $(asm_disputed | wc -l) failed" target/asm.log
    conformance gnu
    asm_programs
}
