# shellcheck shell=bash
# The builder for other languages. Its tests use the cross compilers of simple.sh.

backend_setup() {
    cargo fmt --manifest-path bench/backend/Cargo.toml --check
}

backend_suites() { :; }
