//===- Attributes.h - The text of StableHLO's attributes --------*- C++ -*-===//

#ifndef SEGOPS_LIB_FRONTEND_STABLEHLO_ATTRIBUTES_H
#define SEGOPS_LIB_FRONTEND_STABLEHLO_ATTRIBUTES_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlir::segops::stablehlo {

using Dims = SmallVector<int64_t>;

/// Reads `#stablehlo.kind<a = [0, 1], b = 2>`. Returns the numbers of each of
/// `fields`, of which a missing one has none; or nothing, for any other text.
std::optional<SmallVector<Dims>> parseFields(StringRef text, StringRef kind,
                                             ArrayRef<StringRef> fields);

/// Reads `#stablehlo<kind VALUE>`. Returns the value, or an empty string.
StringRef parseEnum(StringRef text, StringRef kind);

} // namespace mlir::segops::stablehlo

#endif // SEGOPS_LIB_FRONTEND_STABLEHLO_ATTRIBUTES_H
