//===- UpdateLock.h - The lock behind `use_locking` -------------*- C++ -*-===//

#ifndef SEGOPS_LIB_RUNTIME_CALL_UPDATELOCK_H
#define SEGOPS_LIB_RUNTIME_CALL_UPDATELOCK_H

#include "Runtime/System/Memory.h"

#include <vector>

namespace mlir::segops::runtime {

/// Waits for each earlier lock on memory that overlaps `buffers`, and holds
/// them. It takes them all at once, so locks cannot deadlock. Within another
/// lock of the same thread, it does nothing.
class UpdateLock {
public:
  explicit UpdateLock(std::vector<Buffer> buffers);
  UpdateLock(const UpdateLock &) = delete;
  UpdateLock &operator=(const UpdateLock &) = delete;
  ~UpdateLock();

private:
  bool overlaps(const UpdateLock &other) const;

  std::vector<Buffer> buffers;
};

} // namespace mlir::segops::runtime

#endif // SEGOPS_LIB_RUNTIME_CALL_UPDATELOCK_H
