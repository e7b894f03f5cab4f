#!/usr/bin/env bash
# Builds a wheel from a git URL, and runs the README's example from it in a new environment with no compiler on the PATH.
# The wheel takes the module of BUILD. With MPPI_FULL_WHEEL=1, pip compiles it too, which takes a quarter of an hour.
# Usage: check_package.sh SOURCE BUILD PYTHON
set -euo pipefail
source=$1 build=$2 python=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
cd "$work"

# A repository of the working tree, so that what is tested is what is here now.
mkdir repository
cp -r "$source"/{CMakeLists.txt,README.md,pyproject.toml,cmake,cuda,include,python,src} repository
flags=()
if [[ -z ${MPPI_FULL_WHEEL:-} ]]; then
  cmake --install "$build" --component python --prefix repository/python >/dev/null
  flags=(-C wheel.cmake=false -C wheel.platlib=true)
fi
git -C repository init -q -b main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm test

"$python" -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir wheels "${flags[@]}" "git+file://$work/repository"
rm -rf repository
"$python" -m venv environment
environment/bin/pip install --quiet --disable-pip-version-check wheels/*.whl

package=$(echo "$work"/environment/lib/python*/site-packages/mppi)
test -s "$package/_core.pyi"
if ldd "$package"/_core*.so | grep '=>' | grep -vE "=> $package/|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so"; then
  echo "The wheel does not carry these libraries" >&2
  exit 1
fi

sed -n '/^```python$/,/^```$/{/^```/!p}' "$source/README.md" >example.py
env -i PATH="$work/environment/bin" python example.py | grep -E '^height (1\.00|0\.99)'
env -i PATH="$work/environment/bin" mppi --version
