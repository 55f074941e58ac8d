//===- DebugInfo.cpp - Code that perf and gdb can name --------------------===//

#include "DebugInfo.h"

#include "llvm/ExecutionEngine/JITEventListener.h"
#include "llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/SectionMemoryManager.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace mlir;
using namespace mlir::segops;
using llvm::StringRef;
namespace orc = llvm::orc;

static std::string getUsersName(StringRef symbol,
                                const Description &description) {
  for (const Description::Entry &entry : description.entries)
    if (StringRef rest = symbol; rest.consume_front(entry.symbol) &&
                                 (rest.empty() || rest.front() == '.'))
      return entry.name + rest.str();
  symbol.consume_front("segops.");
  return symbol.str();
}

void segops::nameAfterProgram(llvm::Module &module,
                              const Description &description) {
  for (llvm::Function &function : module) {
    llvm::DISubprogram *lines = function.getSubprogram();
    if (!lines || function.isDeclaration())
      continue;
    std::string name = getUsersName(function.getName(), description) + "@" +
                       lines->getFilename().str() + ":" +
                       std::to_string(lines->getLine());
    std::ranges::replace_if(name, std::not_fn(llvm::isPrint), '?');
    function.setName(name);
    auto *text = llvm::MDString::get(module.getContext(), function.getName());
    for (auto [number, operand] : llvm::enumerate(lines->operands()))
      if (operand.get() && (operand.get() == lines->getRawName() ||
                            operand.get() == lines->getRawLinkageName()))
        lines->replaceOperandWith(number, text);
  }
}

void segops::announceCode(orc::LLJITBuilder &builder) {
  builder.setObjectLinkingLayerCreator([](orc::ExecutionSession &session) {
    auto layer = std::make_unique<orc::RTDyldObjectLinkingLayer>(
        session, [](const llvm::MemoryBuffer &) {
          return std::make_unique<llvm::SectionMemoryManager>();
        });
    using Listener = llvm::JITEventListener;
    // An LLVM that is built without support for perf has no such listener.
    for (Listener *listener : {Listener::createGDBRegistrationListener(),
                               Listener::createPerfJITEventListener()})
      if (listener)
        layer->registerJITEventListener(*listener);
    return layer;
  });
}
