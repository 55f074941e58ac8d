//===- Threads.h - How many threads TensorFlow allows an op -----*- C++ -*-===//

#ifndef SEGOPS_PYTHON_TENSORFLOW_THREADS_H
#define SEGOPS_PYTHON_TENSORFLOW_THREADS_H

#include "API.h"

namespace segops::tensorflow {

/// For `SegopsEnvironment::numThreads`. The C API does not lend TensorFlow's
/// pool, so a call keeps to the limits that TensorFlow's own ops have.
int64_t countThreads(TF_OpKernelContext *context);

} // namespace segops::tensorflow

#endif // SEGOPS_PYTHON_TENSORFLOW_THREADS_H
