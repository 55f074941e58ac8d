//===- Entries.h - What a sort keeps of each item ---------------*- C++ -*-===//

#ifndef SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_ENTRIES_H
#define SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_ENTRIES_H

#include "Buckets.h"
#include "Table.h"

namespace mlir::segops::cpu {

/// An *entry* has an item's row in its bucket, and either its value or the
/// scalars from which that is computed. It is one record, since a sort slows
/// down with the number of places that it writes to by turns.
class Entries {
public:
  enum class Payload : uint8_t { Values, Scalars };

  /// Whichever costs less.
  static Payload choosePayload(const Plan &plan) {
    return plan.isCheapToMove ? Payload::Values : Payload::Scalars;
  }

  Entries(const Plan &plan, const Buckets &buckets, Payload payload,
          Index count);

  void store(Index entry, Index row, ValueRange itemScalars) const;
  Index loadRow(Index entry) const;
  Values loadScalars(Index entry) const;
  RowState loadState(Index entry) const;

  /// Starts to fetch the entries that lie some bytes past `entry`.
  void prefetch(Index entry, int64_t bytesAhead) const;
  /// Starts to fetch what `loadState` will read from elsewhere.
  void prefetchValue(Index entry) const;

  /// Adds the entries of `task` to their rows of `table`.
  void addTo(const Table &table, const Task &task) const;

private:
  /// Some elements of each record. A field without a type is not stored.
  struct Field {
    Type type = {};
    int64_t length = 1;
    /// The records as rows of that type, and the field's first column there.
    Value view = {};
    int64_t column = 0;
  };
  void allocate(Index count);
  Value load(const Field &field, Index entry, IndexOperand column = 0) const;
  void store(Value element, const Field &field, Index entry,
             IndexOperand column = 0) const;
  Values loadPart(Part part, Index entry, Index column) const;

  const Plan &plan;
  Emitter &e;
  Scratch scratch;
  Payload payload;
  Index shift;
  /// The scalar that lies above the row in `head`, if there is one.
  std::optional<size_t> packed;
  Field head;
  /// One for each accumulator, or for each scalar.
  SmallVector<Field> fields;
  Value bytes;
  int64_t recordBytes = 0;
};

} // namespace mlir::segops::cpu

#endif // SEGOPS_LIB_TARGET_CPU_KEYEDREDUCE_ENTRIES_H
