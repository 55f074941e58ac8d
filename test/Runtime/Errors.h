//===- Errors.h - Errors of the C API, as text ------------------*- C++ -*-===//

#ifndef SEGOPS_TEST_RUNTIME_ERRORS_H
#define SEGOPS_TEST_RUNTIME_ERRORS_H

#include "segops-c/Runtime.h"

#include <string>

/// The kind, the place and the message of an error, or nothing.
inline std::string take(SegopsError *error) {
  std::string text = error ? std::to_string(error->kind) + " " + error->where +
                                 " " + error->message
                           : "";
  segopsReleaseError(error);
  return text;
}

#endif // SEGOPS_TEST_RUNTIME_ERRORS_H
