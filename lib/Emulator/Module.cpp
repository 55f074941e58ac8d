//===- Module.cpp - NVVM bitcode, compiled for the host -------------------===//

#include "Module.h"

#include "Intrinsics.h"

#include "Emulator.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <bit>

using namespace llvm;
using namespace mlir::segops;
using namespace mlir::segops::emulator;

static constexpr unsigned kSharedSpace = 3;
static constexpr StringLiteral kMagic = "NVVM bitcode of length ";

/// Calls a function of this process, whose arguments are 64-bit words.
template <typename Result, typename... Words>
static Value *emitHostCall(IRBuilder<> &b, Result (*function)(Words...),
                           Type *result, SmallVector<Value *> arguments) {
  Type *word = b.getInt64Ty();
  for (Value *&argument : arguments)
    argument = argument->getType()->isPointerTy()
                   ? b.CreatePtrToInt(argument, word)
                   : b.CreateZExt(argument, word);
  arguments.resize(sizeof...(Words), b.getInt64(0));
  return b.CreateCall(
      FunctionType::get(result, SmallVector<Type *>(arguments.size(), word),
                        false),
      b.CreateIntToPtr(b.getInt64(std::bit_cast<uint64_t>(function)),
                       b.getPtrTy()),
      arguments);
}

static Value *emitTranslated(IRBuilder<> &b, Value *address, Value *size,
                             Align alignment, bool isAtomic) {
  if (isa<AllocaInst>(getUnderlyingObject(address)))
    return address;
  return emitHostCall(
      b, translateAddress, b.getPtrTy(),
      {address, size, b.getInt64(alignment.value()), b.getInt64(isAtomic)});
}

/// A subnormal `f32` becomes a zero of its sign.
static Value *emitFlushed(IRBuilder<> &b, Value *real) {
  Value *zero = b.CreateCopySign(ConstantFP::getZero(real->getType()), real);
  return b.CreateSelect(b.createIsFPClass(real, fcSubnormal), zero, real);
}

/// In global memory, the hardware's sum flushes its operands and its result.
static void replaceFlushingSum(IRBuilder<> &b, AtomicRMWInst &atomic) {
  Value *cell = emitTranslated(b, atomic.getPointerOperand(), b.getInt64(4),
                               atomic.getAlign(), /*isAtomic=*/true);
  Value *old = b.CreateLoad(b.getFloatTy(), cell);
  Value *flushed = emitFlushed(b, old);
  Value *sum = b.CreateFAdd(flushed, emitFlushed(b, atomic.getValOperand()));
  b.CreateStore(emitFlushed(b, sum), cell);
  atomic.replaceAllUsesWith(old);
  atomic.eraseFromParent();
}

/// A minimum or a maximum of neighbouring halves, which skips a NaN as the
/// hardware's does.
static void emitVectorAtomic(IRBuilder<> &b, AtomicRMWInst::BinOp kind,
                             Value *address, ArrayRef<Value *> elements) {
  Type *type = elements[0]->getType();
  size_t size = elements.size() * type->getScalarSizeInBits() / 8;
  Value *data = emitTranslated(b, address, b.getInt64(size), Align(size), true);
  for (auto [n, element] : enumerate(elements)) {
    Value *cell = b.CreateConstGEP1_64(type, data, n);
    Value *old = b.CreateLoad(type, cell);
    Value *before = b.CreateFPExt(old, b.getFloatTy()),
          *given = b.CreateFPExt(element, b.getFloatTy());
    Value *wins =
        b.CreateOr(b.CreateFCmpUNO(before, before),
                   b.CreateFCmp(kind == AtomicRMWInst::FMin ? CmpInst::FCMP_OLT
                                                            : CmpInst::FCMP_OGT,
                                given, before));
    Type *bits = b.getIntNTy(type->getScalarSizeInBits());
    b.CreateStore(b.CreateSelect(wins, b.CreateBitCast(element, bits),
                                 b.CreateBitCast(old, bits)),
                  cell);
  }
}

/// A load with a hint for the caches.
static void replaceStreamingLoad(IRBuilder<> &b, CallInst &call) {
  uint64_t size = call.getDataLayout().getTypeStoreSize(call.getType());
  Value *data = emitTranslated(b, call.getArgOperand(0), b.getInt64(size),
                               Align(size), /*isAtomic=*/false);
  call.replaceAllUsesWith(b.CreateAlignedLoad(call.getType(), data, Align(1)));
}

/// The two instructions that kernels have as inline PTX.
static Error replacePTX(IRBuilder<> &b, CallInst &call) {
  StringRef text = cast<InlineAsm>(call.getCalledOperand())->getAsmString();
  Type *half = text.contains(".f16 ")    ? b.getHalfTy()
               : text.contains(".bf16 ") ? b.getBFloatTy()
                                         : nullptr;
  if (text.starts_with("ld.global.cs.nc.")) {
    replaceStreamingLoad(b, call);
  } else if (half && text.consume_front("red.relaxed.gpu.global.")) {
    SmallVector<Value *> elements;
    for (Value *each : drop_begin(call.args()))
      elements.push_back(b.CreateBitCast(each, half));
    emitVectorAtomic(
        b, text.starts_with("min") ? AtomicRMWInst::FMin : AtomicRMWInst::FMax,
        call.getArgOperand(0), elements);
  } else {
    return createStringError("this PTX is not emulated: " + text);
  }
  call.eraseFromParent();
  return Error::success();
}

static void replaceVectorAtomic(IRBuilder<> &b, AtomicRMWInst &atomic) {
  SmallVector<Value *> elements;
  for (uint64_t n :
       seq(cast<FixedVectorType>(atomic.getType())->getNumElements()))
    elements.push_back(b.CreateExtractElement(atomic.getValOperand(), n));
  emitVectorAtomic(b, atomic.getOperation(), atomic.getPointerOperand(),
                   elements);
  atomic.eraseFromParent();
}

static Error replaceCall(IRBuilder<> &b, CallInst &call, uint64_t site) {
  if (call.isInlineAsm())
    return replacePTX(b, call);
  if (auto *memory = dyn_cast<MemIntrinsic>(&call)) {
    auto translate = [&](Value *address) {
      return emitTranslated(b, address, memory->getLength(), Align(1), false);
    };
    if (auto *set = dyn_cast<MemSetInst>(memory))
      b.CreateMemSet(translate(set->getRawDest()), set->getValue(),
                     set->getLength(), Align(1));
    else
      b.CreateMemMove(translate(call.getArgOperand(0)), Align(1),
                      translate(call.getArgOperand(1)), Align(1),
                      memory->getLength());
    call.eraseFromParent();
    return Error::success();
  }
  StringRef name = call.getCalledOperand()->getName();
  if (!name.starts_with("llvm.nvvm."))
    return Error::success();
  emulator::Intrinsic function = findIntrinsic(name);
  if (!function)
    return createStringError(name + " is not emulated");
  SmallVector<Value *> arguments = {b.getInt64(site)};
  append_range(arguments, call.args());
  Value *result = emitHostCall(b, function, b.getInt64Ty(), arguments);
  if (!call.getType()->isVoidTy())
    call.replaceAllUsesWith(b.CreateTrunc(result, call.getType()));
  call.eraseFromParent();
  return Error::success();
}

/// Sends every access and intrinsic of `function` through the emulator.
static Error instrument(Function &function) {
  uint64_t site = 0;
  for (Instruction *instruction :
       to_vector(make_pointer_range(instructions(function)))) {
    IRBuilder<> b(instruction);
    auto redirect = [&](auto *access, Type *type, bool isAtomic) {
      Use &address = access->getOperandUse(access->getPointerOperandIndex());
      Value *size = b.getInt64(function.getDataLayout().getTypeStoreSize(type));
      address = emitTranslated(b, address, size, access->getAlign(), isAtomic);
    };
    if (auto *load = dyn_cast<LoadInst>(instruction)) {
      redirect(load, load->getType(), load->isVolatile());
    } else if (auto *store = dyn_cast<StoreInst>(instruction)) {
      redirect(store, store->getValueOperand()->getType(), false);
    } else if (auto *atomic = dyn_cast<AtomicRMWInst>(instruction)) {
      if (atomic->getType()->isVectorTy())
        replaceVectorAtomic(b, *atomic);
      else if (atomic->getOperation() == AtomicRMWInst::FAdd &&
               atomic->getType()->isFloatTy() &&
               atomic->getPointerAddressSpace() != kSharedSpace)
        replaceFlushingSum(b, *atomic);
      else
        redirect(atomic, atomic->getType(), true);
    } else if (auto *call = dyn_cast<CallInst>(instruction)) {
      if (Error error = replaceCall(b, *call, ++site))
        return error;
    }
  }
  function.setCallingConv(CallingConv::C);
  function.setAttributes({});
  return Error::success();
}

/// Adds `void name(void **arguments)`, which calls `body`, and describes it.
static Kernel wrap(Function &body, StringRef name) {
  llvm::Module &module = *body.getParent();
  const DataLayout &layout = module.getDataLayout();
  IRBuilder<> b(module.getContext());
  Kernel kernel;
  body.setName("kernel.body");
  Function *wrapper =
      Function::Create(FunctionType::get(b.getVoidTy(), b.getPtrTy(), false),
                       Function::ExternalLinkage, name, module);
  b.SetInsertPoint(BasicBlock::Create(module.getContext(), "", wrapper));
  unsigned next = 0;
  auto loadNext = [&](Type *type) {
    Value *slot =
        b.CreateConstGEP1_32(b.getPtrTy(), wrapper->getArg(0), next++);
    return b.CreateAlignedLoad(type, b.CreateLoad(b.getPtrTy(), slot),
                               Align(1));
  };
  SmallVector<Value *> arguments;
  for (Argument &argument : body.args()) {
    kernel.argumentSizes.push_back(layout.getTypeAllocSize(argument.getType()));
    arguments.push_back(loadNext(argument.getType()));
  }

  // A shared array becomes a variable that holds its address.
  for (GlobalVariable *array :
       to_vector(make_pointer_range(module.globals()))) {
    array->removeDeadConstantUsers();
    if (array->getAddressSpace() != kSharedSpace || array->use_empty())
      continue;
    kernel.sharedSizes.push_back(
        layout.getTypeAllocSize(array->getValueType()));
    auto *variable = new GlobalVariable(
        module, array->getType(), /*isConstant=*/false,
        GlobalValue::PrivateLinkage, Constant::getNullValue(array->getType()));
    b.CreateStore(loadNext(array->getType()), variable);
    convertUsersOfConstantsToInstructions({array});
    IRBuilder<> entry(&body.front().front());
    array->replaceAllUsesWith(entry.CreateLoad(array->getType(), variable));
    array->eraseFromParent();
  }
  b.CreateCall(&body, arguments);
  b.CreateRetVoid();
  return kernel;
}

std::string emulator::makeImage(const std::string &bitcode) {
  return (kMagic + Twine(bitcode.size()) + "\n" + bitcode).str();
}

Expected<std::unique_ptr<emulator::Module>>
emulator::Module::load(const void *image) {
  const auto *header = static_cast<const char *>(image);
  if (std::strncmp(header, kMagic.data(), kMagic.size()) != 0)
    return createStringError("the emulator runs only NVVM bitcode");
  char *end = nullptr;
  size_t size = std::strtoull(header + kMagic.size(), &end, 10);
  auto context = std::make_unique<LLVMContext>();
  auto parsed = parseBitcodeFile({{end + 1, size}, "kernels"}, *context);
  if (!parsed)
    return parsed.takeError();

  static const bool hasNoTarget =
      InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
  if (hasNoTarget)
    return createStringError("this LLVM has no back end for the host");
  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  // The code has been optimised for the device already.
  host->setCodeGenOptLevel(CodeGenOptLevel::None);
  auto module = std::make_unique<Module>();
  module->source = {std::move(*parsed), std::move(context)};
  if (Error error = orc::LLJITBuilder()
                        .setJITTargetMachineBuilder(*host)
                        .create()
                        .moveInto(module->jit))
    return error;
  return module;
}

Expected<Kernel *> emulator::Module::getKernel(StringRef name) {
  if (auto known = kernels.find(name); known != kernels.end())
    return &known->second;
  ValueToValueMapTy mapping;
  std::unique_ptr<llvm::Module> copy = CloneModule(
      *source.getModuleUnlocked(), mapping, [&](const GlobalValue *value) {
        const auto *function = dyn_cast<Function>(value);
        return !function || function->getName() == name ||
               function->getCallingConv() != CallingConv::PTX_Kernel;
      });
  Function *body = copy->getFunction(name);
  if (!body || body->isDeclaration())
    return nullptr;
  unsigned maxThreads = Kernel().maxThreads;
  body->getFnAttribute("nvvm.maxntid")
      .getValueAsString()
      .split(',')
      .first.getAsInteger(10, maxThreads);
  for (Function &function : *copy) {
    // The C library stands in for libdevice.
    if (StringRef symbol = function.getName(); symbol.consume_front("__nv_"))
      function.setName(symbol.str());
    if (function.isDeclaration())
      continue;
    function.setLinkage(GlobalValue::InternalLinkage);
    if (Error error = instrument(function))
      return error;
  }
  Kernel kernel = wrap(*body, name.str());
  kernel.name = name;
  kernel.maxThreads = maxThreads;
  copy->setTargetTriple(jit->getTargetTriple());
  copy->setDataLayout(jit->getDataLayout());

  if (Error error = jit->addIRModule({std::move(copy), source.getContext()}))
    return error;
  auto address = jit->lookup(name);
  if (!address)
    return address.takeError();
  kernel.function = address->toPtr<decltype(kernel.function)>();
  return &(kernels[name] = std::move(kernel));
}
