//===- Read.cpp - Reading text and programs -------------------------------===//

#include "Support.h"

#include "segops/Compiler/Object.h"
#include "segops/Pipelines/Pipelines.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::segops;
using llvm::Expected;
using llvm::MemoryBuffer;

Expected<std::unique_ptr<MemoryBuffer>> tools::readText(StringRef path) {
  auto file = llvm::errorOrToExpected(MemoryBuffer::getFileOrSTDIN(path));
  if (!file)
    return file;
  StringRef text = (*file)->getBuffer();
  StringRef name = (*file)->getBufferIdentifier();
  if (text.consume_front("\xEF\xBB\xBF"))
    return MemoryBuffer::getMemBufferCopy(text, name);
  ArrayRef<char> bytes(text.data(), text.size());
  if (!llvm::hasUTF16ByteOrderMark(bytes))
    return file;
  std::string converted;
  if (!llvm::convertUTF16ToUTF8String(bytes, converted))
    return makeError("starts as UTF-16, but is not valid UTF-16");
  return MemoryBuffer::getMemBufferCopy(converted, name);
}

LogicalResult tools::withProgram(StringRef path,
                                 function_ref<LogicalResult(ModuleOp)> use) {
  auto source = readText(path);
  if (!source) {
    llvm::errs() << path << ": error: " << toString(source.takeError()) << "\n";
    return failure();
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*source), SMLoc());

  DialectRegistry registry;
  registerDialects(registry);
  registerTensorFlowStubs(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  SourceMgrDiagnosticHandler handler(sources, &context);
  auto module = parseSourceFile<ModuleOp>(sources, &context);
  return module && succeeded(importIfExported(*module)) ? use(*module)
                                                        : failure();
}
