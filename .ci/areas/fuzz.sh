# shellcheck shell=bash
# The fuzz targets are only checked here. The tests replay what they have found.

fuzz_setup() {
    cp Cargo.lock fuzz/
    cargo fmt --manifest-path fuzz/Cargo.toml --check
    cargo check --quiet --manifest-path fuzz/Cargo.toml --target-dir target
    "$VENV/bin/mypy" --strict fuzz/seed.py
}

fuzz_suites() { :; }
