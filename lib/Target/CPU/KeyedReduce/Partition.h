//===- Partition.h - Sorting items by bucket --------------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PARTITION_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PARTITION_H

#include "Buckets.h"
#include "Table.h"

namespace mlir::segops::cpu {

/// An *entry* is what a sort keeps of an item: its row in its bucket, and
/// either its value or the scalars from which that is computed.
class Entries {
public:
  enum class Payload : uint8_t { Values, Scalars };

  Entries(const Plan &plan, Payload payload, Index count);

  void store(Index entry, Index row, ValueRange itemScalars) const;
  void storeRow(Index entry, Index row) const;
  Index loadRow(Index entry) const;
  Values loadScalars(Index entry) const;
  RowState loadState(Index entry) const;

  /// Starts to fetch the entries that lie some bytes past `entry`.
  void prefetch(Index entry, int64_t bytesAhead) const;
  /// Starts to fetch what `loadState` will read from elsewhere.
  void prefetchValue(Index entry) const;

  /// Adds the entries of `task` to their rows of `table`.
  void addTo(const Table &table, const Task &task) const;

  void release() const;

private:
  Values loadPart(Part part, Index entry, Index column) const;

  const Plan &plan;
  Emitter &e;
  Payload payload;
  Value rows;
  /// One for each accumulator or for each scalar; null where it is not needed.
  Values arrays;
};

/// Checks the items, sorts them stably by bucket into `entries`, and sets
/// `ranges`.
void emitPartition(const Plan &plan, const Buckets &buckets,
                   const Entries &entries, const Ranges &ranges);

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_PARTITION_H
