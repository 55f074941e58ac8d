#!/bin/sh
# Lowers ../pool.mlir with stock mlir-opt 22. The argument is where segops is installed.
set -eu
plugin=$1/lib/SegopsPlugin.so
mlir-opt --load-dialect-plugin="$plugin" --load-pass-plugin="$plugin" \
  --pass-pipeline='builtin.module(segops-to-loops)' "$(dirname "$0")/../pool.mlir"
