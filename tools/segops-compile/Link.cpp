//===- Link.cpp - Linking an object file with the runtime -----------------===//

#include "Library.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace mlir::segops;
using llvm::Expected;
using llvm::StringRef;
namespace fs = llvm::sys::fs;
namespace objcopy = llvm::objcopy;

using Command = std::vector<std::string>;

/// The runtime's name for the one export.
static constexpr llvm::StringLiteral kEntry = "segopsGetLibraryModule";

static Expected<std::string> readFile(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  return (*file)->getBuffer().str();
}

/// As for `make`, `$CC` may have flags.
static Expected<Command> findCompiler(const aot::Platform &platform) {
  const char *variable = std::getenv("CC");
  std::string chosen = variable ? variable : "";
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char *> words;
  if (fs::can_execute(chosen))
    words.push_back(chosen.c_str());
  else
    llvm::cl::TokenizeGNUCommandLine(chosen, saver, words);
  Command command(words.begin(), words.end());
  if (command.empty() || command.front().empty())
    command = {platform.compiler.str()};
  auto program = llvm::sys::findProgramByName(command.front());
  if (!program)
    return llvm::createStringError("a C compiler is needed to link, but '" +
                                   command.front() +
                                   "' was not found; install one, or set CC");
  command.front() = *program;
  return command;
}

static Expected<Command> getSharedFlags(const aot::LinkOptions &options,
                                        const std::string &script) {
  Command flags = {"-shared",
                   ("-Wl,--gc-sections,-z,defs,--defsym," +
                    aot::getExportName(options.prefix) + "=" + kEntry)
                       .str(),
                   "-Xlinker",
                   "--version-script=" + script,
                   "-Xlinker",
                   ("-soname=" + options.fileName).str(),
                   "-pthread",
                   "-ldl",
                   "-lm"};
  if (!options.keepsSymbols)
    flags.emplace_back("-s");
  for (const std::string &library : options.libraries) {
    // As a whole path, it cannot be taken for an option.
    llvm::SmallString<128> file;
    if (std::error_code error = fs::real_path(library, file))
      return llvm::createFileError(library, error);
    flags.emplace_back(file);
  }
  return flags;
}

static Expected<std::string>
runLinker(StringRef object, const aot::LinkOptions &options, bool isShared) {
  Expected<Command> command = findCompiler(options.platform);
  if (!command)
    return command.takeError();
  llvm::SmallString<128> folder;
  if (std::error_code error =
          fs::createUniqueDirectory("segops-compile", folder))
    return llvm::createFileError(folder, error);
  llvm::scope_exit removeFolder(
      [&] { std::ignore = fs::remove_directories(folder); });

  auto path = [&](StringRef file) { return (folder + "/" + file).str(); };
  std::string script =
      "{ global: " + aot::getExportName(options.prefix) + "; local: *; };";
  for (auto [file, contents] :
       {std::pair<StringRef, StringRef>{"code.o", object},
        {"runtime.o", options.platform.runtime},
        {"exports.map", script}})
    if (llvm::Error error =
            llvm::writeToOutput(path(file), [&](llvm::raw_ostream &os) {
              os << contents;
              return llvm::Error::success();
            }))
      return error;
  Expected<Command> flags = isShared
                                ? getSharedFlags(options, path("exports.map"))
                                : Command{"-r", "-nostdlib"};
  if (!flags)
    return flags.takeError();
  llvm::append_values(*command, "-o", path("linked"), path("code.o"),
                      path("runtime.o"));
  llvm::append_range(*command, *flags);

  std::string log = path("log"), cause;
  if (llvm::sys::ExecuteAndWait(
          command->front(), llvm::to_vector_of<StringRef>(*command),
          std::nullopt, {StringRef(), StringRef(log), StringRef(log)}, 0, 0,
          &cause) != 0)
    return llvm::createStringError(
        command->front() + " failed to link: " + cause +
        llvm::expectedToOptional(readFile(log)).value_or(""));
  return readFile(path("linked"));
}

/// Makes every symbol local but the export, so that the object can be linked
/// beside others of its kind, and with any C++ library. The groups of sections
/// go too, or the linker would keep one copy of each for all the objects.
static Expected<std::string> hideSymbols(StringRef object,
                                         const std::string &exported) {
  auto binary = llvm::object::createBinary({object, "the linker's output"});
  if (!binary)
    return binary.takeError();
  auto match = [](objcopy::NameMatcher &matcher, StringRef name) {
    llvm::cantFail(matcher.addMatcher(objcopy::NameOrPattern::create(
        name, objcopy::MatchStyle::Literal, {})));
  };
  objcopy::ConfigManager config;
  match(config.Common.SymbolsToKeepGlobal, kEntry);
  match(config.Common.ToRemove, ".group");
  config.Common.SymbolsToRename[kEntry] = exported;
  std::string result;
  llvm::raw_string_ostream os(result);
  if (llvm::Error error = objcopy::executeObjcopyOnBinary(config, **binary, os))
    return error;
  return result;
}

static Expected<std::string> makeArchive(StringRef object, StringRef name) {
  auto archive = llvm::writeArchiveToBuffer(
      llvm::NewArchiveMember({object, name}),
      llvm::SymtabWritingMode::NormalSymtab, llvm::object::Archive::K_GNU,
      /*Deterministic=*/true, /*Thin=*/false);
  if (!archive)
    return archive.takeError();
  return (*archive)->getBuffer().str();
}

Expected<std::string> aot::link(StringRef object, const LinkOptions &options) {
  bool isArchive = options.fileName.ends_with(".a");
  bool isShared = !isArchive && !options.fileName.ends_with(".o");
  Expected<std::string> linked = runLinker(object, options, isShared);
  if (!linked || isShared)
    return linked;
  Expected<std::string> hidden =
      hideSymbols(*linked, getExportName(options.prefix));
  if (!hidden || !isArchive)
    return hidden;
  return makeArchive(*hidden, (options.prefix + ".o").str());
}
