#include "ShaderDialect/Pipeline/CommandLine.h"
#include "OptionList.h"
#include "ShaderDialect/Reflection/Reflection.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Support/File.h"

using namespace mlir;
using namespace mlir::shader;
namespace cl = llvm::cl;

namespace {
template <typename T, typename Parser = cl::parser<T>>
struct Flag : cl::opt<T, false, Parser> {
  template <typename... Modifiers>
  Flag(cl::OptionCategory &category, const Modifiers &...modifiers)
      : cl::opt<T, false, Parser>(modifiers..., cl::cat(category)) {}
};

template <typename T, typename Parser = cl::parser<T>>
struct ListFlag : cl::list<T, bool, Parser> {
  template <typename... Modifiers>
  ListFlag(cl::OptionCategory &category, const Modifiers &...modifiers)
      : cl::list<T, bool, Parser>(modifiers..., cl::cat(category)) {}
};
} // namespace

struct CompileFlags::Flags {
  Flags(cl::OptionCategory &category, AbortMode defaultAbort)
      : defaultAbort(defaultAbort), list(category, /*onlyOfPasses=*/false),
        reflect(category, "reflect", cl::value_desc("FILE"),
                cl::desc("Write, as JSON, what a host must bind and enable")),
        sites(category, "sites", cl::value_desc("FILE"),
              cl::desc(
                  "Write the site table, for a binary that will be stripped")) {
  }

  AbortMode defaultAbort;
  OptionList<cl::OptionCategory, Flag, ListFlag> list;
  Flag<std::string> reflect, sites;
};

CompileFlags::CompileFlags(cl::OptionCategory &category, AbortMode defaultAbort)
    : flags(std::make_unique<Flags>(category, defaultAbort)) {}

CompileFlags::~CompileFlags() = default;

llvm::Expected<CompileOptions>
CompileFlags::getOptions(ArrayRef<CheckKind> defaultChecks) const {
  CompileOptions options;
  llvm::append_range(options.checks, defaultChecks);
  options.abort.mode = flags->defaultAbort;
  flags->list.apply(options);
  if (options.emit < Emit::SpvAsm &&
      !(getReflectPath().empty() && getSitesPath().empty()))
    return llvm::createStringError(
        "--reflect and --sites describe a binary, so "
        "they need --emit=spv or --emit=spvasm");
  return options;
}

StringRef CompileFlags::getReflectPath() const { return flags->reflect; }
StringRef CompileFlags::getSitesPath() const { return flags->sites; }

static llvm::Error writeText(StringRef path, StringRef text) {
  shaderdialect::Status written = shaderdialect::writeOutput(path.str(), text);
  return written ? llvm::Error::success()
                 : llvm::createStringError(written.error().message);
}

llvm::Error CompileFlags::writeSideFiles(ArrayRef<uint32_t> words) const {
  if (!getReflectPath().empty()) {
    auto reflection = shaderdialect::reflection::reflect(words.vec());
    if (!reflection)
      return llvm::createStringError(reflection.error().message);
    if (llvm::Error error =
            writeText(getReflectPath(), formatJson(*reflection)))
      return error;
  }
  if (getSitesPath().empty())
    return llvm::Error::success();
  auto sites = shaderdialect::report::writeSitesFile(words.vec());
  if (!sites)
    return llvm::createStringError(sites.error().message);
  return writeText(getSitesPath(), *sites);
}
