//===- Primitives.td - What the back ends implement --------*- tablegen -*-===//

#ifndef SEGOPS_LIB_DIALECT_INTERNAL_PRIMITIVES_TD
#define SEGOPS_LIB_DIALECT_INTERNAL_PRIMITIVES_TD

include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "Dialect/Internal/Base.td"
include "Dialect/Internal/Interfaces.td"

class Segops_Array<list<Type> types, int rank>
    : AnyTypeOf<[TensorRankOf<types, [rank]>, MemRefRankOf<types, [rank]>],
                "", "::mlir::ShapedType">;

// A destination-style op over `num_items` items, on tensors or on memrefs. Its
// `item` region may hold checks: it runs at least once for every item, and the
// lowest item that fails gives the error. The other regions have no effects.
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

defvar Segops_Arrays = Variadic<AnyTypeOf<[AnyRankedTensor, AnyMemRef]>>;

class Segops_StructuredPrimitive<string mnemonic> : Segops_Primitive<mnemonic,
    [AttrSizedOperandSegments, Segops_StructuredOpInterface]> {
  dag items = (ins Index:$num_items, Variadic<Index>:$row,
                   Segops_Arrays:$in_order, Segops_Arrays:$ins,
                   TypedArrayAttrBase<DenseI64ArrayAttr, "accesses">:$accesses);
  string itemsFormat = [{
    `items` `(` $num_items `)` (`row` `(` $row^ `)`)?
    (`in_order` `(` $in_order^ `:` type($in_order) `)`)?
    `ins` `` custom<Inputs>($ins, type($ins), $accesses)
  }];
}

def Segops_MapItemsOp : Segops_StructuredPrimitive<"map_items"> {
  let summary = "Computes a row for each item";
  let description = [{
    This is a gather, a pointwise step on gathered rows, or a sum along them.
    `dest` has a row for each item. `row` gives that row a shape, such as heads by
    columns; without it, the row has one dimension. With `sum`, the last dimension
    of `row` is not in `dest`: the values along it are added to the old element,
    in any order.

    An item has *scalars*. Scalar 0 is its number, and `item` maps that to the
    others. It captures what it reads, and `in_order` lists the arrays of which
    item `i` reads row `i`, so that they can be fetched ahead.

    Each of `ins` has an *access*, with a subscript for each dimension:

    | Subscript | Is | As in |
    |---|---|---|
    | `item` | The item's number | A weight for each item |
    | `scalar 1` | That scalar | A gathered row |
    | `row 0` | The index in that dimension of the row | A weight for each head |
    | `row 0 through 1` | The place in those dimensions, in row-major order | A matrix whose rows have heads |
    | `zero` | 0 | |

    `value` takes an index for each dimension of the row, the scalars, and an
    element of each input. It captures an array that no access describes, as for a
    stencil.

    ```mlir
    %messages = segops_internal.map_items items(%n) row(%heads, %columns)
        in_order(%sources : tensor<?xindex>)
        ins(%x[scalar 1, row 0 through 1] : tensor<?x64xf32>, %w[item, row 0] : tensor<?x4xf32>)
        outs(%dest : tensor<?x64xf32>)
      item {
      ^bb0(%i: index):
        %source = tensor.extract %sources[%i] : tensor<?xindex>
        segops_internal.yield %source : index
      } value {
      ^bb0(%head: index, %j: index, %i: index, %source: index, %xe: f32, %we: f32):
        %product = arith.mulf %xe, %we : f32
        segops_internal.yield %product : f32
      } -> tensor<?x64xf32>
    ```
  }];
  let arguments = !con(items, (ins Segops_Array<[AnyType], 2>:$dest, UnitAttr:$sum));
  let regions = (region SizedRegion<1>:$item, SizedRegion<1>:$value);
  let assemblyFormat = itemsFormat # [{
    `outs` `(` $dest `:` type($dest) `)` (`sum` $sum^)?
    `item` $item `value` $value attr-dict (`->` type($results)^)?
  }];
  let builders = [
    // On tensors, with no inputs and empty regions.
    OpBuilder<(ins "Value":$numItems, "Value":$dest, CArg<"bool", "false">:$sum), [{
      build($_builder, $_state, dest.getType(), numItems, ValueRange(),
            ValueRange(), ValueRange(), $_builder.getArrayAttr({}), dest, sum);
    }]>
  ];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
    unsigned getNumKeyValues() { return 0; }
  }];
}

def Segops_KeyedReduceOp : Segops_StructuredPrimitive<"keyed_reduce"> {
  let summary = "Combines the items of each key into one row";
  let description = [{
    It reads its items as `map_items` does. Each of `dests` has one row per key,
    and all have the same shape. A key's *state* is a list of accumulators. Those
    of `per_column` exist for each column, and those of `per_row` once for the
    whole row. The operands are their initial values, which must be an identity of
    `combine`.

    | Region | Takes | Yields |
    |---|---|---|
    | `item` | An item's number | Its key, and its further scalars |
    | `value` | As in `map_items` | The state of that item alone. It may run for a dropped item too |
    | `combine` | The state of earlier items, and that of later ones | The state of both. It must be associative, except for rounding |
    | `finish` | A state, its key, and an index for each dimension of `finish_row`, or else the column | An element for each of `dests` |

    With `drops negative`, a negative key drops its item. With `drops masked`, an
    `i1` follows the key, and false drops the item. `narrow` states that every key
    fits in 32 bits.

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
    `order` those positions themselves. If the op is `keyless`, they are trusted,
    `item` yields only scalars, and `items` counts positions. Otherwise the
    grouping is a shortcut, which `grouped_if` may rule out. The CPU takes it in
    place of a sort, and then checks that it leads to no item out of range.

    `fused` says that `value` computes its rows, which must not be stored.

    ```mlir
    %sums = segops_internal.keyed_reduce items(%n) in_order(%keys : tensor<?xindex>)
        ins(%data[item, row 0] : tensor<?x8xf32>) per_column(%zero : f32)
        outs(%dest : tensor<?x8xf32>) fresh drops negative
      item {
      ^bb0(%i: index):
        %key = tensor.extract %keys[%i] : tensor<?xindex>
        segops_internal.yield %key : index
      } value {
      ^bb0(%j: index, %i: index, %x: f32):
        segops_internal.yield %x : f32
      } combine {
      ^bb0(%earlier: f32, %later: f32):
        %sum = arith.addf %earlier, %later : f32
        segops_internal.yield %sum : f32
      } -> tensor<?x8xf32>
    ```
  }];
  let arguments = !con(items,
      (ins Optional<Segops_PositionVector>:$offsets,
           Optional<Segops_PositionVector>:$order, Optional<I1>:$grouped_if,
           Variadic<AnyType>:$per_column, Variadic<AnyType>:$per_row,
           Variadic<Index>:$finish_row,
           Variadic<Segops_Array<[AnyType], 2>>:$dests,
           UnitAttr:$fresh, UnitAttr:$exact, UnitAttr:$keyless, UnitAttr:$fused,
           UnitAttr:$narrow,
           DefaultValuedAttr<Segops_DropRule, "DropRule::None">:$drops));
  let regions = (region SizedRegion<1>:$item, SizedRegion<1>:$value,
                        SizedRegion<1>:$combine, MaxSizedRegion<1>:$finish);
  let assemblyFormat = itemsFormat # [{
    (`offsets` `(` $offsets^ `:` type($offsets) `)`)?
    (`order` `(` $order^ `:` type($order) `)`)?
    (`grouped_if` `(` $grouped_if^ `)`)?
    (`per_column` `(` $per_column^ `:` type($per_column) `)`)?
    (`per_row` `(` $per_row^ `:` type($per_row) `)`)?
    (`finish_row` `(` $finish_row^ `)`)?
    `outs` `(` $dests `:` type($dests) `)`
    (`fresh` $fresh^)? (`exact` $exact^)? (`keyless` $keyless^)?
    (`fused` $fused^)? (`narrow` $narrow^)? (`drops` $drops^)?
    `item` $item `value` $value `combine` $combine (`finish` $finish^)?
    attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestsMutable(); }
    /// The first destination, which gives the number of keys and the width.
    Value getDest() { return getDests().front(); }
    /// The initial value of each accumulator, those per column first.
    SmallVector<Value> getInitialState();
    unsigned getNumKeyValues() {
      return getKeyless() ? 0 : getDrops() == DropRule::Masked ? 2 : 1;
    }
  }];
}

def Segops_GroupByOp : Segops_Primitive<"group_by", [AttrSizedOperandSegments]> {
  let summary = "Sorts items by key, stably, and moves a row for each";
  let description = [{
    `item` maps an item's number to its key, or to -1, and to further scalars.
    `offsets` has one element more than there
    are keys: the items of key `k` get the rows from `offsets[k]` up to
    `offsets[k + 1]`, in their order. Each of `dests` has one row per item, and
    its own `value` region to fill it. The regions capture what they read. Item `i`
    reads row `i` of the arrays `in_order` for its key, and of those that are
    `moved` for its values.

    Instead, each region may have one destination for each key, with just the
    rows of that key. Only the CPU back end takes that form.
  }];
  let arguments = (ins Index:$num_items, Segops_Arrays:$in_order,
                       Segops_Arrays:$moved, Segops_Array<[Index], 1>:$offsets,
                       Variadic<Segops_Array<[AnyType], 2>>:$dests);
  let regions = (region SizedRegion<1>:$item,
                        VariadicRegion<SizedRegion<1>>:$values);
  let assemblyFormat = [{
    `items` `(` $num_items `)` (`in_order` `(` $in_order^ `:` type($in_order) `)`)?
    (`moved` `(` $moved^ `:` type($moved) `)`)?
    `offsets` `(` $offsets `:` type($offsets) `)`
    `outs` `(` $dests `:` type($dests) `)` `item` $item `value` $values
    attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() {
      return MutableOperandRange(*this, getOffsetsMutable().getOperandNumber(),
                                 1 + getDests().size());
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
  let arguments = (ins Index:$num_items, Segops_Arrays:$in_order,
                       Segops_Array<[I8], 1>:$source,
                       Segops_Array<[Index], 1>:$offsets,
                       Segops_Array<[I8], 1>:$dest,
                       DefaultValuedStrAttr<StrAttr, "">:$separator);
  let regions = (region SizedRegion<1>:$item);
  let assemblyFormat = [{
    `items` `(` $num_items `)` (`in_order` `(` $in_order^ `:` type($in_order) `)`)?
    `from` `(` $source `:` type($source) `)`
    `offsets` `(` $offsets `:` type($offsets) `)`
    `outs` `(` $dest `:` type($dest) `)`
    `item` $item attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() {
      return MutableOperandRange(*this, getNumOperands() - 2, 2);
    }
  }];
}

def Segops_GroupedProductOp : Segops_InternalOp<"grouped_product", [
    DestinationStyleOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Adds a matrix product for each group of items";
  let description = [{
    `lhs` has a row for each item. `offsets` and `order` group the items as for
    `keyed_reduce`, and are trusted; no item is named twice.

    - If `rhs` has a matrix for each key, each item's row of `dest` gains the
      product of its row of `lhs` and its key's matrix.
    - If `rhs` has a row for each item, each key's matrix of `dest` gains the outer
      products of its items' two rows.

    Only the CPU back end has it.
  }];
  let arguments = (ins Segops_Array<[F32, F64], 2>:$lhs,
                       AnyTypeOf<[AnyRankedTensor, AnyMemRef]>:$rhs,
                       AnyTypeOf<[AnyRankedTensor, AnyMemRef]>:$dest,
                       Segops_PositionVector:$offsets,
                       Optional<Segops_PositionVector>:$order);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    `ins` `(` $lhs `,` $rhs `:` type($lhs) `,` type($rhs) `)`
    `offsets` `(` $offsets `:` type($offsets) `)`
    (`order` `(` $order^ `:` type($order) `)`)?
    `outs` `(` $dest `:` type($dest) `)` attr-dict (`->` type($results)^)?
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
    /// Whether it is of the second kind.
    bool sumsItems() { return cast<ShapedType>(getDest().getType()).getRank() == 3; }
  }];
}

def Segops_YieldOp : Segops_InternalOp<"yield", [
    Pure, Terminator, RegionBranchTerminatorOpInterface,
    ParentOneOf<["KeyedReduceOp", "MapItemsOp", "GroupByOp", "ScanOp",
                 "CopySpansOp", "GroupSpansOp", "AttemptOp"]>]> {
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
