//===- Locations.h - Locations in run-time messages -------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_COMMON_LOCATIONS_H
#define SEGOPS_LIB_TARGET_COMMON_LOCATIONS_H

#include "mlir/IR/Location.h"

#include <string>

namespace mlir::segops {

/// The `file:line:column` of the op itself, not of a call that it was inlined
/// from; empty if there is none.
inline std::string formatLocation(Location loc) {
  auto file = loc->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "";
  return (file.getFilename().strref() + ":" + Twine(file.getLine()) + ":" +
          Twine(file.getColumn()))
      .str();
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_TARGET_COMMON_LOCATIONS_H
