//===- Read.cpp - Reading text and programs -------------------------------===//

#include "Support.h"

#include "Compiler/Parse.h"

using namespace mlir;
using namespace mlir::segops;
using llvm::Expected;
using llvm::MemoryBuffer;

static Expected<Text> read(StringRef path, Expected<Text> (*decode)(Text)) {
  auto file = llvm::errorOrToExpected(MemoryBuffer::getFileOrSTDIN(path));
  return file ? decode(std::move(*file)) : file.takeError();
}

Expected<Text> tools::readText(StringRef path) {
  return read(path, decodeText);
}

Text tools::readProgram(StringRef path) {
  Expected<Text> program = read(path, decodeProgram);
  if (program)
    return std::move(*program);
  llvm::errs() << path << ": error: " << toString(program.takeError()) << "\n";
  return nullptr;
}

LogicalResult tools::withProgram(StringRef path,
                                 function_ref<LogicalResult(ModuleOp)> use) {
  Text source = readProgram(path);
  if (!source)
    return failure();
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(source), SMLoc());

  DialectRegistry registry;
  registerReadableDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  SourceMgrDiagnosticHandler handler(sources, &context);
  OwningOpRef<ModuleOp> module = parseProgram(sources, context);
  return module ? use(*module) : failure();
}
