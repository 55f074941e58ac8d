#!/bin/sh
# Compiles ../pool.mlir to a library, and main.c against it, in the current folder.
# Arguments go to segops-compile.
set -eu
here=$(dirname "$0")
segops-compile "$here/../pool.mlir" -o libpool.so --header=pool.h "$@"
cc "$here/main.c" -I. -L. -lpool -Wl,-rpath,'$ORIGIN' -o pool
