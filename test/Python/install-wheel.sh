#!/usr/bin/env bash
# install-wheel.sh PYTHON SOURCE BUILD: packs BUILD/wheel/*.whl, and unpacks it into BUILD/site.
set -euo pipefail
pip=("$1" -m pip --quiet --disable-pip-version-check)
rm -rf "$3/wheel" "$3/site"
"${pip[@]}" wheel --no-build-isolation --no-deps --config-settings=build-dir="$3" -w "$3/wheel" "$2"
"${pip[@]}" install --no-deps --target "$3/site" "$3"/wheel/*.whl
du -h "$3"/wheel/*.whl
