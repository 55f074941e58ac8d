//===- Link.cpp - Linking an object file with the runtime -----------------===//

#include "Library.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace mlir::segops;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

static llvm::Expected<std::string> readFile(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  return (*file)->getBuffer().str();
}

llvm::Expected<std::string> aot::link(StringRef object, StringRef prefix,
                                      StringRef fileName,
                                      llvm::ArrayRef<std::string> libraries,
                                      bool keepsSymbols) {
  const char *chosen = std::getenv("CC");
  std::string name = chosen && *chosen ? chosen : "cc";
  auto compiler = llvm::sys::findProgramByName(name);
  if (!compiler)
    return llvm::createStringError("a C compiler is needed to link, but '" +
                                   name +
                                   "' was not found; install one, or set CC");
  llvm::SmallString<128> folder;
  if (std::error_code error =
          fs::createUniqueDirectory("segops-compile", folder))
    return llvm::createFileError(folder, error);
  llvm::scope_exit removeFolder(
      [&] { std::ignore = fs::remove_directories(folder); });

  auto path = [&](StringRef file) { return (folder + "/" + file).str(); };
  std::string exported = getExportName(prefix);
  std::string script = "{ global: " + exported + "; local: *; };";
  for (auto [file, contents] :
       {std::pair<StringRef, StringRef>{"code.o", object},
        {"runtime.o", getRuntimeObject()},
        {"exports.map", script}})
    if (llvm::Error error =
            llvm::writeToOutput(path(file), [&](llvm::raw_ostream &os) {
              os << contents;
              return llvm::Error::success();
            }))
      return error;

  // It is never unloaded, since its threads and its results may outlive a
  // dlclose.
  std::vector<std::string> command = {
      *compiler,
      "-shared",
      "-o",
      path("library.so"),
      path("code.o"),
      path("runtime.o"),
      "-Wl,--gc-sections,-z,defs,-z,nodelete,--defsym," + exported +
          "=segopsGetLibraryModule",
      "-Xlinker",
      "--version-script=" + path("exports.map"),
      "-Xlinker",
      ("-soname=" + fileName).str(),
      "-pthread",
      "-ldl",
      "-lm"};
  if (!keepsSymbols)
    command.emplace_back("-s");
  for (const std::string &library : libraries) {
    // As a whole path, it cannot be taken for an option.
    llvm::SmallString<128> file;
    if (std::error_code error = fs::real_path(library, file))
      return llvm::createFileError(library, error);
    command.emplace_back(file);
  }
  std::string log = path("log"), cause;
  if (llvm::sys::ExecuteAndWait(
          *compiler, llvm::to_vector_of<StringRef>(command), std::nullopt,
          {StringRef(), StringRef(log), StringRef(log)}, 0, 0, &cause) != 0)
    return llvm::createStringError(
        name + " failed to link: " + cause +
        llvm::expectedToOptional(readFile(log)).value_or(""));
  return readFile(path("library.so"));
}
