// Options by name. LLVM's option parsers would print their errors, and its
// command line is global, so only the spellings of values are shared with it.

#include "Options.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

using namespace mlir;
using namespace mlir::shader;
using llvm::Error;

static Error refuse(StringRef value, const Twine &expected) {
  return llvm::createStringError("'" + value + "' is not " + expected);
}

namespace {
/// Receives a ValuesClass as an option would.
struct Choices {
  Choices &getParser() { return *this; }
  void addLiteralOption(StringRef name, int value, StringRef) {
    values.insert({name, value});
  }
  llvm::MapVector<StringRef, int> values;
};
} // namespace

template <typename T>
static Error choose(T &result, StringRef value,
                    const llvm::cl::ValuesClass &spellings) {
  Choices choices;
  spellings.apply(choices);
  auto found = choices.values.find(value);
  if (found == choices.values.end())
    return refuse(value,
                  "one of " +
                      llvm::join(llvm::make_first_range(choices.values), ", "));
  result = static_cast<T>(found->second);
  return Error::success();
}

/// `whenTrue` is false for a flag that turns something off.
static Error setFlag(bool &result, StringRef value, bool whenTrue = true) {
  if (value != "true" && value != "false")
    return refuse(value, "true or false");
  result = (value == "true") == whenTrue;
  return Error::success();
}

static Error addChecks(CompileOptions &options, StringRef value) {
  for (StringRef item : llvm::split(value, ','))
    if (Error error =
            choose(options.checks.emplace_back(), item, getCheckKindValues()))
      return error;
  return Error::success();
}

static Error addDescriptorCounts(CompileOptions &options, StringRef value) {
  for (StringRef item : llvm::split(value, ',')) {
    std::optional<DescriptorCount> count = parseDescriptorCount(item);
    if (!count)
      return refuse(item, "SET:BINDING=N");
    options.descriptorCounts.push_back(*count);
  }
  return Error::success();
}

static Error set(CompileOptions &options, StringRef name, StringRef value) {
  if (name == "emit")
    return choose(options.emit, value,
                  llvm::cl::values(clEnumValN(Emit::Spv, "spv", ""),
                                   clEnumValN(Emit::SpvAsm, "spvasm", ""),
                                   clEnumValN(Emit::Spirv, "spirv", ""),
                                   clEnumValN(Emit::Scf, "scf", ""),
                                   clEnumValN(Emit::Shader, "shader", "")));
  if (name == "abort")
    return choose(options.abort.mode, value, getAbortModeValues());
  if (name == "bounds")
    return choose(options.bounds, value, getBoundsModeValues());
  if (name == "check")
    return addChecks(options, value);
  if (name == "descriptor-count")
    return addDescriptorCounts(options, value);
  if (name == "g")
    return setFlag(options.debugInfo, value);
  if (name == "remarks")
    return setFlag(options.remarks, value);
  if (name == "mark-aborts")
    return setFlag(options.abort.markFragments, value);
  if (name == "O0")
    return setFlag(options.optimize, value, /*whenTrue=*/false);
  if (name == "no-validate")
    return setFlag(options.validate, value, /*whenTrue=*/false);
  if (name == "target-env") {
    StringRef minor = value;
    if (!minor.consume_front("vulkan1.") ||
        minor.getAsInteger(10, options.vulkan.emplace()) || options.vulkan > 4U)
      return refuse(value, "one of vulkan1.0 to vulkan1.4");
  } else if (name == "report-binding") {
    if (!(options.abort.reportBinding = parseBinding(value)))
      return refuse(value, "SET:BINDING");
  } else if (name == "loop-limit") {
    if (value.getAsInteger(10, options.loopLimit.emplace()))
      return refuse(value, "a number below 2^32");
  } else if (name == "path-prefix-map") {
    if (!value.contains('='))
      return refuse(value, "OLD=NEW");
    options.pathPrefixMap.emplace_back(value.rsplit('=').first,
                                       value.rsplit('=').second);
  } else {
    return llvm::createStringError("there is no such option");
  }
  return Error::success();
}

SdOptions *sdOptionsCreate() { return new SdOptions; }
void sdOptionsDestroy(SdOptions *options) { delete options; }

const char *sdOptionsSet(SdOptions *options, const char *name,
                         const char *value) {
  CompileOptions changed = options->options;
  if (Error error = set(changed, name, value)) {
    options->error = StringRef(name).str() + ": " + toString(std::move(error));
    return options->error.c_str();
  }
  options->options = std::move(changed);
  return nullptr;
}
