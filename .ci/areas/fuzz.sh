# shellcheck shell=bash
# The fuzz targets are linted here, and not run. The tests replay what they have found.

fuzz_setup() {
    cargo fmt --manifest-path fuzz/Cargo.toml --check
    # They get the workspace's versions. Nothing is linked, so libFuzzer need not be compiled.
    cp Cargo.lock fuzz/Cargo.lock
    CUSTOM_LIBFUZZER_PATH=none/libfuzzer.a \
        cargo clippy --quiet --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
    "$VENV/bin/mypy" --strict fuzz/seed.py
}

fuzz_suites() { :; }
