# shellcheck shell=bash
# The fuzz targets are not built here. The tests replay what they have found.

fuzz_setup() {
    cargo fmt --manifest-path fuzz/Cargo.toml --check
    "$VENV/bin/mypy" --strict fuzz/seed.py
}

fuzz_suites() { :; }
