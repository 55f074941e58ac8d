//===- Descriptor.cpp - The table that an object file exports -------------===//

#include "Descriptor.h"

#include "Runtime/Call/ABI.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using llvm::Constant;

void segops::addDescriptor(llvm::Module &module,
                           const Description &description) {
  llvm::LLVMContext &context = module.getContext();
  auto point = [&](Constant *value) {
    return new llvm::GlobalVariable(module, value->getType(),
                                    /*isConstant=*/true,
                                    llvm::GlobalValue::PrivateLinkage, value);
  };
  auto text = [&](StringRef bytes) {
    return point(llvm::ConstantDataArray::getString(context, bytes));
  };
  auto number = [&](size_t value) {
    return llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), value);
  };
  // Every field is one word, so an array of structs is a flat list too.
  auto words = [&](ArrayRef<Constant *> fields) {
    return point(llvm::ConstantStruct::getAnon(context, fields));
  };

  SmallVector<Constant *> entries, checks;
  for (const Description::Entry &entry : description.entries)
    entries.append(
        {text(entry.name), text(entry.where),
         module.getNamedValue(entry.symbol),
         module.getNamedValue(entry.symbol + runtime::kSignatureSuffix)});
  for (const std::string &part : description.checks)
    checks.push_back(text(part));
  llvm::GlobalVariable *descriptor = words(
      {text(description.cpuFeatures), number(description.entries.size()),
       words(entries), number(description.image.size()),
       text(description.image), number(checks.size() / 2), words(checks)});
  descriptor->setName(runtime::kDescriptorSymbol);
  descriptor->setLinkage(llvm::GlobalValue::ExternalLinkage);
}
