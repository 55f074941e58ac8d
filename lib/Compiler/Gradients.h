//===- Gradients.h - Differentiating a program as text ----------*- C++ -*-===//
//
// Internal, though libsegops exports it for the Python package.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_COMPILER_GRADIENTS_H
#define SEGOPS_LIB_COMPILER_GRADIENTS_H

#include "segops-c/Runtime.h"

/// Runs `--segops-differentiate` with `options` on `source`, which is a
/// function `main` of ranked tensors and indices. Gives `receive` a JSON
/// object:
///
///   forward, backward: the two functions as text, each named `main`.
///   saved:  for each result that was added, its `SegopsType` and its sizes. A
///           size is a number, or an argument and its dimension.
///   inputs: for each argument of `backward`, its number before those that are
///           unused were removed; or that number and a dimension, if it stands
///           for a size of a tensor whose elements are not needed.
extern "C" SegopsError *
segopsDifferentiate(const char *source, const char *options,
                    void (*receive)(void *receiver, const char *json),
                    void *receiver);

#endif // SEGOPS_LIB_COMPILER_GRADIENTS_H
