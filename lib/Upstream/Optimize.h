//===- Optimize.h - LLVM's optimisation, in linear time ---------*- C++ -*-===//

#ifndef SEGOPS_LIB_UPSTREAM_OPTIMIZE_H
#define SEGOPS_LIB_UPSTREAM_OPTIMIZE_H

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::segops {

/// Runs LLVM's `-O3`, as `makeOptimizingTransformer` does, but leaves out the
/// elimination of constraints in long functions. That pass solves a system of
/// all earlier checks for each check, which takes time in their number cubed.
void optimize(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace mlir::segops

#endif // SEGOPS_LIB_UPSTREAM_OPTIMIZE_H
