//===- Formats.h - Tensors as files and as text -----------------*- C++ -*-===//

#ifndef SEGOPS_TOOLS_SEGOPS_RUN_FORMATS_H
#define SEGOPS_TOOLS_SEGOPS_RUN_FORMATS_H

#include "Tensors.h"

namespace mlir::segops::runner {

using runtime::kMaxRank;

inline constexpr StringLiteral kNpyMagic = "\x93NUMPY";

/// The `descr` of a numeric type in `.npy`, without its byte order: `f4`.
std::string getNpyType(const ElementType &element);

/// A tensor of the type that the file has.
Expected<Tensor> readNpy(StringRef contents);
Error writeNpy(raw_ostream &os, const Tensor &tensor);

/// A vector of strings, one a line.
Expected<Tensor> readLines(StringRef text);
Error writeLines(raw_ostream &os, const Tensor &tensor);

/// A JSON value with the element type and the rank of `parameter`.
Expected<Tensor> readLiteral(StringRef json, const Parameter &parameter);

/// The elements as nested lists, on one line.
void printElements(raw_ostream &os, const Tensor &tensor);

} // namespace mlir::segops::runner

#endif // SEGOPS_TOOLS_SEGOPS_RUN_FORMATS_H
