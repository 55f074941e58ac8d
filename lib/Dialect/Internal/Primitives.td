//===- Primitives.td - What the back ends implement --------*- tablegen -*-===//

#ifndef SEGOPS_LIB_DIALECT_INTERNAL_PRIMITIVES_TD
#define SEGOPS_LIB_DIALECT_INTERNAL_PRIMITIVES_TD

include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "Dialect/Internal/Base.td"

class Segops_Array<list<Type> types, int rank>
    : AnyTypeOf<[TensorRankOf<types, [rank]>, MemRefRankOf<types, [rank]>],
                "", "::mlir::ShapedType">;

// A destination-style op over `num_items` items, on tensors or on memrefs. Its
// regions capture what they read. The `item` region may hold checks: it runs at
// least once for every item, and the lowest item that fails gives the error.
// The other regions have no effects.
class Segops_Primitive<string mnemonic, list<Trait> traits = []>
    : Segops_InternalOp<mnemonic, traits # [
    DestinationStyleOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<RegionBranchOpInterface>,
    RecursiveMemoryEffects,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let hasRegionVerifier = 1;
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      detail::getPrimitiveEffects(*this, effects);
    }
    void $cppClass::getSuccessorRegions(
        RegionBranchPoint, SmallVectorImpl<RegionSuccessor> &successors) {
      detail::getPrimitiveSuccessors(*this, successors);
    }
  }];
}

defvar Segops_PositionVector = Segops_Array<[AnySignlessInteger, Index], 1>;

def Segops_KeyedReduceOp
    : Segops_Primitive<"keyed_reduce", [AttrSizedOperandSegments]> {
  let summary = "Combines the items of each key into one row";
  let description = [{
    Each of `dests` has one row per key, and all have the same shape. A key's
    *state* is a list of accumulators. Those of `per_column` exist for each
    column, and those of `per_row` once for the whole row. The operands are
    their initial values, which must be an identity of `combine`.

    | Region | Takes | Yields |
    |---|---|---|
    | `item` | An item's number | Its key, or -1 to drop it, and any further scalars |
    | `value` | A column and those scalars | The state of that item alone. It may run for a dropped item too |
    | `combine` | The state of earlier items, and that of later ones | The state of both. It must be associative, but for rounding |
    | `finish` | A state, its key and the column | An element for each of `dests` |

    An accumulator of `per_row` cannot depend on the column, or on those of
    `per_column`. `exact` states that `combine` gives the same bits however the
    items are cut into runs, so that the cuts may follow the number of threads.

    With `fresh`, every element of `dests` is written. Without it the op updates
    one destination, and leaves it untouched if it fails; `finish` then takes
    the old element too, and must yield it for a key with no items, though it
    does not run if there are none at all. If there is no `finish`, the one
    accumulator is the element of the one destination.

    `offsets` and `order` say that the items are grouped already: those of key
    `k` are `order[offsets[k]]` up to `order[offsets[k + 1]]`, or without an
    `order` those positions themselves. They are trusted. If the op is
    `keyless`, `item` yields only scalars, and `items` counts positions.
    Otherwise the grouping is a shortcut, which is valid only if there is one
    more offset than there are keys.

    `fused` says that `value` computes its rows, which must not be stored.

    ```mlir
    %sums = segops_internal.keyed_reduce items(%n) per_column(%zero : f32)
        outs(%dest : tensor<?x8xf32>) fresh
      item {
      ^bb0(%i: index):
        %key = tensor.extract %keys[%i] : tensor<?xindex>
        segops_internal.yield %key, %i : index, index
      } value {
      ^bb0(%j: index, %i: index):
        %x = tensor.extract %data[%i, %j] : tensor<?x8xf32>
        segops_internal.yield %x : f32
      } combine {
      ^bb0(%earlier: f32, %later: f32):
        %sum = arith.addf %earlier, %later : f32
        segops_internal.yield %sum : f32
      } -> tensor<?x8xf32>
    ```
  }];
  let arguments = (ins Index:$num_items,
                       Optional<Segops_PositionVector>:$offsets,
                       Optional<Segops_PositionVector>:$order,
                       Variadic<AnyType>:$per_column,
                       Variadic<AnyType>:$per_row,
                       Variadic<Segops_Array<[AnyType], 2>>:$dests,
                       UnitAttr:$fresh, UnitAttr:$exact, UnitAttr:$keyless,
                       UnitAttr:$fused);
  let regions = (region SizedRegion<1>:$item, SizedRegion<1>:$value,
                        SizedRegion<1>:$combine, MaxSizedRegion<1>:$finish);
  let assemblyFormat = [{
    `items` `(` $num_items `)`
    (`offsets` `(` $offsets^ `:` type($offsets) `)`)?
    (`order` `(` $order^ `:` type($order) `)`)?
    (`per_column` `(` $per_column^ `:` type($per_column) `)`)?
    (`per_row` `(` $per_row^ `:` type($per_row) `)`)?
    `outs` `(` $dests `:` type($dests) `)`
    (`fresh` $fresh^)? (`exact` $exact^)? (`keyless` $keyless^)?
    (`fused` $fused^)?
    `item` $item `value` $value `combine` $combine (`finish` $finish^)?
    attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestsMutable(); }
    /// The first destination, which gives the number of keys and the width.
    Value getDest() { return getDests().front(); }
    /// The initial value of each accumulator, those per column first.
    SmallVector<Value> getInitialState();
    /// What `item` yields for `value` to take.
    OperandRange getScalars();
  }];
}

def Segops_GroupByOp : Segops_Primitive<"group_by"> {
  let summary = "Sorts items by key, stably, and moves a row for each";
  let description = [{
    `item` maps an item's number to its key, or to -1, and to further scalars.
    `offsets` has one element more than there
    are keys: the items of key `k` get the rows from `offsets[k]` up to
    `offsets[k + 1]`, in their order. Each of `dests` has one row per item, and
    its own `value` region to fill it.

    Instead, each region may have one destination for each key, with just the
    rows of that key. Only the CPU back end takes that form.
  }];
  let arguments = (ins Index:$num_items, Segops_Array<[Index], 1>:$offsets,
                       Variadic<Segops_Array<[AnyType], 2>>:$dests);
  let regions = (region SizedRegion<1>:$item,
                        VariadicRegion<SizedRegion<1>>:$values);
  let assemblyFormat = [{
    `items` `(` $num_items `)` `offsets` `(` $offsets `:` type($offsets) `)`
    `outs` `(` $dests `:` type($dests) `)` `item` $item `value` $values
    attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() {
      return MutableOperandRange(*this, 1, getNumOperands() - 1);
    }
    bool hasDestPerKey() { return getDests().size() > getValues().size(); }
    /// Those that `value`, one of the regions, fills.
    OperandRange getDestsOf(Region &value) {
      size_t count = getDests().size() / getValues().size();
      return getDests().slice((value.getRegionNumber() - 1) * count, count);
    }
  }];
}

def Segops_ScanOp : Segops_Primitive<"scan"> {
  let summary = "Exclusive prefix sums";
  let description = [{
    `item` maps an item's number to a length. `dest` has one element more than
    there are items; `dest[i]` is the sum of the lengths before item `i`.
  }];
  let arguments = (ins Index:$num_items, Segops_Array<[Index], 1>:$dest);
  let regions = (region SizedRegion<1>:$item);
  let assemblyFormat = [{
    `items` `(` $num_items `)` `outs` `(` $dest `:` type($dest) `)`
    `item` $item attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
  }];
}

def Segops_CopySpansOp : Segops_Primitive<"copy_spans"> {
  let summary = "Lays spans of bytes end to end";
  let description = [{
    `item` maps an item's number to the start and the length of a span of
    `source`. Item `i` fills `dest` from `starts[i]` up to `starts[i + 1]`: with
    its span, and then with `separator` if that leaves room, which is exactly
    the separator's length.
  }];
  let arguments = (ins Index:$num_items, Segops_Array<[I8], 1>:$source,
                       Segops_Array<[Index], 1>:$starts,
                       Segops_Array<[I8], 1>:$dest,
                       DefaultValuedStrAttr<StrAttr, "">:$separator);
  let regions = (region SizedRegion<1>:$item);
  let assemblyFormat = [{
    `items` `(` $num_items `)` `from` `(` $source `:` type($source) `)`
    `at` `(` $starts `:` type($starts) `)` `outs` `(` $dest `:` type($dest) `)`
    `item` $item attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
  }];
}

def Segops_GroupSpansOp : Segops_Primitive<"group_spans"> {
  let summary = "Joins spans of bytes by key";
  let description = [{
    `item` maps an item's number to its key, and to the start and the length of
    a span of `source`. `offsets` has one element more than there are keys: the
    spans of key `k` fill `dest` from `offsets[k]` up to `offsets[k + 1]`, in
    their order, with `separator` between neighbours. `dest` may be longer.

    It does the work of a `group_by`, a `scan` and a `copy_spans` in two passes.
    Only the CPU back end has it.
  }];
  let arguments = (ins Index:$num_items, Segops_Array<[I8], 1>:$source,
                       Segops_Array<[Index], 1>:$offsets,
                       Segops_Array<[I8], 1>:$dest,
                       DefaultValuedStrAttr<StrAttr, "">:$separator);
  let regions = (region SizedRegion<1>:$item);
  let assemblyFormat = [{
    `items` `(` $num_items `)` `from` `(` $source `:` type($source) `)`
    `offsets` `(` $offsets `:` type($offsets) `)`
    `outs` `(` $dest `:` type($dest) `)`
    `item` $item attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() {
      return MutableOperandRange(*this, 2, 2);
    }
  }];
}

def Segops_YieldOp : Segops_InternalOp<"yield", [
    Pure, Terminator, RegionBranchTerminatorOpInterface,
    ParentOneOf<["KeyedReduceOp", "GroupByOp", "ScanOp", "CopySpansOp",
                 "GroupSpansOp", "AttemptOp"]>]> {
  let summary = "Ends a region of a primitive or of an attempt";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ValueRange()); }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let extraClassDeclaration = [{
    /// The primitive consumes the values; no region receives them as they are.
    MutableOperandRange getMutableSuccessorOperands(RegionSuccessor) {
      return MutableOperandRange(*this, 0, 0);
    }
  }];
}

def Segops_CheckOp : Segops_InternalOp<"check", [
    Segops_MayFail, AttrSizedOperandSegments,
    RangedTypesMatchWith<"results have the types of the forwarded values",
                         "results", "forwarded", "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "Stops the program with an error unless a condition holds";
  let description = [{
    In `message`, `{0}` stands for the first of `arguments`, and `{0:u}` for the
    same value read as unsigned. The results are the `forwarded` values. Code
    that is safe only if the check holds uses those, which keeps upstream
    passes from hoisting it above the check.

    ```mlir
    %safe = segops_internal.check %ok, "id {0} is not below {1}"(%id, %n) forward(%id : index)
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message,
                       Variadic<Index>:$arguments,
                       Variadic<AnySignlessIntegerOrIndex>:$forwarded);
  let results = (outs Variadic<AnySignlessIntegerOrIndex>:$results);
  let assemblyFormat = [{
    $condition `,` $message `` `(` $arguments `)`
    (`forward` `(` $forwarded^ `:` type($results) `)`)? attr-dict
  }];
  let hasCanonicalizeMethod = 1;
}

#endif // SEGOPS_LIB_DIALECT_INTERNAL_PRIMITIVES_TD
