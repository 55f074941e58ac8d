//===- Elementwise.h - Arithmetic with NumPy's broadcasting -----*- C++ -*-===//

#ifndef SEGOPS_LIB_SUPPORT_ELEMENTWISE_H
#define SEGOPS_LIB_SUPPORT_ELEMENTWISE_H

#include "Support/Emitter.h"

namespace mlir::segops {

/// Applies the function `name`, such as "add" or "rsqrt", to tensors of
/// integers or floats, each first converted to `element`; "cast" does no more
/// than that. A size of 1 broadcasts, even if it shows only at run time.
/// Returns null, having emitted nothing of use, if there is no such function
/// for these types.
Value emitElementwise(Emitter &e, StringRef name, ArrayRef<Value> operands,
                      Type element);

} // namespace mlir::segops

#endif // SEGOPS_LIB_SUPPORT_ELEMENTWISE_H
