#!/usr/bin/env bash
# Builds and runs the outside project. Usage: check.sh installed|fetched SOURCE BUILD [NVCC]
set -euo pipefail
way=$1 source=$2 build=$3 nvcc=${4:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
flags=(-G Ninja -DEXAMPLES="$source/examples")
[[ -z $nvcc ]] || flags+=(-DCMAKE_CUDA_COMPILER="$nvcc")

if [[ $way == installed ]]; then
  cmake --install "$build" --prefix "$work/first"
  mv "$work/first" "$work/prefix" # an installed copy may be moved
  "$work/prefix/bin/mppi" --version
  flags+=(-DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$work/prefix")
else
  # A repository of the working tree, so that what is tested is what is here now.
  mkdir "$work/mppi"
  cp -r "$source"/{CMakeLists.txt,cmake,cuda,include,src} "$work/mppi"
  git -C "$work/mppi" init -q -b main
  git -C "$work/mppi" add .
  git -C "$work/mppi" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm test
  # The controller alone must need none of these.
  for package in GTest benchmark rapidcheck Boost CLI11 PkgConfig; do
    flags+=(-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON)
  done
  # With no build type the library is not optimised, which takes a third of the time to compile.
  flags+=(-DCMAKE_CUDA_ARCHITECTURES=75-virtual -DREPOSITORY="file://$work/mppi" --no-warn-unused-cli)
  # The main build has compiled the other instruction sets.
  flags+=(-DCMAKE_CXX_FLAGS=-DHWY_DISABLED_TARGETS=HWY_SSE4+HWY_AVX2)
fi

cmake -S "$source/tests/package/outside" -B "$work/build" "${flags[@]}"
cmake --build "$work/build"
"$work/build/plain"
[[ $way != installed ]] || "$work/build/with_maps" "$source/examples/maps/workshop.yaml"
# With or without a GPU, the description shows that the kernels were found.
[[ -z $nvcc ]] || "$work/build/with_cuda" | grep cuda
[[ -z $nvcc || $way != installed ]] || "$work/build/both_files"
