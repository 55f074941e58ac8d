//===- Write.cpp - Writing files whole or not at all ----------------------===//

#include "Support.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <cstdio>

using namespace mlir;
using namespace mlir::segops;
using namespace mlir::segops::tools;
namespace fs = llvm::sys::fs;
using Writer = function_ref<Error(raw_ostream &)>;

static Error write(llvm::raw_fd_ostream &os, Writer writer) {
  Error error = writer(os);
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

  Error stage(StringRef path, Writer writer) {
    fs::file_status status;
    bool exists = !fs::status(path, status);
    // Renaming onto a device or a pipe would replace it.
    if (exists && !fs::is_regular_file(status)) {
      std::error_code code;
      llvm::raw_fd_ostream os(path, code);
      return code ? llvm::errorCodeToError(code) : write(os, writer);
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
    return write(os, writer);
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

Error tools::writeFiles(ArrayRef<StringRef> paths,
                        function_ref<Error(size_t, raw_ostream &)> write) {
  StagedFiles files;
  for (auto [number, path] : llvm::enumerate(paths))
    if (Error error = files.stage(
            path, [&](raw_ostream &os) { return write(number, os); }))
      return addContext(path, std::move(error));
  return files.commit();
}
