//===- Files.cpp - The runner's inputs and outputs ------------------------===//

#include "Files.h"

#include "Elements.h"
#include "Formats.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <cstdio>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::runner;
using llvm::MemoryBuffer;
namespace fs = llvm::sys::fs;

static bool isText(StringRef path) {
  return path.ends_with_insensitive(".txt");
}

Expected<std::unique_ptr<MemoryBuffer>> runner::readText(StringRef path) {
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

static Expected<Tensor> readFile(StringRef path) {
  auto file = isText(path)
                  ? readText(path)
                  : llvm::errorOrToExpected(MemoryBuffer::getFile(path));
  if (!file)
    return file.takeError();
  return (isText(path) ? readLines : readNpy)((*file)->getBuffer());
}

/// Other mismatches are left for the call to report.
static Expected<Tensor> adapt(Expected<Tensor> tensor,
                              const ElementType &element, bool &rounded) {
  if (!tensor || tensor->element == element ||
      tensor->element.kind == Kind::String || element.kind == Kind::String)
    return tensor;
  return convertElements(*tensor, element, rounded);
}

Expected<Tensor> runner::readInput(StringRef input, const Parameter &parameter,
                                   bool &rounded) {
  if (!input.consume_front("@"))
    return readLiteral(input, parameter);
  Expected<Tensor> tensor =
      adapt(readFile(input), parameter.element(), rounded);
  if (!tensor)
    return addContext(input, tensor.takeError());
  return tensor;
}

static Error write(llvm::raw_fd_ostream &os, StringRef path,
                   const Tensor &tensor) {
  Error error = (isText(path) ? writeLines : writeNpy)(os, tensor);
  os.close();
  std::error_code code = os.error();
  os.clear_error();
  return error ? std::move(error) : llvm::errorCodeToError(code);
}

namespace {
/// Outputs that are written beside their targets, but not yet moved onto them.
class StagedFiles {
public:
  ~StagedFiles() {
    for (auto &[temporary, target] : files)
      std::remove(temporary.c_str());
  }

  Error stage(StringRef path, const Tensor &tensor) {
    fs::file_status status;
    bool exists = !fs::status(path, status);
    // Renaming onto a device or a pipe would replace it.
    if (exists && !fs::is_regular_file(status)) {
      std::error_code code;
      llvm::raw_fd_ostream os(path, code);
      return code ? llvm::errorCodeToError(code) : write(os, path, tensor);
    }

    // A link keeps pointing at the file, and the file keeps its permissions.
    SmallString<256> target;
    if (!exists || fs::real_path(path, target))
      target = path;
    SmallString<256> model = llvm::sys::path::parent_path(target);
    llvm::sys::path::append(model, ".segops-%%%%%%%%.tmp");
    int descriptor = -1;
    SmallString<256> temporary;
    if (std::error_code code =
            fs::createUniqueFile(model, descriptor, temporary))
      return llvm::errorCodeToError(code);
    files.emplace_back(temporary, target);
    llvm::sys::RemoveFileOnSignal(temporary);
    llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
    // Some file systems have no permissions to set.
    if (exists)
      llvm::consumeError(llvm::errorCodeToError(
          fs::setPermissions(descriptor, status.permissions())));
    return write(os, path, tensor);
  }

  Error commit() {
    for (auto &[temporary, target] : files)
      if (std::error_code code = fs::rename(temporary, target))
        return addContext(target, llvm::errorCodeToError(code));
    files.clear();
    return Error::success();
  }

private:
  std::vector<std::pair<std::string, std::string>> files;
};
} // namespace

Error runner::writeOutputs(ArrayRef<StringRef> paths,
                           ArrayRef<Tensor> tensors) {
  StagedFiles files;
  for (auto [path, tensor] : llvm::zip_equal(paths, tensors))
    if (Error error = files.stage(path, tensor))
      return addContext(path, std::move(error));
  return files.commit();
}
