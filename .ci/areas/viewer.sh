# shellcheck shell=bash
# The pages of `build` and `parse`. Their tests drive Debian's Chromium through Playwright.

packages+=(chromium)
wheels+=(playwright==1.66.1)

viewer_setup() {
    (cd crates/seaway/tests/viewer && "$VENV/bin/mypy" --strict .)
}

viewer_suites() { :; }
