//===- Resources.h - Constants that lie outside the IR ----------*- C++ -*-===//

#ifndef SEGOPS_LIB_UPSTREAM_RESOURCES_H
#define SEGOPS_LIB_UPSTREAM_RESOURCES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"

namespace mlir::segops {

/// The elements of a `dense_resource`, or null after an error. No verifier
/// checks that its data is there, or as long as its type says.
DenseElementsAttr readResource(DenseResourceElementsAttr resource,
                               function_ref<InFlightDiagnostic()> refuse);

} // namespace mlir::segops

#endif // SEGOPS_LIB_UPSTREAM_RESOURCES_H
