# ruff: noqa: F821  (lit provides `config`)
import os

import lit.formats

config.name = "segops"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["Safety", "bad-data.mlir"]
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = os.pathsep.join(
    [config.segops_tools_dir, config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["FILECHECK_OPTS"] = "--enable-var-scope"
# Freed memory is overwritten, so that the use of an erased op crashes.
config.environment["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165"

# `%run ARGS` prints what segops-run does on the file, with its exit status and
# messages, and fails unless both lowerings print the same.
both = os.path.join(config.test_source_root, "run-both.sh")
config.substitutions.append(("%run", f'"{both}" "%s"'))

# `%bufferize` prints the file's ops as primitives on memrefs, and takes further passes.
layout = "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
passes = "--segops-decompose --canonicalize --cse --segops-fuse --canonicalize"
bufferize = f"segops-opt \"%s\" {passes} --one-shot-bufferize='{layout}' --canonicalize"
config.substitutions.append(("%bufferize", bufferize))

# The folder of a libcuda.so.1 that test/Runtime/StandInDriver.h describes.
config.substitutions.append(("%stand_in", os.path.join(config.test_exec_root, "stand-in")))
