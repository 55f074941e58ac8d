//===- Device.td - Ops of the GPU path ---------------------*- tablegen -*-===//

#ifndef SEGOPS_LIB_DIALECT_INTERNAL_DEVICE_TD
#define SEGOPS_LIB_DIALECT_INTERNAL_DEVICE_TD

include "mlir/Dialect/Arith/IR/ArithBase.td"
include "Dialect/Internal/Base.td"

//===----------------------------------------------------------------------===//
// On the host
//===----------------------------------------------------------------------===//

def Segops_NumMultiprocessorsOp : Segops_InternalOp<"num_multiprocessors", [Pure]> {
  let summary = "How many multiprocessors the device has";
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Segops_MaxSharedBytesOp : Segops_InternalOp<"max_shared_bytes", [Pure]> {
  let summary = "The most shared memory that the device gives a block";
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Segops_ResidentBlocksOp : Segops_InternalOp<"resident_blocks"> {
  let summary = "How many blocks of a kernel the device runs at once";
  let description = [{
    The driver knows the kernel's registers, and gives the answer, which is at
    least 1. Without a name, the kernel is that of the next launch in the block.
  }];
  let arguments = (ins OptionalAttr<StrAttr>:$kernel, Index:$threads,
                       Index:$shared_bytes);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    ($kernel^)? `threads` `(` $threads `)` `shared` `(` $shared_bytes `)`
    attr-dict
  }];
}

def Segops_ToDeviceOp : Segops_InternalOp<"to_device",
    [Segops_MayFail, AllTypesMatch<["source", "result"]>]> {
  let summary = "A copy on the device of a dense buffer that never changes";
  let description = [{
    The runtime owns the copy. That of a `constant` serves later calls too.
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$source,
                       UnitAttr:$constant);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat =
      "(`constant` $constant^)? $source attr-dict `:` type($source)";
}

class Segops_ElementOf<string value> : TypesMatchWith<
    "`" # value # "` is an element of `memref`", "memref", value,
    "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">;

def Segops_DeviceLoadOp : Segops_InternalOp<"device_load",
    [Segops_MayFail, Segops_ElementOf<"result">]> {
  let summary = "Waits for the device, and reads one element of its memory";
  let description = [{
    It fails if an earlier kernel has.
  }];
  let arguments = (ins Arg<AnyStridedMemRef, "", [MemRead]>:$memref,
                       Variadic<Index>:$indices);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$memref `[` $indices `]` attr-dict `:` type($memref)";
}

def Segops_DeviceStoreOp : Segops_InternalOp<"device_store",
    [Segops_MayFail, Segops_ElementOf<"value">]> {
  let summary = "Writes one element of device memory, after earlier kernels";
  let arguments = (ins AnyType:$value,
                       Arg<AnyStridedMemRef, "", [MemWrite]>:$memref,
                       Variadic<Index>:$indices);
  let assemblyFormat =
      "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)";
}

def Segops_LaunchKernelOp : Segops_InternalOp<"launch_kernel"> {
  let summary = "Queues a kernel of the module's `gpu.module`";
  let description = [{
    Unlike `gpu.launch_func`, it can fail, it does nothing for 0 blocks, and it
    gives the kernel four arguments from the runtime before `captures`: the
    call's status record, the launch's number, the record's alarm, and counters.
  }];
  let arguments = (ins StrAttr:$kernel, Index:$blocks, Index:$threads,
                       Index:$shared_bytes, Variadic<AnyType>:$captures);
  let assemblyFormat = [{
    $kernel `blocks` `(` $blocks `)` `threads` `(` $threads `)`
    `shared` `(` $shared_bytes `)`
    (`(` $captures^ `:` type($captures) `)`)? attr-dict
  }];
}

//===----------------------------------------------------------------------===//
// In kernels
//===----------------------------------------------------------------------===//

def Segops_AttemptOp : Segops_InternalOp<"attempt", [RecursiveMemoryEffects]> {
  let summary = "Runs code with checks, and goes on if one fails";
  let description = [{
    A thread cannot return early, since others may wait for it. A failed check
    instead leaves `body`, and makes `ok` false. Of all the attempts of a launch
    that fail, the one of lowest `rank`, which is below 2^48, gives the error.
  }];
  let arguments = (ins Index:$rank);
  let results = (outs I1:$ok);
  let regions = (region MinSizedRegion<1>:$body);
  let assemblyFormat = "$rank $body attr-dict";
}

defvar Segops_Atomic = AnyTypeOf<[AnySignlessIntegerOrIndex, AnyFloat,
                                  FixedVectorOfRank<[1]>]>;

def Segops_AtomicOp : Segops_InternalOp<"atomic"> {
  let summary = "A relaxed atomic update whose old value is not needed";
  let description = [{
    Combines `value` into the bits that start at `memref[indices]`, whatever the
    element type. A vector must be aligned to its size, and is atomic element by
    element. The scope is the block for shared memory, and else the device.
    `minnumf` and `maxnumf` are for vectors of 16-bit floats in global memory.
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind, Segops_Atomic:$value,
                       Arg<AnyStridedMemRef, "", [MemRead, MemWrite]>:$memref,
                       Variadic<Index>:$indices);
  let assemblyFormat = [{
    $kind $value `,` $memref `[` $indices `]` attr-dict `:` type($value) `,`
    type($memref)
  }];
}

def Segops_ArriveOp : Segops_InternalOp<"arrive"> {
  let summary = "Tells a thread whether it is the last of several to get here";
  let description = [{
    `count` threads of a launch, in any blocks, each arrive once at a `counter` of
    the call's own. None waits. The last one sees what the others wrote before
    they arrived, and leaves the counter ready for the next launch.
  }];
  let arguments = (ins Index:$counter, Index:$count);
  let results = (outs I1:$is_last);
  let assemblyFormat = "$counter `of` $count attr-dict";
}

def Segops_AtomicLoadOp : Segops_InternalOp<"atomic_load"> {
  let summary = "Reads memory that other threads update atomically";
  let description = [{
    Addressed as in `atomic`. Each element is some value that it has held.
  }];
  let arguments = (ins Arg<AnyStridedMemRef, "", [MemRead]>:$memref,
                       Variadic<Index>:$indices);
  let results = (outs Segops_Atomic:$result);
  let assemblyFormat = [{
    $memref `[` $indices `]` attr-dict `:` type($result) `,` type($memref)
  }];
}

#endif // SEGOPS_LIB_DIALECT_INTERNAL_DEVICE_TD
