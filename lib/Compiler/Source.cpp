//===- Source.cpp - Making a program safe to parse ------------------------===//

#include "Source.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/ConvertUTF.h"

#include <pthread.h>

using namespace mlir;
using namespace mlir::segops;
using llvm::Expected;
using llvm::MemoryBuffer;

Expected<Text> segops::decodeText(Text text) {
  StringRef contents = text->getBuffer(), name = text->getBufferIdentifier();
  if (contents.consume_front("\xEF\xBB\xBF"))
    return MemoryBuffer::getMemBufferCopy(contents, name);
  ArrayRef<char> bytes(contents.data(), contents.size());
  if (!llvm::hasUTF16ByteOrderMark(bytes))
    return text;
  std::string converted;
  if (!llvm::convertUTF16ToUTF8String(bytes, converted))
    return llvm::createStringError("starts as UTF-16, but is not valid UTF-16");
  return MemoryBuffer::getMemBufferCopy(converted, name);
}

/// Where brackets first nest too deeply, if they do. A bracket closes only its
/// own kind and any `<` inside it, since `<` and `>` also compare.
static std::optional<size_t> findExcessNesting(StringRef text) {
  std::string open;
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef rest = text.drop_front(at);
    if (rest.starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (rest.front() == '"') {
      for (++at; at < text.size() && !StringRef("\"\r\n").contains(text[at]);
           ++at)
        at += text[at] == '\\';
    } else if (rest.starts_with("->") || rest.starts_with(">=") ||
               rest.starts_with("<=")) {
      ++at;
    } else if (StringRef("([{<").contains(rest.front())) {
      open += rest.front();
    } else if (size_t kind = StringRef(")]}>").find(rest.front());
               kind != StringRef::npos) {
      StringRef outer =
          rest.front() == '>' ? StringRef(open) : StringRef(open).rtrim('<');
      if (outer.ends_with("([{<"[kind]))
        open.resize(outer.size() - 1);
    }
    if (std::ssize(open) > kMaxNesting)
      return at;
  }
  return std::nullopt;
}

/// What a file is that no parser of MLIR could explain, and what to do with it.
/// Empty if it may be MLIR.
static StringRef describeOtherFormat(StringRef bytes) {
  constexpr StringLiteral kBytecode = "ML\xEFR";
  // The name of the producer follows the version of the format.
  size_t at = bytes.find("StableHLO_v");
  bool hasBytecode =
      at != StringRef::npos && at > kBytecode.size() &&
      bytes.substr(at - kBytecode.size() - 1).starts_with(kBytecode);
  if (hasBytecode)
    return "serialized StableHLO, as `jax.export` writes it. Pass the object "
           "that `jax.export.deserialize` gives to `segops.compile`, or print "
           "the module in its generic form";
  if (bytes.starts_with("PK\x03\x04"))
    return "a zip archive, such as a model that PyTorch or Keras has saved, "
           "and not MLIR. For PyTorch, see `segops.torch.optimize`";
  if (bytes.starts_with("\x7F"
                        "ELF") ||
      bytes.starts_with("!<arch>\n"))
    return "machine code, and not MLIR. Call a compiled library from C";
  if (bytes.starts_with("BC\xC0\xDE") || bytes.starts_with("; ModuleID"))
    return "LLVM IR, and not MLIR. Give the program that it was made from";
  if (bytes.starts_with("HloModule "))
    return "XLA's HLO, and not MLIR. Export the program as StableHLO";
  if (bytes.starts_with("\x93NUMPY"))
    return "an array of NumPy's, and not MLIR. Give it as --input=@FILE";
  // Both formats begin with their version, as field 1 of a protocol buffer.
  if (bytes.starts_with("\x08"))
    return "not MLIR, but may be a model of ONNX or a SavedModel. Convert it "
           "to MLIR with torch-mlir, or with TensorFlow";
  return "";
}

Expected<Text> segops::decodeProgram(Text program) {
  if (StringRef what = describeOtherFormat(program->getBuffer()); !what.empty())
    return llvm::createStringError("this is " + what);
  if (isBytecode(*program))
    return program;
  Expected<Text> decoded = decodeText(std::move(program));
  if (!decoded)
    return decoded;
  StringRef text = (*decoded)->getBuffer();
  if (std::optional<size_t> at = findExcessNesting(text))
    return llvm::createStringError("brackets nest more than " +
                                   Twine(kMaxNesting) + " deep, on line " +
                                   Twine(text.take_front(*at).count('\n') + 1));
  return decoded;
}

void segops::runOnLargeStack(function_ref<void()> body) {
  // Only the pages that it touches are ever memory. Unlike `llvm::thread`, this
  // carries on if the system refuses.
  constexpr size_t kStackBytes = size_t{256} << 20;
  auto main = [](void *closure) -> void * {
    (*static_cast<function_ref<void()> *>(closure))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, main, &body) == 0)
    pthread_join(thread, nullptr);
  else
    body();
  pthread_attr_destroy(&attributes);
}
