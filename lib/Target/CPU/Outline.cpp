//===- Outline.cpp - Making a kernel of an op -----------------------------===//

#include "Outline.h"

#include "Builder/Regions.h"
#include "Dialect/Internal/Internal.h"
#include "Runtime/Call/ABI.h"
#include "Target/Common/Locations.h"

using namespace mlir;
using namespace mlir::segops;

/// Prints all of an op but its locations, whatever the command line asks for.
static std::string printExactly(Operation *op) {
  std::string text;
  llvm::raw_string_ostream os(text);
  op->print(os, OpPrintingFlags()
                    .assumeVerified()
                    .useLocalScope()
                    .enableDebugInfo(false)
                    .elideLargeElementsAttrs(INT64_MAX));
  return text;
}

/// A kernel reports errors at the place of its call. A check that comes from
/// another place, such as a line in the body of a linalg op, keeps its own.
static void pinLocationsOfChecks(Operation *op) {
  std::string own = formatLocation(op->getLoc());
  op->walk([&](CheckOp check) {
    std::string where = formatLocation(check.getLoc());
    if (where != own && !check->hasAttr(kWhereAttrName))
      check->setAttr(kWhereAttrName, StringAttr::get(op->getContext(), where));
  });
}

func::CallOp
cpu::KernelOutliner::outline(Operation *op, StringRef name,
                             function_ref<void(func::FuncOp)> complete) {
  assert(op->getNumResults() == 0 && "a kernel writes to buffers");
  pinLocationsOfChecks(op);
  Location loc = op->getLoc();
  OpBuilder caller(op);
  // It starts out in the op's place, where all that the op uses is above it.
  auto kernel = func::FuncOp::create(caller, loc, ("segops." + name).str(),
                                     caller.getFunctionType({}, {}));
  auto b = OpBuilder::atBlockEnd(kernel.addEntryBlock());
  op->moveBefore(func::ReturnOp::create(b, loc));
  SmallVector<Value> captures = isolate(kernel.getBody());
  caller.setInsertionPointAfter(kernel);
  kernel->remove();
  kernel.setType(b.getFunctionType(ValueRange(captures).getTypes(), {}));
  kernel.setPrivate();
  kernel->setAttr(kKernelAttrName, b.getUnitAttr());
  if (complete)
    complete(kernel);

  auto [entry, isNew] = kernels.try_emplace(printExactly(kernel), kernel);
  if (isNew)
    symbols.insert(kernel);
  else
    kernel.erase();
  return func::CallOp::create(caller, loc, entry->second, captures);
}

bool cpu::hasCalls(Operation *op) {
  return op->walk([](CallOpInterface) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

void cpu::deferKernel(func::FuncOp kernel) {
  OwningOpRef<func::FuncOp> copy = kernel.clone();
  copy->setName(runtime::kDeferredKernelSymbol);
  copy->setPublic();
  kernel.eraseBody();
  kernel->setAttr(kDeferredAttrName,
                  StringAttr::get(kernel.getContext(), printExactly(*copy)));
}
