//===- Destinations.h - Results in the caller's buffers ---------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_DESTINATIONS_H
#define SEGOPS_LIB_RUNTIME_CALL_DESTINATIONS_H

#include "Function.h"

namespace mlir::segops::runtime {

/// What is wrong with `destinations`, as far as can be known before the call.
std::optional<Message> checkDestinations(const Signature &signature,
                                         std::span<const Tensor> arguments,
                                         std::span<const Tensor> destinations);

/// Makes each result that has a destination lie there, by a copy unless it was
/// computed there. `stream` is null for a function of the CPU.
std::optional<Message> fillDestinations(std::span<Tensor> results,
                                        std::span<const Tensor> destinations,
                                        Stream *stream);

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_DESTINATIONS_H
