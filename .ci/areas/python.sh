# shellcheck shell=bash
# The Python package, as a wheel in an environment that has nothing else of the checkout.

wheels+=(maturin==1.17.3 pytest==9.2.0)

python_setup() {
    shellcheck .ci/cargo-for-maturin
    local work
    work=$(mktemp -d)
    CARGO="$PWD/.ci/cargo-for-maturin" "$VENV/bin/maturin" build --quiet --profile dev --out "$work"
    python3 -m venv --without-pip "$work/venv"
    "$VENV/bin/pip" --python "$work/venv/bin/python" install --quiet --disable-pip-version-check "$work"/*.whl
    (
        # The checkers come from the other environment.
        PYTHONPATH=$(echo "$VENV"/lib/python3*/site-packages)
        export PYTHONPATH
        checkout=$PWD
        cd "$work" || exit
        venv/bin/python -m pytest --quiet -p no:cacheprovider "$checkout/python/tests"
        venv/bin/python -m mypy.stubtest seaway._seaway
    )
    "$VENV/bin/mypy" --strict python
    rm -rf "$work"
}

python_suites() { :; }
