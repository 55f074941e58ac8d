//===- Ops.td - The public ops -----------------------------*- tablegen -*-===//

#ifndef SEGOPS_DIALECT_IR_OPS_TD
#define SEGOPS_DIALECT_IR_OPS_TD

include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "segops/Dialect/IR/Base.td"
include "segops/Dialect/IR/Interfaces.td"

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

class Segops_Indices<string name>
    : Segops_Operand<name, Segops_Integers # [Index],
                     "signless or unsigned integers of 8 to 64 bits, or index">;

def Segops_ReductionKind : I32EnumAttr<"ReductionKind", "a kind of reduction", [
    I32EnumAttrCase<"Sum", 0, "sum">,
    I32EnumAttrCase<"Mean", 1, "mean">,
    I32EnumAttrCase<"SqrtN", 2, "sqrt_n">,
    I32EnumAttrCase<"Prod", 3, "prod">,
    I32EnumAttrCase<"Min", 4, "min">,
    I32EnumAttrCase<"Max", 5, "max">,
    I32EnumAttrCase<"ArgMin", 6, "argmin">,
    I32EnumAttrCase<"ArgMax", 7, "argmax">,
    I32EnumAttrCase<"Var", 8, "var">,
    I32EnumAttrCase<"LogSumExp", 9, "logsumexp">,
    I32EnumAttrCase<"Softmax", 10, "softmax">]> {
  let cppNamespace = "::mlir::segops";
}

def Segops_IndexMode : I32Enum<"IndexMode", "what an index out of range does", [
    I32EnumCase<"Error", 0, "error">,
    I32EnumCase<"Wrap", 1, "wrap">,
    I32EnumCase<"Clamp", 2, "clamp">,
    I32EnumCase<"Drop", 3, "drop">]> {
  let cppNamespace = "::mlir::segops";
}

// It is stored as its name. The verifier refuses any other string.
def Segops_ModeName : StringBasedAttr<StrAttr.predicate,
    [{"error", "wrap", "clamp" or "drop"}]> {
  let returnType = "::mlir::segops::IndexMode";
  let convertFromStorage = "::mlir::segops::symbolizeIndexMode($_self.getValue())"
                           ".value_or(::mlir::segops::IndexMode::Error)";
  let constBuilderCall =
      "$_builder.getStringAttr(::mlir::segops::stringifyIndexMode($0))";
}
defvar Segops_Mode =
    DefaultValuedOptionalAttr<Segops_ModeName, "::mlir::segops::IndexMode::Error">;

// The verifier compares it with the result.
def Segops_Element : Attr<CPred<"true">, "a number of the result's element type"> {
  let returnType = "::mlir::Attribute";
  let convertFromStorage = "$_self";
  let constBuilderCall = "$0";
}
defvar Segops_FillValue =
    DefaultValuedOptionalAttr<Segops_Element, "::mlir::Attribute()">;

// `rule` makes the op's `ShapeRule` (see lib/Dialect/IR/ShapeRules.h) from the
// adaptor `op`, and from `declared`, the result types if there are any yet.
class Segops_PublicOp<string mnemonic, string rule, list<Trait> traits = []>
    : Segops_Op<mnemonic, traits # [
        Segops_MayFail,
        InferShapedTypeOpAdaptor,
        DeclareOpInterfaceMethods<Segops_ResultShapeOpInterface>,
        DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                  ["reifyResultShapes", "reifyDimOfResult"]>]> {
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
  let extraClassDefinition = [{
    static auto getShapeRule($cppClass::Adaptor op, TypeRange declared) {
      return }] # rule # [{;
    }
    LogicalResult $cppClass::inferReturnTypeComponents(MLIRContext *,
        std::optional<Location> loc, Adaptor adaptor, InferredShapes &shapes) {
      return getShapeRule(adaptor, {}).infer({loc, getOperationName()}, shapes);
    }
    ResultShape $cppClass::describeResult(unsigned number) {
      return getShapeRule(*this, (*this)->getResultTypes()).describeResult(number);
    }
    LogicalResult $cppClass::verify() {
      return verifyPublicOp(*this, getShapeRule(*this, (*this)->getResultTypes()));
    }
    LogicalResult $cppClass::canonicalize($cppClass op, PatternRewriter &rewriter) {
      SmallVector<Value> operands = getUncastOperands(op);
      return sharpenShapes(op, operands, rewriter,
          getShapeRule(Adaptor(operands, op), op->getResultTypes()));
    }
    LogicalResult $cppClass::reifyResultShapes(OpBuilder &b,
        ReifiedRankedShapedTypeDims &shapes) {
      return reifyAllSizes(b, *this, shapes);
    }
    FailureOr<OpFoldResult> $cppClass::reifyDimOfResult(OpBuilder &b, int result,
                                                        int dim) {
      return reifySize(b, *this, result, dim);
    }
  }];
}

// `kind` is a `ReductionKind`. `meaning` starts the description, and `result` is
// the type in its example.
class Segops_SegmentOp<string kind, string mnemonic, list<Type> types,
                       string elements, string meaning,
                       string result = "tensor<?x64xf32>">
    : Segops_PublicOp<"unsorted_segment_" # mnemonic,
        "SegmentRule(ReductionKind::" # kind #
            ", op.getData(), op.getSegmentIds(), op.getNumSegments())",
        [Segops_ReductionOpInterface]> {
  let description = meaning # [{
    The shape of `data` starts with the shape of `segment_ids`, which may have
    any rank. A row with a negative id is dropped. It is an error if
    `num_segments` is negative or an id is not below it.

    ```mlir
    %result = segops.unsorted_segment_}] # mnemonic # [{ %data, %ids, %n
        : tensor<?x64xf32>, tensor<?xi32> -> }] # result # [{
    ```
  }];
  dag operands = (ins
    Segops_Operand<"data", types, elements>:$data,
    Segops_Indices<"segment_ids">:$segment_ids,
    Segops_Scalar<"num_segments">:$num_segments);
  let arguments = !con(operands, (ins Segops_FillValue:$fill_value));
  let results = (outs AnyRankedTensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$data, "Value":$segmentIds, "Value":$numSegments), [{
      $_state.addOperands({data, segmentIds, numSegments});
      addResultTypes($_state, SegmentRule(getKind(), data, segmentIds, numSegments));
    }]>
  ];
  let assemblyFormat = [{
    $data `,` $segment_ids `,` $num_segments attr-dict
    `:` type($data) `,` type($segment_ids) `->` type($result)
  }];
  let extraClassDeclaration = [{
    static constexpr ReductionKind getKind() { return ReductionKind::}] # kind # [{; }
  }];
}

class Segops_FloatOp<string kind, string mnemonic, string meaning>
    : Segops_SegmentOp<kind, mnemonic, Segops_Floats, "f16, bf16, f32 or f64", meaning>;
class Segops_ArithmeticOp<string kind, string mnemonic, string meaning>
    : Segops_SegmentOp<kind, mnemonic,
                       Segops_Floats # Segops_Complexes # Segops_Integers,
                       "floats, complex numbers, or integers of 8 to 64 bits",
                       meaning>;
class Segops_ExtremumOp<string kind, string mnemonic, string which, string opposite>
    : Segops_SegmentOp<kind, mnemonic, Segops_Floats # Segops_Integers,
                       "floats, or integers of 8 to 64 bits", [{
    Row `s` of the result holds, for each column, the }] # which # [{ value among
    the rows of `data` whose id is `s`, or NaN if there is one. An empty segment
    holds `fill_value`, by default the type's }] # opposite # [{ finite value.
    }]> {
  let summary = "The " # which # " value of each segment";
}
class Segops_PositionOp<string kind, string mnemonic, string which>
    : Segops_SegmentOp<kind, mnemonic, Segops_Floats # Segops_Integers,
                       "floats, or integers of 8 to 64 bits", [{
    Row `s` of the result holds, for each column, the position of the first NaN
    among the rows of `data` whose id is `s`, or else of the first }] # which # [{
    value. Positions are `i64`, and count through `segment_ids` in row-major
    order. An empty segment holds `fill_value`, by default -1.
    }], "tensor<?x64xi64>"> {
  let summary = "Where each segment has its " # which # " value";
}

class Segops_ScatterOp<string mnemonic, string meaning,
    list<Type> types = Segops_Floats # Segops_Integers,
    string elements =
        "f16, bf16, f32, f64, or signless or unsigned integers of 8 to 64 bits">
    : Segops_PublicOp<"scatter_" # mnemonic,
        "ScatterRule(op.getRef(), op.getIndices(), op.getUpdates())",
        [Segops_ScatterOpInterface]> {
  let description = meaning # [{
    `updates` has the shape of `indices` followed by the shape of a row of
    `ref`, or has rank 0 and is used for every element.

    The op is destination-style: it bufferizes in place, so a few updates to a
    huge `ref` cost only those updates. With `use_locking`, concurrent calls
    that update one buffer are serialised.

    [`mode`](#indices-out-of-range) decides about an index outside
    `[0, rows of ref)`. By default it is an error, and `ref` is left as it was.

    ```mlir
    %new = segops.scatter_}] # mnemonic # [{ %ref[%indices], %updates
        : tensor<?x64xf32>, tensor<?xi32>, tensor<?x64xf32> -> tensor<?x64xf32>
    ```
  }];
  let arguments = (ins
    Segops_Operand<"ref", types, elements>:$ref,
    Segops_Indices<"indices">:$indices,
    Segops_Operand<"updates", [AnyType], "the element type of `ref`">:$updates,
    DefaultValuedAttr<BoolAttr, "false">:$use_locking,
    Segops_Mode:$mode);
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
  let useCustomPropertiesEncoding = 1;
  let extraClassDeclaration = [{
    Value getTable() { return getRef(); }
  }];
}

def Segops_UnsortedSegmentSqrtNOp
    : Segops_SegmentOp<"SqrtN", "sqrt_n", Segops_Floats # Segops_Complexes,
                       "f16, bf16, f32, f64, complex<f32> or complex<f64>", [{
    Row `s` of the result is the sum of the rows of `data` whose id is `s`,
    divided by the square root of how many there are. An empty segment holds
    `fill_value`, by default +0. `f16` and `bf16` add up in `f32` and round once.
    }]> {
  let summary = "Sums each segment and divides by the square root of its size";
}

def Segops_UnsortedSegmentSumOp : Segops_ArithmeticOp<"Sum", "sum", [{
    Row `s` of the result is the sum of the rows of `data` whose id is `s`. An
    empty segment holds `fill_value`, by default +0. Integer sums wrap. `f16` and
    `bf16` add up in `f32` and round once.
    }]> {
  let summary = "Sums each segment";
}

def Segops_UnsortedSegmentMeanOp : Segops_ArithmeticOp<"Mean", "mean", [{
    Row `s` of the result is the mean of the rows of `data` whose id is `s`. An
    empty segment holds `fill_value`, by default +0. Integers are summed exactly;
    their mean is `f32` if they have 8 or 16 bits, and otherwise `f64`.
    }]> {
  let summary = "Averages each segment";
}

def Segops_UnsortedSegmentProdOp : Segops_ArithmeticOp<"Prod", "prod", [{
    Row `s` of the result is the product of the rows of `data` whose id is `s`.
    An empty segment holds `fill_value`, by default 1. Integer products wrap.
    }]> {
  let summary = "Multiplies the rows of each segment";
}

def Segops_UnsortedSegmentMinOp : Segops_ExtremumOp<"Min", "min", "least", "largest">;
def Segops_UnsortedSegmentMaxOp : Segops_ExtremumOp<"Max", "max", "greatest", "lowest">;
def Segops_UnsortedSegmentArgMinOp : Segops_PositionOp<"ArgMin", "argmin", "least">;
def Segops_UnsortedSegmentArgMaxOp : Segops_PositionOp<"ArgMax", "argmax", "greatest">;

defvar Segops_Correction = OptionalAttr<AnyAttrOf<[I64Attr, F64Attr]>>;

def Segops_UnsortedSegmentVarOp : Segops_FloatOp<"Var", "var", [{
    Row `s` of the result is the variance of the rows of `data` whose id is `s`:
    their summed squared deviations from their mean, over their number less
    `correction`, which is 0 by default. Where that divisor is not positive, it
    is 0. It stays accurate when the mean dwarfs the spread. An empty segment
    holds `fill_value`, by default 0.
    }]> {
  let summary = "The variance of each segment";
  let arguments = !con(operands, (ins Segops_Correction:$correction,
                                      Segops_FillValue:$fill_value));
  let useCustomPropertiesEncoding = 1;
}

def Segops_UnsortedSegmentLogSumExpOp : Segops_FloatOp<"LogSumExp", "logsumexp", [{
    Row `s` of the result is `log(sum(exp(x)))` over the rows of `data` whose id
    is `s`, computed without overflow. An empty segment holds `fill_value`, by
    default -inf.
    }]> {
  let summary = "The logarithm of each segment's summed exponentials";
}

def Segops_UnsortedSegmentSoftmaxOp : Segops_FloatOp<"Softmax", "softmax", [{
    The result has the shape of `data`. Each element is `exp(x) / sum(exp(x))`,
    where the sum is over the same column of the rows that have the same id. It
    is computed without overflow. A dropped row gives zeros, and so does a
    segment of only -inf. One NaN or +inf makes its segment's column NaN.
    }]> {
  let summary = "Normalises the exponentials within each segment";
  let arguments = operands;
}

def Segops_UnsortedSegmentJoinOp : Segops_PublicOp<"unsorted_segment_join",
    [{SegmentRule(std::nullopt, op.getInputs(), op.getSegmentIds(),
                  op.getNumSegments())}],
    [Segops_SegmentOpInterface]> {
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
    Segops_Indices<"segment_ids">:$segment_ids,
    Segops_Scalar<"num_segments">:$num_segments,
    DefaultValuedStrAttr<StrAttr, "">:$separator);
  let results = (outs AnyRankedTensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$inputs, "Value":$segmentIds, "Value":$numSegments,
                   CArg<"StringRef", "\"\"">:$separator), [{
      $_state.addOperands({inputs, segmentIds, numSegments});
      $_state.getOrAddProperties<Properties>().separator =
          $_builder.getStringAttr(separator);
      addResultTypes($_state,
                     SegmentRule(std::nullopt, inputs, segmentIds, numSegments));
    }]>
  ];
  let assemblyFormat = [{
    $inputs `,` $segment_ids `,` $num_segments attr-dict
    `:` type($inputs) `,` type($segment_ids) `->` type($result)
  }];
  let extraClassDeclaration = [{
    Value getData() { return getInputs(); }
  }];
}

def Segops_GroupOp : Segops_PublicOp<"group",
    "GroupRule(op.getSegmentIds(), op.getNumSegments())"> {
  let summary = "Groups ids once, for any number of reductions";
  let description = [{
    `order` lists the positions of the ids that are not negative, sorted stably
    by id. `offsets` has `num_segments + 1` elements, and starts at 0: segment
    `s` has the positions from `order[offsets[s]]` up to
    `order[offsets[s + 1]]`. Both are `i64`. Ids of any rank are read in
    row-major order.

    It is an error if `num_segments` is negative or an id is not below it.

    ```mlir
    %offsets, %order = segops.group %ids, %n
        : tensor<?xi32> -> tensor<?xi64>, tensor<?xi64>
    ```
  }];
  let arguments = (ins Segops_Indices<"segment_ids">:$segment_ids,
                       Segops_Scalar<"num_segments">:$num_segments);
  let results = (outs AnyRankedTensor:$offsets, AnyRankedTensor:$order);
  let assemblyFormat = [{
    $segment_ids `,` $num_segments attr-dict
    `:` type($segment_ids) `->` type($offsets) `,` type($order)
  }];
}

class Segops_GroupedOp<string mnemonic, string kindAndData, Trait interface>
    : Segops_PublicOp<"grouped_" # mnemonic,
        "GroupedRule(" # kindAndData # ", op.getOffsets(), op.getOrder())",
        [interface]> {
  dag grouping = (ins Segops_Indices<"offsets">:$offsets,
                      Optional<Segops_Indices<"order">>:$order);
  let results = (outs AnyRankedTensor:$result);
}

def Segops_GroupedReduceOp : Segops_GroupedOp<"reduce",
    "op.getKind(), op.getData()", Segops_ReductionOpInterface> {
  let summary = "Reduces segments that are given by offsets";
  let description = [{
    Computes what `unsorted_segment_<kind>` does, with the same `fill_value` and
    `correction`, for rows that are grouped already. Segment `s` has the rows of
    `data` from `offsets[s]` up to `offsets[s + 1]`, as in a CSR matrix. With an
    `order`, as `segops.group` makes it, those positions of `order` name the
    rows. `argmin` and `argmax` give rows of `data` either way.

    It is an error unless `offsets` starts at 0, never decreases, and ends at
    the length of `order`, or without one at the number of rows; or if `order`
    names a row that does not exist. `order` may leave rows out. It may also name
    a row more than once, except for `softmax`.

    ```mlir
    %sums = segops.grouped_reduce sum %data, %offsets, %order
        : tensor<?x64xf32>, tensor<?xi64>, tensor<?xi64> -> tensor<?x64xf32>
    %peaks = segops.grouped_reduce max %data, %row_starts {fill_value = 0.0 : f32}
        : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
    ```
  }];
  let arguments = !con(
    (ins Segops_ReductionKind:$kind,
         Segops_Operand<"data",
           Segops_Floats # Segops_Complexes # Segops_Integers,
           "floats, complex numbers, or integers of 8 to 64 bits">:$data),
    grouping, (ins Segops_Correction:$correction, Segops_FillValue:$fill_value));
  let builders = [
    OpBuilder<(ins "Type":$result, "ReductionKind":$kind, "Value":$data,
                   "Value":$offsets, "Value":$order, "Attribute":$correction), [{
      build($_builder, $_state, result, kind, data, offsets, order, correction,
            /*fill_value=*/nullptr);
    }]>
  ];
  let useCustomPropertiesEncoding = 1;
  let assemblyFormat = [{
    $kind $data `,` $offsets (`,` $order^)? attr-dict
    `:` type($data) `,` type($offsets) (`,` type($order)^)? `->` type($result)
  }];
}

def Segops_GroupedJoinOp : Segops_GroupedOp<"join",
    "std::nullopt, op.getInputs()", Segops_SegmentOpInterface> {
  let summary = "Joins segments of strings that are given by offsets";
  let description = [{
    Computes what `unsorted_segment_join` does, for rows that are grouped
    already. `offsets` and `order` are those of `grouped_reduce`, and are checked
    likewise. A join drops no rows, so it is also an error if `order` does not
    have one position for each row of `inputs`.

    ```mlir
    %lines = segops.grouped_join %words, %offsets {separator = " "}
        : tensor<?x!segops.string>, tensor<?xi64> -> tensor<?x!segops.string>
    ```
  }];
  let arguments = !con(
    (ins Segops_Operand<"inputs", [Segops_StringType], "strings">:$inputs),
    grouping, (ins DefaultValuedStrAttr<StrAttr, "">:$separator));
  let assemblyFormat = [{
    $inputs `,` $offsets (`,` $order^)? attr-dict
    `:` type($inputs) `,` type($offsets) (`,` type($order)^)? `->` type($result)
  }];
  let extraClassDeclaration = [{
    Value getData() { return getInputs(); }
  }];
}

def Segops_ScatterMinOp : Segops_ScatterOp<"min", [{
    For each index and each element of its row of `ref`:
    `if update < current: current = update`. So a NaN update is skipped, a NaN
    in `ref` stays, and a zero in `ref` keeps its sign.
    }]> {
  let summary = "Lowers rows of a tensor to the least of their updates";
}

def Segops_ScatterMaxOp : Segops_ScatterOp<"max", [{
    For each index and each element of its row of `ref`:
    `if update > current: current = update`. So a NaN update is skipped, a NaN
    in `ref` stays, and a zero in `ref` keeps its sign.
    }]> {
  let summary = "Raises rows of a tensor to the greatest of their updates";
}

def Segops_ScatterAddOp : Segops_ScatterOp<"add", [{
    Adds each update to the row of `ref` that its index names. Integer sums
    wrap. For `f16` and `bf16`, a row and its updates add up in `f32` and round
    once; other floats may round after each update.
    }]> {
  let summary = "Adds updates to rows of a tensor";
}

def Segops_ScatterUpdateOp : Segops_ScatterOp<"update", [{
    Replaces the row of `ref` that each index names with its update. Of repeated
    indices, the last in row-major order wins.
    }], [I1] # Segops_Integers # Segops_Floats # Segops_Complexes,
    "booleans, integers, floats or complex numbers"> {
  let summary = "Overwrites rows of a tensor";
}

def Segops_GatherOp : Segops_PublicOp<"gather",
    "GatherRule(op.getParams(), op.getIndices())", [Segops_IndexedOpInterface]> {
  let summary = "Takes rows of a tensor";
  let description = [{
    The result has the shape of `indices`, which may have any rank, followed by
    the shape of a row of `params`.

    [`mode`](#indices-out-of-range) decides about an index outside
    `[0, rows of params)`. By default it is an error. The row of a dropped index
    holds `fill_value`, by default 0 or the empty string.

    ```mlir
    %rows = segops.gather %table[%ids]
        : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
    %padded = segops.gather %table[%ids] {mode = "drop", fill_value = 1.0 : f32}
        : tensor<?x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
    ```
  }];
  let arguments = (ins
    Segops_Operand<"params",
      [I1, Segops_StringType] # Segops_Integers # Segops_Floats #
        Segops_Complexes,
      "booleans, integers, floats, complex numbers or strings">:$params,
    Segops_Indices<"indices">:$indices,
    Segops_Mode:$mode,
    Segops_FillValue:$fill_value);
  let results = (outs AnyRankedTensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$params, "Value":$indices), [{
      $_state.addOperands({params, indices});
      addResultTypes($_state, GatherRule(params, indices));
    }]>
  ];
  let extraClassDeclaration = [{
    Value getTable() { return getParams(); }
  }];
  let assemblyFormat = [{
    $params `[` $indices `]` attr-dict
    `:` type($params) `,` type($indices) `->` type($result)
  }];
}

class Segops_MatmulOp<string mnemonic, string rule>
    : Segops_PublicOp<mnemonic # "_matmul",
                      "MatmulRule(op.getData(), op.getMatrices(), " # rule # ")"> {
  dag factors = (ins Segops_Operand<"data", Segops_Floats, "floats">:$data,
                     Segops_Operand<"matrices", Segops_Floats, "floats">:$matrices);
  let results = (outs AnyRankedTensor:$result);
}

def Segops_SegmentMatmulOp
    : Segops_MatmulOp<"segment", "op.getSegmentIds(), /*offsets=*/nullptr"> {
  let summary = "Multiplies each row by the matrix of its segment";
  let description = [{
    `data` is `[items, k]`, `matrices` is `[segments, k, n]`, and `segment_ids`
    has an id for each item. Row `i` of the result is
    `data[i] @ matrices[segment_ids[i]]`. A negative id gives a row of zeros, and
    one that is too large is an error. `f16` and `bf16` are summed in `f32`.

    ```mlir
    %messages = segops.segment_matmul %rows, %weights, %kinds
        : tensor<?x32xf32>, tensor<8x32x64xf32>, tensor<?xi32> -> tensor<?x64xf32>
    ```
  }];
  let arguments = !con(factors, (ins Segops_Indices<"segment_ids">:$segment_ids));
  let builders = [
    OpBuilder<(ins "Value":$data, "Value":$matrices, "Value":$ids), [{
      $_state.addOperands({data, matrices, ids});
      addResultTypes($_state, MatmulRule(data, matrices, ids, /*offsets=*/nullptr));
    }]>
  ];
  let assemblyFormat = [{
    $data `,` $matrices `,` $segment_ids attr-dict
    `:` type($data) `,` type($matrices) `,` type($segment_ids) `->` type($result)
  }];
}

def Segops_GroupedMatmulOp
    : Segops_MatmulOp<"grouped", "/*ids=*/nullptr, op.getOffsets()"> {
  let summary = "Multiplies runs of rows, given by offsets, by a matrix each";
  let description = [{
    Computes what `segment_matmul` does, for rows that are grouped already.
    `offsets` has one element more than there are matrices, and is checked as
    that of `grouped_reduce` is.

    ```mlir
    %messages = segops.grouped_matmul %rows, %weights, %offsets
        : tensor<?x32xf32>, tensor<8x32x64xf32>, tensor<9xi64> -> tensor<?x64xf32>
    ```
  }];
  let arguments = !con(factors, (ins Segops_Indices<"offsets">:$offsets));
  let builders = [
    OpBuilder<(ins "Value":$data, "Value":$matrices, "Value":$offsets), [{
      $_state.addOperands({data, matrices, offsets});
      addResultTypes($_state, MatmulRule(data, matrices, /*ids=*/nullptr, offsets));
    }]>
  ];
  let assemblyFormat = [{
    $data `,` $matrices `,` $offsets attr-dict
    `:` type($data) `,` type($matrices) `,` type($offsets) `->` type($result)
  }];
}

def Segops_SparseBincountOp : Segops_PublicOp<"sparse_bincount",
    [{BincountRule({op.getIndices(), op.getValues(), op.getDenseShape()},
                   op.getSize(), op.getWeights(), declared)}]> {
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
    Segops_Indices<"values">:$values,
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
                   CArg<"bool", "false">:$binaryOutput), [{
      $_state.addOperands({indices, values, denseShape, size, weights});
      $_state.getOrAddProperties<Properties>().binary_output =
          $_builder.getBoolAttr(binaryOutput);
      addResultTypes($_state,
                     BincountRule({indices, values, denseShape}, size, weights, {}));
    }]>
  ];
  let assemblyFormat = [{
    $indices `,` $values `,` $dense_shape `,` $size `,` $weights attr-dict
    `:` type($indices) `,` type($values) `,` type($dense_shape) `,`
    type($weights) `->` type($result)
  }];
}

def Segops_SparseSplitOp : Segops_PublicOp<"sparse_split",
    [{SplitRule({op.getIndices(), op.getValues(), op.getShape()},
                op.getSplitDim(), op.getNumSplitAttr().getInt())}]> {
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
                   "Value":$shape, "int64_t":$numSplit), [{
      $_state.addOperands({splitDim, indices, values, shape});
      $_state.getOrAddProperties<Properties>().num_split =
          $_builder.getI64IntegerAttr(numSplit);
      addResultTypes($_state, SplitRule({indices, values, shape}, splitDim, numSplit));
    }]>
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

def Segops_StringsFromOffsetsOp : Segops_PublicOp<"strings_from_offsets",
    "FromOffsetsRule(op.getOffsets(), op.getBytes())"> {
  let summary = "Makes strings of bytes that lie end to end";
  let description = [{
    String `i` is `bytes` from `offsets[i]` up to `offsets[i + 1]`, as in Arrow.
    No bytes are copied. With `strings_to_offsets`, this lets a function take
    and give strings as plain tensors.

    It is an error if `offsets` is empty, or if an offset is negative, less than
    the one before it, or greater than the length of `bytes`.

    ```mlir
    %words = segops.strings_from_offsets %offsets, %bytes
        : tensor<?xi64>, tensor<?xi8> -> tensor<?x!segops.string>
    ```
  }];
  let arguments = (ins Segops_Indices<"offsets">:$offsets,
                       Segops_Operand<"bytes", [I8, UI8], "i8 or ui8">:$bytes);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $offsets `,` $bytes attr-dict
    `:` type($offsets) `,` type($bytes) `->` type($result)
  }];
}

def Segops_StringsToOffsetsOp : Segops_PublicOp<"strings_to_offsets",
    "ToOffsetsRule(op.getStrings())"> {
  let summary = "Lays strings end to end";
  let description = [{
    `strings` may have any rank, and is read in row-major order. String `i` is
    `bytes` from `offsets[i]` up to `offsets[i + 1]`. Strings that lie end to
    end already are not copied, so `bytes` may hold more than those. `offsets`
    is `i64`, and `bytes` is `i8`.

    ```mlir
    %offsets, %bytes = segops.strings_to_offsets %lines
        : tensor<?x!segops.string> -> tensor<?xi64>, tensor<?xi8>
    ```
  }];
  let arguments = (ins
    Segops_Operand<"strings", [Segops_StringType], "strings">:$strings);
  let results = (outs AnyRankedTensor:$offsets, AnyRankedTensor:$bytes);
  let assemblyFormat = [{
    $strings attr-dict `:` type($strings) `->` type($offsets) `,` type($bytes)
  }];
}

#endif // SEGOPS_DIALECT_IR_OPS_TD
