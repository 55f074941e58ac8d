//===- Optimize.cpp - LLVM's optimisation, in linear time -----------------===//

#include "Optimize.h"

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/ConstraintElimination.h"

/// An entry point of about a hundred ops has this many.
static constexpr size_t kMostConstrainedBlocks = 512;

void mlir::segops::optimize(llvm::Module &module,
                            llvm::TargetMachine &machine) {
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(
      [](llvm::StringRef pass, llvm::Any unit) {
        return pass != llvm::ConstraintEliminationPass::name() ||
               llvm::any_cast<const llvm::Function *>(unit)->size() <=
                   kMostConstrainedBlocks;
      });
  llvm::PipelineTuningOptions tuning;
  tuning.LoopInterleaving = tuning.LoopUnrolling = true;
  tuning.LoopVectorization = tuning.SLPVectorization = true;

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraphs;
  llvm::ModuleAnalysisManager modules;
  // Without the target machine, LLVM would vectorise nothing.
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraphs, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3)
      .run(module, modules);
}
