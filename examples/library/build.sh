#!/bin/sh
# Compiles ../pool.mlir to a library, and main.c against it, in the current folder.
# Arguments go to segops-compile, and $CC may name a cross compiler.
set -eu
here=$(dirname "$0")
segops-compile "$here/../pool.mlir" -o libpool.so --header=pool.h "$@"
${CC:-cc} "$here/main.c" -I. -L. -lpool -Wl,-rpath,'$ORIGIN' -o pool
