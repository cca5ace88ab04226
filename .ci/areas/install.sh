# shellcheck shell=bash
# Packages and features. `.ci/install git` and `packages` take too long to run here.

packages+=(ninja-build bsdutils)

install_setup() {
    shellcheck .ci/install
    cargo package --quiet --locked --workspace --no-verify --allow-dirty
    for feature in cli simple il backend grammar asm ptx cli,grammar cli,il; do
        cargo check --locked --quiet -p seaway --no-default-features --features "$feature"
    done
}

install_suites() {
    .ci/install target/release/seaway
}
