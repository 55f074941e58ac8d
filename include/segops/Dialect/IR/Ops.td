//===- Ops.td - The public ops -----------------------------*- tablegen -*-===//

#ifndef SEGOPS_DIALECT_IR_OPS_TD
#define SEGOPS_DIALECT_IR_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "segops/Dialect/IR/Base.td"

// A constraint whose summary names the operand, so that diagnostics do.
class Segops_Operand<string name, list<Type> types, string elements>
    : Type<RankedTensorOf<types>.predicate,
           "`" # name # "`, a ranked tensor of " # elements,
           "::mlir::RankedTensorType">;
class Segops_Scalar<string name>
    : Type<Index.predicate, "`" # name # "`, an index", "::mlir::IndexType">,
      BuildableType<"$_builder.getIndexType()">;

defvar Segops_Floats = [F16, BF16, F32, F64];
defvar Segops_Complexes = [Complex<F32>, Complex<F64>];
defvar Segops_Integers = [I8, I16, I32, I64, UI8, UI16, UI32, UI64];

class Segops_PublicOp<string mnemonic,
                      list<string> reifiers = ["reifyResultShapes"],
                      list<Trait> traits = []>
    : Segops_Op<mnemonic, traits # [
        Segops_MayFail,
        InferShapedTypeOpAdaptor,
        DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface, reifiers>]> {
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

// Each family's shape rules are in lib/Dialect/IR/Shapes.h.
defvar Segops_CommonRules = [{
  LogicalResult $cppClass::verify() {
    return verifyShapes(*this, inferFromOperands(*this));
  }
  LogicalResult $cppClass::canonicalize($cppClass op, PatternRewriter &rewriter) {
    return sharpenShapes(op, rewriter, inferFromOperands(op));
  }
}];

class Segops_SegmentOp<string mnemonic, list<Type> types, string elements>
    : Segops_PublicOp<"unsorted_segment_" # mnemonic> {
  let arguments = (ins
    Segops_Operand<"data", types, elements>:$data,
    Segops_Operand<"segment_ids", Segops_Integers,
      "signless or unsigned integers of 8 to 64 bits">:$segment_ids,
    Segops_Scalar<"num_segments">:$num_segments);
  let results = (outs AnyRankedTensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$data, "Value":$segmentIds, "Value":$numSegments)>
  ];
  let assemblyFormat = [{
    $data `,` $segment_ids `,` $num_segments attr-dict
    `:` type($data) `,` type($segment_ids) `->` type($result)
  }];
  let extraClassDefinition = Segops_CommonRules # [{
    void $cppClass::build(OpBuilder &, OperationState &state, Value data,
                          Value segmentIds, Value numSegments) {
      buildSegmentOp(state, "data", {data, segmentIds, numSegments});
    }
    LogicalResult $cppClass::inferReturnTypeComponents(MLIRContext *,
        std::optional<Location> loc, Adaptor adaptor, InferredShapes &shapes) {
      return inferSegmentShape({loc, getOperationName()}, "data",
                               adaptor.getOperands(), shapes);
    }
    LogicalResult $cppClass::reifyResultShapes(OpBuilder &b,
        ReifiedRankedShapedTypeDims &shapes) {
      return reifySegmentShape(b, *this, shapes);
    }
  }];
}

class Segops_MeanOp<string mnemonic>
    : Segops_SegmentOp<mnemonic, Segops_Floats # Segops_Complexes,
                       "f16, bf16, f32, f64, complex<f32> or complex<f64>">;
class Segops_ArithmeticOp<string mnemonic>
    : Segops_SegmentOp<mnemonic,
                       Segops_Floats # Segops_Complexes # Segops_Integers,
                       "floats, complex numbers, or integers of 8 to 64 bits">;
class Segops_ExtremumOp<string mnemonic, string which, string opposite>
    : Segops_SegmentOp<mnemonic, Segops_Floats # Segops_Integers,
                       "floats, or integers of 8 to 64 bits"> {
  let summary = "The " # which # " of each segment";
  let description = "Shapes, ids and errors are as in `unsorted_segment_sqrt_n`. "
      # "Each element is one of its segment's values, or NaN if any is. A segment "
      # "without rows has the type's " # opposite # " finite value.";
}

def Segops_Scatter : NativeOpTrait<"Scatter"> {
  let cppNamespace = "::mlir::segops";
}

class Segops_ScatterOp<string mnemonic>
    : Segops_PublicOp<"scatter_" # mnemonic, ["reifyResultShapes"],
                      [Segops_Scatter]> {
  let arguments = (ins
    Segops_Operand<"ref", Segops_Floats # Segops_Integers,
      "f16, bf16, f32, f64, or signless or unsigned integers of 8 to 64 bits">
        :$ref,
    Segops_Operand<"indices", [I32, I64], "i32 or i64">:$indices,
    Segops_Operand<"updates", [AnyType], "the element type of `ref`">:$updates,
    DefaultValuedAttr<BoolAttr, "false">:$use_locking);
  let results = (outs AnyRankedTensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$ref, "Value":$indices, "Value":$updates,
                   CArg<"bool", "false">:$useLocking), [{
      build($_builder, $_state, ref.getType(), ref, indices, updates,
            useLocking);
    }]>
  ];
  let assemblyFormat = [{
    $ref `[` $indices `]` `,` $updates attr-dict
    `:` type($ref) `,` type($indices) `,` type($updates) `->` type($result)
  }];
  let extraClassDefinition = Segops_CommonRules # [{
    LogicalResult $cppClass::inferReturnTypeComponents(MLIRContext *,
        std::optional<Location> loc, Adaptor adaptor, InferredShapes &shapes) {
      return inferScatterShape({loc, getOperationName()}, adaptor.getOperands(),
                               shapes);
    }
    LogicalResult $cppClass::reifyResultShapes(OpBuilder &b,
        ReifiedRankedShapedTypeDims &shapes) {
      return reifyScatterShape(b, *this, shapes);
    }
  }];
}

def Segops_UnsortedSegmentSqrtNOp : Segops_MeanOp<"sqrt_n"> {
  let summary = "Sums each segment and divides by the square root of its size";
  let description = [{
    Row `s` of the result is the sum of the rows of `data` whose id is `s`,
    divided by the square root of how many there are. A segment without rows is
    +0. A row with a negative id is neither added nor counted. `f16` and `bf16`
    add up in `f32` and round once.

    The shape of `data` starts with the shape of `segment_ids`, which may have
    any rank. The result's shape is `num_segments` followed by the rest.

    It is an error if `num_segments` is negative or an id is not below it.

    ```mlir
    %pooled = segops.unsorted_segment_sqrt_n %data, %ids, %n
        : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
    ```
  }];
}

def Segops_UnsortedSegmentSumOp : Segops_ArithmeticOp<"sum"> {
  let summary = "Sums each segment";
  let description = [{
    As `unsorted_segment_sqrt_n`, without the division. Integer sums wrap.
  }];
}

def Segops_UnsortedSegmentMeanOp : Segops_MeanOp<"mean"> {
  let summary = "Averages each segment";
  let description = [{
    As `unsorted_segment_sqrt_n`, but divides by the number of rows itself.
  }];
}

def Segops_UnsortedSegmentProdOp : Segops_ArithmeticOp<"prod"> {
  let summary = "Multiplies the rows of each segment";
  let description = [{
    As `unsorted_segment_sum`, with products. A segment without rows is 1.
  }];
}

def Segops_UnsortedSegmentMinOp : Segops_ExtremumOp<"min", "least", "largest">;
def Segops_UnsortedSegmentMaxOp : Segops_ExtremumOp<"max", "greatest", "lowest">;

def Segops_UnsortedSegmentJoinOp : Segops_PublicOp<"unsorted_segment_join"> {
  let summary = "Joins the strings of each segment";
  let description = [{
    Each element of the result is the strings of its segment and column, in
    row-major order, with `separator` between neighbours. Empty strings count:
    `["", "a", ""]` joined by `:` is `:a:`. A segment without strings is empty.

    The shape of `inputs` starts with the shape of `segment_ids`, which may have
    any rank. The result's shape is `num_segments` followed by the rest.

    It is an error if `num_segments` is negative or an id is outside
    `[0, num_segments)`.

    ```mlir
    %lines = segops.unsorted_segment_join %words, %ids, %n {separator = " "}
        : tensor<?x!segops.string>, tensor<?xi64> -> tensor<?x!segops.string>
    ```
  }];
  let arguments = (ins
    Segops_Operand<"inputs", [Segops_StringType], "strings">:$inputs,
    Segops_Operand<"segment_ids", [I32, I64], "i32 or i64">:$segment_ids,
    Segops_Scalar<"num_segments">:$num_segments,
    DefaultValuedStrAttr<StrAttr, "">:$separator);
  let results = (outs AnyRankedTensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$inputs, "Value":$segmentIds, "Value":$numSegments,
                   CArg<"StringRef", "\"\"">:$separator)>
  ];
  let assemblyFormat = [{
    $inputs `,` $segment_ids `,` $num_segments attr-dict
    `:` type($inputs) `,` type($segment_ids) `->` type($result)
  }];
}

def Segops_ScatterMinOp : Segops_ScatterOp<"min"> {
  let summary = "Lowers rows of a tensor to the least of their updates";
  let description = [{
    For each index and each element of its row of `ref`:
    `if update < current: current = update`. So a NaN update is skipped, a NaN
    in `ref` stays, and a zero in `ref` keeps its sign.

    `updates` has the shape of `indices` followed by the shape of a row of
    `ref`, or has rank 0 and is used for every element.

    The op is destination-style: it bufferizes in place, so a few updates to a
    huge `ref` cost only those updates. With `use_locking`, concurrent calls
    that update one buffer take turns.

    It is an error if an index is outside `[0, rows of ref)`; `ref` is then left
    as it was.

    ```mlir
    %new = segops.scatter_min %ref[%indices], %updates
        : tensor<?x64xf32>, tensor<?xi32>, tensor<?x64xf32> -> tensor<?x64xf32>
    ```
  }];
}

def Segops_ScatterMaxOp : Segops_ScatterOp<"max"> {
  let summary = "Raises rows of a tensor to the greatest of their updates";
  let description = [{
    As `scatter_min`, with `>` for `<`.
  }];
}

def Segops_ScatterAddOp : Segops_ScatterOp<"add"> {
  let summary = "Adds updates to rows of a tensor";
  let description = [{
    As `scatter_min`, but adds. Integer sums wrap. Being in place, a sum of `f16`
    or `bf16` may round after each update.
  }];
}

def Segops_GatherOp : Segops_PublicOp<"gather"> {
  let summary = "Takes rows of a tensor";
  let description = [{
    The result has the shape of `indices`, which may have any rank, followed by
    the shape of a row of `params`. It is an error if an index is outside
    `[0, rows of params)`.

    ```mlir
    %rows = segops.gather %table[%ids]
        : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
    ```
  }];
  let arguments = (ins
    Segops_Operand<"params",
      [I1, Segops_StringType] # Segops_Integers # Segops_Floats #
        Segops_Complexes,
      "booleans, integers, floats, complex numbers or strings">:$params,
    Segops_Operand<"indices", [I32, I64], "i32 or i64">:$indices);
  let results = (outs AnyRankedTensor:$result);
  let builders = [OpBuilder<(ins "Value":$params, "Value":$indices)>];
  let assemblyFormat = [{
    $params `[` $indices `]` attr-dict
    `:` type($params) `,` type($indices) `->` type($result)
  }];
}

def Segops_SparseBincountOp : Segops_PublicOp<"sparse_bincount"> {
  let summary = "Counts the values stored in a sparse tensor";
  let description = [{
    `indices` (`[N, R]`), `values` (`[N]`) and `dense_shape` (`[R]`) are a sparse
    tensor in coordinate form; entries may be unsorted or repeated. Bin `v`
    counts the entries whose value is `v`, or sums their `weights`. Values
    outside `[0, size)` are ignored. With `binary_output`, a bin is 1 if any
    entry hits it. Counts are exact integers until the end; integer sums wrap.

    `weights` has shape `[N]`, or `[0]` for all ones, and gives the result its
    element type. The result is `[size]` if `R` is 1. Otherwise it is
    `[dense_shape[0], size]`, and an entry's first coordinate is its row.

    It is an error if `size` or a dense size is negative, or a coordinate is
    outside the dense shape.

    ```mlir
    %bins = segops.sparse_bincount %indices, %values, %shape, %size, %weights
        : tensor<?x2xi64>, tensor<?xi32>, tensor<2xi64>, tensor<?xf32>
        -> tensor<?x?xf32>
    ```
  }];
  let arguments = (ins
    Segops_Operand<"indices", [I64], "i64">:$indices,
    Segops_Operand<"values", [I32, I64], "i32 or i64">:$values,
    Segops_Operand<"dense_shape", [I64], "i64">:$dense_shape,
    Segops_Scalar<"size">:$size,
    Segops_Operand<"weights", [I32, I64, F32, F64],
      "i32, i64, f32 or f64">:$weights,
    DefaultValuedAttr<BoolAttr, "false">:$binary_output);
  let results = (outs AnyRankedTensor:$result);
  let builders = [
    // The types of `indices` or `denseShape` must give R.
    OpBuilder<(ins "Value":$indices, "Value":$values, "Value":$denseShape,
                   "Value":$size, "Value":$weights,
                   CArg<"bool", "false">:$binaryOutput)>
  ];
  let assemblyFormat = [{
    $indices `,` $values `,` $dense_shape `,` $size `,` $weights attr-dict
    `:` type($indices) `,` type($values) `,` type($dense_shape) `,`
    type($weights) `->` type($result)
  }];
}

def Segops_SparseSplitOp
    : Segops_PublicOp<"sparse_split", ["reifyDimOfResult"]> {
  let summary = "Cuts a sparse tensor into slices along one dimension";
  let description = [{
    `indices` (`[N, R]`), `values` (`[N]`) and `shape` (`[R]`) are a sparse
    tensor in coordinate form; entries may be unsorted or repeated. With
    `d = shape[split_dim]`, the slices are `d / num_split` wide, and the first
    `d % num_split` are one wider. A slice keeps its entries in their order and
    counts their `split_dim` coordinate from its own start.

    The results are the indices of every slice, then their values, then their
    shapes. The custom form gives one type for each of the three if all the
    slices share them, and otherwise every type.

    It is an error if `split_dim` is outside `[0, R)`, `num_split` is outside
    `[1, d]`, a size is negative, or a coordinate is outside the shape.

    ```mlir
    %i:2, %v:2, %s:2 = segops.sparse_split %dim, %indices, %values, %shape into 2
        : tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>
        -> tensor<?x2xi64>, tensor<?xf32>, tensor<2xi64>
    ```
  }];
  let arguments = (ins
    Segops_Scalar<"split_dim">:$split_dim,
    Segops_Operand<"indices", [I64], "i64">:$indices,
    Segops_Operand<"values",
      [I1, Segops_StringType] # Segops_Integers # Segops_Floats #
        Segops_Complexes,
      "booleans, integers, floats, complex numbers or strings">:$values,
    Segops_Operand<"shape", [I64], "i64">:$shape,
    I64Attr:$num_split);
  let results = (outs Variadic<AnyRankedTensor>:$slices);
  let builders = [
    OpBuilder<(ins "Value":$splitDim, "Value":$indices, "Value":$values,
                   "Value":$shape, "int64_t":$numSplit)>
  ];
  let assemblyFormat = [{
    $split_dim `,` $indices `,` $values `,` $shape `into` $num_split attr-dict
    `:` type($indices) `,` type($values) `,` type($shape)
    `->` custom<SliceTypes>(ref($num_split), type($slices))
  }];
  let extraClassDeclaration = [{
    /// Bounds the IR that a few characters of text can ask for.
    static constexpr int64_t kMaxNumSplit = 65536;
  }];
}

#endif // SEGOPS_DIALECT_IR_OPS_TD
