//===- Primitives.td - What the back ends implement --------*- tablegen -*-===//

#ifndef SEGOPS_DIALECT_IR_PRIMITIVES_TD
#define SEGOPS_DIALECT_IR_PRIMITIVES_TD

include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "segops/Dialect/IR/Base.td"

def Segops_CombinerKind : I32EnumAttr<"CombinerKind", "combiner", [
    I32EnumAttrCase<"Add", 0, "add">,
    I32EnumAttrCase<"Min", 1, "min">,
    I32EnumAttrCase<"UnsignedMin", 2, "umin">,
    I32EnumAttrCase<"Max", 3, "max">,
    I32EnumAttrCase<"UnsignedMax", 4, "umax">,
    I32EnumAttrCase<"Minimum", 5, "minimum">,
    I32EnumAttrCase<"Maximum", 6, "maximum">,
    I32EnumAttrCase<"Mul", 7, "mul">]> {
  let cppNamespace = "::mlir::segops";
}

class Segops_Array<list<Type> types, int rank>
    : AnyTypeOf<[TensorRankOf<types, [rank]>, MemRefRankOf<types, [rank]>],
                "", "::mlir::ShapedType">;

// A destination-style op over `num_items` items, on tensors or on memrefs. Its
// regions capture what they read. The `item` region may hold checks: it runs at
// least once for every item, and the lowest item that fails gives the error.
// The other regions have no effects.
class Segops_Primitive<string mnemonic> : Segops_Op<mnemonic, [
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

def Segops_KeyedReduceOp : Segops_Primitive<"keyed_reduce"> {
  let summary = "Combines each item's row into the row of its key";
  let description = [{
    `dest` has one row per key. `item` maps an item's number to its key and to
    any further scalars; the key is a row of `dest`, or -1 to drop the item.
    `value` maps a column and those scalars to the element to combine; it may
    run for a dropped item too.

    Without `fresh`, values are combined into what `dest` holds, and `dest` is
    untouched if the op fails. With it, rows start from the combiner's identity,
    and `finish`, if present, maps each accumulator and the number of items of
    its key to the element to store; it may take the key and the column too.
    `fused` says that `value` computes its rows, which must not be stored.

    `min` and `max` replace the accumulator only if the value compares strictly
    less or greater; `minimum` and `maximum`, for floats, give NaN if any value is.

    ```mlir
    %sums = segops.keyed_reduce add items(%n) outs(%dest : tensor<?x8xf32>) fresh
      item {
      ^bb0(%i: index):
        %key = tensor.extract %keys[%i] : tensor<?xindex>
        segops.yield %key, %i : index, index
      } value {
      ^bb0(%j: index, %i: index):
        %x = tensor.extract %data[%i, %j] : tensor<?x8xf32>
        segops.yield %x : f32
      } -> tensor<?x8xf32>
    ```
  }];
  let arguments = (ins Segops_CombinerKind:$combiner, Index:$num_items,
                       Segops_Array<[AnyType], 2>:$dest, UnitAttr:$fresh,
                       UnitAttr:$fused);
  let regions = (region SizedRegion<1>:$item, SizedRegion<1>:$value,
                        MaxSizedRegion<1>:$finish);
  let assemblyFormat = [{
    $combiner `items` `(` $num_items `)` `outs` `(` $dest `:` type($dest) `)`
    (`fresh` $fresh^)? (`fused` $fused^)?
    `item` $item `value` $value (`finish` $finish^)?
    attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
    /// The type that `value` yields.
    Type getAccumulatorType();
    /// Whether `finish` uses the number of items of a key.
    bool needsCounts();
  }];
}

def Segops_GroupByOp : Segops_Primitive<"group_by"> {
  let summary = "Sorts items by key, stably, and moves a row for each";
  let description = [{
    `item` is as in `keyed_reduce`. `offsets` has one element more than there
    are keys: the items of key `k` get the rows from `offsets[k]` up to
    `offsets[k + 1]`, in their order. Each of `dests` has one row per item, and
    its own `value` region to fill it.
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

def Segops_YieldOp : Segops_Op<"yield", [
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

def Segops_CheckOp : Segops_Op<"check", [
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
    %safe = segops.check %ok, "id {0} is not below {1}"(%id, %n) forward(%id : index)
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

#endif // SEGOPS_DIALECT_IR_PRIMITIVES_TD
