//===- Cache.cpp - Object files kept on disk ------------------------------===//

#include "Cache.h"

#include "segops/Version.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::segops;
namespace fs = llvm::sys::fs;

/// Some thousands of functions.
static constexpr uint64_t kMaxBytes = uint64_t{256} << 20;

static std::string hash(ArrayRef<StringRef> parts) {
  llvm::BLAKE3 hasher;
  for (StringRef part : parts) {
    hasher.update(std::to_string(part.size()) + ":");
    hasher.update(part);
  }
  return llvm::toHex(hasher.final(), /*LowerCase=*/true);
}

/// Tells apart two builds of one version, by the file that holds this code.
static const std::string &getBuild() {
  static const std::string build = [] {
    Dl_info info{};
    fs::file_status status;
    if (!dladdr(reinterpret_cast<void *>(&getBuild), &info) ||
        fs::status(info.dli_fname, status))
      return std::string();
    return std::string(kVersion) + " " + std::to_string(status.getSize()) +
           " " +
           std::to_string(
               status.getLastModificationTime().time_since_epoch().count());
  }();
  return build;
}

CacheEntry::CacheEntry(StringRef directory, StringRef name, StringRef source,
                       const CodeOptions &options)
    : directory(getBuild().empty() || options.isWatched() ? "" : directory) {
  // Pruning touches only files with this prefix.
  if (!this->directory.empty())
    key = "llvmcache-" + hash({getBuild(), options.describe(), name, source});
}

/// A file is the hash of its key and its object, and then the object.
std::optional<std::string> CacheEntry::read() const {
  std::string path = directory + "/" + key;
  if (directory.empty() || !fs::is_regular_file(path))
    return std::nullopt;
  // Not mapped, since a file that shrank would then end the process.
  auto file = llvm::MemoryBuffer::getFileAsStream(path);
  if (!file)
    return std::nullopt;
  StringRef contents = (*file)->getBuffer();
  StringRef object = contents.substr(2 * LLVM_BLAKE3_OUT_LEN);
  if (!contents.starts_with(hash({key, object})))
    return std::nullopt;
  return object.str();
}

void CacheEntry::write(StringRef object) const {
  int descriptor = -1;
  SmallString<128> draft;
  if (directory.empty() ||
      fs::create_directories(directory, /*IgnoreExisting=*/true, fs::owner_all))
    return;
  // Relative to the directory, whose own name may have a `%`.
  fs::createUniquePath("llvmcache-draft-%%%%%%%%%%%%", draft,
                       /*MakeAbsolute=*/false);
  std::string path = (directory + "/" + draft).str();
  if (fs::openFileForWrite(path, descriptor, fs::CD_CreateNew, fs::OF_None,
                           fs::owner_read | fs::owner_write))
    return;
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  os << hash({key, object}) << object;
  os.close();
  if (os.has_error() || fs::rename(path, directory + "/" + key))
    std::ignore = fs::remove(path);
  os.clear_error();

  llvm::CachePruningPolicy policy;
  policy.Expiration = std::chrono::hours(24 * 90);
  policy.MaxSizeBytes = kMaxBytes;
  policy.MaxSizePercentageOfAvailableSpace = 0;
  llvm::pruneCache(directory, policy);
}
