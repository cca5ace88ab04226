# shellcheck shell=bash
# The page of `build --emit html`. Its tests drive Debian's Chromium through Playwright.

packages+=(chromium)
wheels+=(playwright==1.66.1)

viewer_setup() {
    "$VENV/bin/mypy" --strict crates/seaway/tests/viewer/browser.py
}

viewer_suites() { :; }
