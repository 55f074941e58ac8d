//===- Rewrites.h - Rewriting a program for a framework ---------*- C++ -*-===//
//
// Internal, though libsegops exports it for the Python package. Each function
// takes as text a function `main` of ranked tensors and indices, and gives
// `receive` a JSON object. The functions in that are text, and named `main`.
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_COMPILER_REWRITES_H
#define SEGOPS_LIB_COMPILER_REWRITES_H

#include "segops-c/Runtime.h"

using SegopsReceiver = void (*)(void *receiver, const char *json);

/// Runs `--segops-differentiate` with `options`.
///
///   forward, backward: the two functions.
///   saved:  for each result that was added, its `SegopsType` and its sizes. A
///           size is a number, or an argument and its dimension; or null, in
///           what is saved of a variable.
///   inputs: for each argument of `backward`, its number before those that are
///           unused were removed; or that number and a dimension, if it stands
///           for a size of a tensor whose elements are not needed.
///   sources: for each result of `forward`, the arguments that it depends on
///           through floats. The gradient of any other is zeros.
///   gradients: the results of `backward`, as in `saved`. A table has two: the
///           numbers of the rows that were read, and a gradient for each.
extern "C" SegopsError *segopsDifferentiate(const char *source,
                                            const char *options,
                                            SegopsReceiver receive,
                                            void *receiver);

/// Runs `bindVariables`. `stored` has a `SegopsType` for each of the first
/// `count` arguments, or -1.
///
///   source:    the function.
///   variables: the numbers of the arguments that it marked.
extern "C" SegopsError *segopsBindVariables(const char *source,
                                            const int32_t *stored, size_t count,
                                            SegopsReceiver receive,
                                            void *receiver);

#endif // SEGOPS_LIB_COMPILER_REWRITES_H
