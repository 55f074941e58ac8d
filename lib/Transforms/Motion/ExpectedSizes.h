//===- ExpectedSizes.h - About how large a dynamic size will be -*- C++ -*-===//

#ifndef SEGOPS_LIB_TRANSFORMS_MOTION_EXPECTEDSIZES_H
#define SEGOPS_LIB_TRANSFORMS_MOTION_EXPECTEDSIZES_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::segops {

/// On an argument: about what each of its sizes will be, or for an `index` its
/// value. It steers only choices of speed.
inline constexpr StringLiteral kExpectedSizesAttrName = "segops.expected_sizes";

LogicalResult verifyExpectedSizes(FunctionOpInterface function);

/// It follows static sizes, constants and that attribute, and gives NaN where
/// they do not tell. So any comparison with an unknown size is false.
double estimateSize(Value tensor, int64_t dim);

/// Gives `argument` the attribute, if anything is known of the dynamic sizes of
/// `like`.
void expectSizesOf(Value like, BlockArgument argument);

} // namespace mlir::segops

#endif // SEGOPS_LIB_TRANSFORMS_MOTION_EXPECTEDSIZES_H
