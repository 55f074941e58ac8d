//===- Plumbing.td - Ops that connect one pass to the next -*- tablegen -*-===//

#ifndef SEGOPS_LIB_DIALECT_INTERNAL_PLUMBING_TD
#define SEGOPS_LIB_DIALECT_INTERNAL_PLUMBING_TD

include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"
include "Dialect/Internal/Base.td"

defvar Segops_Strings = RankedTensorOf<[Segops_StringType]>;
defvar Segops_OneOrMoreStrings = AnyTypeOf<[Segops_StringType, Segops_Strings]>;
defvar Segops_Positions = AnyTypeOf<[Index, RankedTensorOf<[Index]>]>;
defvar Segops_Offsets = 1DTensorOf<[Index]>;
defvar Segops_Bytes = 1DTensorOf<[I8]>;

defvar Segops_SpanTypes = [
  AllTypesMatch<["begin", "end"]>,
  TypesMatchWith<"`begin` has the shape of `strings`", "strings", "begin",
                 "::mlir::segops::getPositionsType($_self)">
];

class Segops_StringCastOp<string mnemonic, list<Trait> traits = []>
    : Segops_InternalOp<mnemonic, [Pure] # traits> {
  let assemblyFormat =
      "operands attr-dict `:` functional-type(operands, results)";
}

def Segops_ToSpansOp : Segops_StringCastOp<"to_spans",
    Segops_SpanTypes> {
  let summary = "Where each string begins and ends in a pool of bytes";
  let arguments = (ins Segops_OneOrMoreStrings:$strings);
  let results = (outs Segops_Positions:$begin, Segops_Positions:$end,
                      Segops_Bytes:$bytes);
}

def Segops_FromSpansOp : Segops_StringCastOp<"from_spans",
    Segops_SpanTypes> {
  let summary = "The inverse of `to_spans`";
  let arguments = (ins Segops_Positions:$begin, Segops_Positions:$end,
                       Segops_Bytes:$bytes);
  let results = (outs Segops_OneOrMoreStrings:$strings);
}

def Segops_ToOffsetsOp : Segops_StringCastOp<"to_offsets"> {
  let summary = "Packs strings end to end, in row-major order";
  let description = [{
    String `i` is `bytes` from `offsets[i]` up to `offsets[i + 1]`.
  }];
  let arguments = (ins Segops_Strings:$strings);
  let results = (outs Segops_Offsets:$offsets, Segops_Bytes:$bytes);
  let hasFolder = 1;
}

def Segops_FromOffsetsOp : Segops_StringCastOp<"from_offsets"> {
  let summary = "The inverse of `to_offsets`, given the size of each dimension";
  let arguments = (ins Segops_Offsets:$offsets, Segops_Bytes:$bytes,
                       Variadic<Index>:$sizes);
  let results = (outs Segops_Strings:$strings);
  let hasVerifier = 1;
}

def Segops_SignCastOp : Segops_InternalOp<"sign_cast",
    [Pure, SameOperandsAndResultShape, ViewLikeOpInterface]> {
  let summary = "The same integers, as unsigned ones or as signless ones";
  let description = [{
    Unlike `tensor.bitcast`, it bufferizes, to a view.
  }];
  defvar integers = AnyTypeOf<[RankedTensorOf<[AnyInteger]>,
                               MemRefOf<[AnyInteger]>], "", "::mlir::ShapedType">;
  let arguments = (ins integers:$source);
  let results = (outs integers:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let extraClassDeclaration = [{
    Value getViewSource() { return getSource(); }
  }];
}

def Segops_OffsetsOfOp : Segops_InternalOp<"offsets_of",
    [Pure, AllTypesMatch<["offsets", "result"]>]> {
  let summary = "The offsets of a grouping, with the ids that it was made from";
  let description = [{
    The result is `offsets`. A reduction by it may read `ids` instead, one for
    each of its rows. Decomposition removes the op.
  }];
  let arguments = (ins AnyRankedTensor:$offsets,
                       RankedTensorOf<[AnyInteger, Index]>:$ids);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $ids `are` $offsets attr-dict `:` type($ids) `,` type($offsets)
  }];
}

def Segops_PublishOp : Segops_InternalOp<"publish", [Segops_MayFail]> {
  let summary = "Hands one result buffer to the caller of an entry point";
  let description = [{
    The runtime shares the buffer if the call allocated it, and otherwise copies
    it, so the function still frees all that it allocates. One that is
    `on_device` must be dense.
  }];
  let arguments = (ins
    Arg<AnyTypeOf<[AnyRankedTensor, AnyStridedMemRef]>, "", [MemRead]>:$buffer,
    Index:$slot, UnitAttr:$on_device);
  let assemblyFormat = [{
    $buffer `to` $slot (`on_device` $on_device^)? attr-dict `:` type($buffer)
  }];
}

def Segops_NumThreadsOp : Segops_InternalOp<"num_threads", [Pure]> {
  let summary = "How many threads can work on this call";
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Segops_TraceOp : Segops_InternalOp<"trace", [MemoryEffects<[MemWrite]>]> {
  let summary = "Reports a choice made at run time, if the caller listens";
  let description = [{
    `message` and `arguments` are as in `check`.
  }];
  let arguments = (ins StrAttr:$message, Variadic<Index>:$arguments);
  let assemblyFormat = "$message `` `(` $arguments `)` attr-dict";
}

def Segops_LaunchOp : Segops_InternalOp<"launch",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a function once per task on the thread pool, and waits";
  let description = [{
    `callee` takes the task's number and then `captures`. If tasks fail, the
    lowest of them gives the error.
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Index:$num_tasks,
                       Variadic<AnyType>:$captures);
  let assemblyFormat = [{
    $callee `tasks` `(` $num_tasks `)`
    (`(` $captures^ `:` type($captures) `)`)? attr-dict
  }];
}

#endif // SEGOPS_LIB_DIALECT_INTERNAL_PLUMBING_TD
