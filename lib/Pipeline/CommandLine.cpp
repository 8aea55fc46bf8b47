#include "ShaderDialect/Pipeline/CommandLine.h"
#include "OptionList.h"
#include "ShaderDialect/Reflection/Reflection.h"
#include "ShaderDialect/Report/SiteFile.h"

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
      : cl::list<T, bool, Parser>(modifiers..., cl::cat(category),
                                  cl::CommaSeparated) {}
};
} // namespace

struct CompileFlags::Flags {
  Flags(cl::OptionCategory &category, AbortMode defaultAbort)
      : pipeline(category, defaultAbort),
        emit(
            category, "emit", cl::desc("The stage to write"),
            cl::init(Emit::Spv),
            cl::values(
                clEnumValN(Emit::Spv, "spv", "The binary"),
                clEnumValN(Emit::SpvAsm, "spvasm", "Its disassembly"),
                clEnumValN(Emit::Spirv, "spirv", "MLIR's spirv dialect"),
                clEnumValN(Emit::Scf, "scf", "Structured, with aborts lowered"),
                clEnumValN(Emit::Shader, "shader",
                           "The input in the shader dialect"))),
        debugInfo(category, "g", cl::desc("Add source lines")),
        noValidate(category, "no-validate", cl::desc("Skip spirv-val")),
        reflect(category, "reflect", cl::value_desc("FILE"),
                cl::desc("Write, as JSON, what a host must bind and enable")),
        sites(category, "sites", cl::value_desc("FILE"),
              cl::desc(
                  "Write the site table, for a binary that will be stripped")),
        pathPrefixMap(
            "path-prefix-map", cl::value_desc("OLD=NEW"), cl::cat(category),
            cl::desc("Replace the start of source paths in the output")) {}

  OptionList<cl::OptionCategory, Flag, ListFlag> pipeline;
  Flag<Emit> emit;
  Flag<bool> debugInfo, noValidate;
  Flag<std::string> reflect, sites;
  cl::list<std::string> pathPrefixMap;
};

CompileFlags::CompileFlags(cl::OptionCategory &category, AbortMode defaultAbort)
    : flags(std::make_unique<Flags>(category, defaultAbort)) {}

CompileFlags::~CompileFlags() = default;

llvm::Expected<CompileOptions> CompileFlags::getOptions() const {
  CompileOptions options = flags->pipeline.get();
  options.emit = flags->emit;
  options.debugInfo = flags->debugInfo;
  options.validate = !flags->noValidate;
  for (StringRef pair : flags->pathPrefixMap) {
    if (!pair.contains('='))
      return llvm::createStringError("--path-prefix-map takes OLD=NEW");
    options.pathPrefixMap.emplace_back(pair.rsplit('=').first,
                                       pair.rsplit('=').second);
  }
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
  return llvm::writeToOutput(path, [&](raw_ostream &stream) {
    stream << text;
    return llvm::Error::success();
  });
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
