#include "ShaderDialect/Pipeline/OptionTable.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "ShaderDialect/Transforms/Specialization.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::shader;
using llvm::Error;
using Form = OptionInfo::Form;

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

static Error setNumber(std::optional<uint32_t> &result, StringRef value) {
  if (value.getAsInteger(10, result.emplace()))
    return refuse(value, "a number below 2^32");
  return Error::success();
}

static Error setStage(CompileOptions &options, StringRef value) {
  return choose(options.emit, value,
                llvm::cl::values(clEnumValN(Emit::Spv, "spv", ""),
                                 clEnumValN(Emit::SpvAsm, "spvasm", ""),
                                 clEnumValN(Emit::Spirv, "spirv", ""),
                                 clEnumValN(Emit::Scf, "scf", ""),
                                 clEnumValN(Emit::Shader, "shader", "")));
}

static void turnCheck(CompileOptions &options, CheckKind kind, bool isOn) {
  llvm::erase(options.checks, kind);
  if (isOn)
    options.checks.push_back(kind);
  // Adding the kind must not undo `--bounds=clamp`.
  if (kind == CheckKind::Bounds && (!isOn || options.bounds == BoundsMode::Off))
    options.bounds = isOn ? BoundsMode::Abort : BoundsMode::Off;
}

static Error chooseCheck(CompileOptions &options, StringRef value) {
  StringRef name = value;
  bool isOn = !name.consume_front("no-");
  if (name != "all" && !findCheckKind(name))
    return refuse(value, "one of " + listCheckNames() + ", all");
  for (CheckKind kind : getCheckKinds()) {
    const Check &check = getCheck(kind);
    if (name == "all" ? check.isInAll || !isOn : name == check.name)
      turnCheck(options, kind, isOn);
  }
  return Error::success();
}

static Error addDescriptorCount(CompileOptions &options, StringRef value) {
  std::optional<DescriptorCount> count = parseDescriptorCount(value);
  if (!count)
    return refuse(value, "SET:BINDING=N");
  options.descriptorCounts.push_back(*count);
  return Error::success();
}

static Error addBindingSlot(CompileOptions &options, StringRef value) {
  std::optional<DescriptorCount> slot = parseDescriptorCount(value);
  if (!slot)
    return refuse(value, "SET:BINDING=N");
  options.bindingSlots.push_back(*slot);
  return Error::success();
}

static Error setOnFailure(CompileOptions &options, StringRef value) {
  return choose(
      options.onFailure, value,
      llvm::cl::values(clEnumValN(OnFailure::Abort, "abort", ""),
                       clEnumValN(OnFailure::Continue, "continue", "")));
}

static Error addRobustness(CompileOptions &options, StringRef value) {
  if (value == "buffer")
    options.robust.buffers = true;
  else if (value == "image")
    options.robust.images = true;
  else if (value == "matrix")
    options.robust.matrices = true;
  else
    return refuse(value, "one of buffer, image, matrix");
  return Error::success();
}

static Error setReportBinding(CompileOptions &options, StringRef value) {
  options.abort.reportBinding = parseBinding(value);
  return options.abort.reportBinding ? Error::success()
                                     : refuse(value, "SET:BINDING");
}

static Error setReportAddress(CompileOptions &options, StringRef value) {
  options.abort.reportAddress = parseReportAddress(value);
  return options.abort.reportAddress
             ? Error::success()
             : refuse(
                   value,
                   "push:OFFSET or spec:ID, where OFFSET is a multiple of 4");
}

static Error setTableBinding(CompileOptions &options, StringRef value) {
  options.abort.tableBinding = parseBinding(value);
  return options.abort.tableBinding ? Error::success()
                                    : refuse(value, "SET:BINDING");
}

static Error setShaderHash(CompileOptions &options, StringRef value) {
  if (value.getAsInteger(16, options.abort.shaderHash.emplace()))
    return refuse(value, "up to 16 hexadecimal digits");
  return Error::success();
}

static Error setTarget(CompileOptions &options, StringRef value) {
  StringRef minor = value;
  if (!minor.consume_front("vulkan1.") ||
      minor.getAsInteger(10, options.vulkan.emplace()) || options.vulkan > 4U)
    return refuse(value, "one of vulkan1.0 to vulkan1.4");
  return Error::success();
}

static Error addPathPrefix(CompileOptions &options, StringRef value) {
  if (!value.contains('='))
    return refuse(value, "OLD=NEW");
  options.pathPrefixMap.emplace_back(value.rsplit('=').first,
                                     value.rsplit('=').second);
  return Error::success();
}

static Error addSpecialization(CompileOptions &options, StringRef value) {
  if (!isSpecialization(value))
    return refuse(value, "ID=VALUE or defaults");
  options.specializations.emplace_back(value);
  return Error::success();
}

constexpr OptionInfo kOptions[] = {
    {"abort", Form::Single, "MODE",
     "What an abort does: `exit`, `report`, `printf`, `native` or `assume`. "
     "The default is `exit`, or `report` in shader-run.",
     [](CompileOptions &options, StringRef value) {
       return choose(options.abort.mode, value, getAbortModeValues());
     }},
    {"bounds", Form::Single, "MODE",
     "What an index out of bounds does: `abort` (the default), `clamp` or "
     "`off`",
     [](CompileOptions &options, StringRef value) {
       return choose(options.bounds, value, getBoundsModeValues());
     }},
    {"check", Form::List, "KIND",
     "Kinds of check to add, or `all`. `no-KIND` takes one away.", chooseCheck},
    {"on-failure", Form::Single, "MODE",
     "What an invocation does after a failed check: `abort` (the default), or "
     "`continue`, where a bad read gives zero and a bad write is dropped",
     setOnFailure},
    {"robust", Form::List, "KIND",
     "The robustness that the host has enabled: any of `buffer`, `image` and "
     "`matrix`. An "
     "access that it defines runs unchanged, and is a warning.",
     addRobustness},
    {"loop-limit", Form::Single, "N", "Aborts past N iterations of one loop",
     [](CompileOptions &options, StringRef value) {
       return setNumber(options.loopLimit, value);
     }},
    {"report-binding", Form::Single, "SET:BINDING",
     "Where the host binds the report buffer. By default, the first binding of "
     "the highest set used that is free in all inputs. A clash is an error.",
     setReportBinding},
    {"report-address", Form::Single, "PLACE",
     "Reports through a device address, in place of a binding. The shader "
     "reads it from two words: `push:OFFSET` in the push constants, or the "
     "specialization constants `spec:ID` and the next.",
     setReportAddress},
    {"table-binding", Form::Single, "SET:BINDING",
     "Where the host binds its tables, if the shader reads any. By default, "
     "the next binding after the report buffer's that is free in all inputs.",
     setTableBinding},
    {"shader-hash", Form::Single, "HEX",
     "What reports call the shader, in place of the hash of the input binary",
     setShaderHash},
    {"descriptor-count", Form::List, "SET:BINDING=N",
     "The length of a runtime descriptor array", addDescriptorCount},
    {"specialize", Form::List, "ID=VALUE",
     "Folds in a specialization constant, given by its id or name, so that "
     "checks can be proved from it. `defaults` does so for all the others.",
     addSpecialization},
    {"binding-slot", Form::List, "SET:BINDING=N",
     "The slot of a binding in the host's table of its set. By default, the "
     "binding's number.",
     addBindingSlot},
    {"workgroup-memory-limit", Form::Single, "BYTES",
     "The workgroup memory of the device. Where our own words would not fit, a "
     "failed invocation passes its barriers without effect.",
     [](CompileOptions &options, StringRef value) {
       return setNumber(options.abort.workgroupMemoryLimit, value);
     }},
    {"target-env", Form::Single, "ENV",
     "`vulkan1.0` to `vulkan1.4`. The default is `vulkan1.2`, or a binary's "
     "own version.",
     setTarget},
    {"mark-aborts", Form::Switch, "",
     "Paints an aborted fragment magenta instead of discarding it",
     [](CompileOptions &options, StringRef value) {
       return setFlag(options.abort.markFragments, value);
     }},
    {"O0", Form::Switch, "", "Leaves every check where it was inserted",
     [](CompileOptions &options, StringRef value) {
       return setFlag(options.optimize, value, /*whenTrue=*/false);
     }},
    {"remarks", Form::Switch, "", "Says which checks remain, and why",
     [](CompileOptions &options, StringRef value) {
       return setFlag(options.remarks, value);
     }},
    {"emit", Form::Single, "STAGE",
     "`spv` (the default); its disassembly `spvasm`; or the MLIR stage "
     "`spirv`, `scf` or `shader`, which is valid input again",
     setStage, /*isOfPasses=*/false},
    {"g", Form::Switch, "",
     "Adds source lines, or locations to MLIR. Names are always kept.",
     [](CompileOptions &options, StringRef value) {
       return setFlag(options.debugInfo, value);
     },
     /*isOfPasses=*/false},
    {"path-prefix-map", Form::Repeated, "OLD=NEW",
     "Replaces the start of source paths in the output. The last pair that "
     "matches wins.",
     addPathPrefix, /*isOfPasses=*/false},
    {"Werror", Form::Switch, "",
     "Makes each warning an error, so that nothing is written or run",
     [](CompileOptions &options, StringRef value) {
       return setFlag(options.warningsAreErrors, value);
     },
     /*isOfPasses=*/false},
    {"no-validate", Form::Switch, "",
     "Skips spirv-val, whose time is about quadratic in the blocks of one "
     "function",
     [](CompileOptions &options, StringRef value) {
       return setFlag(options.validate, value, /*whenTrue=*/false);
     },
     /*isOfPasses=*/false},
};

ArrayRef<OptionInfo> mlir::shader::getOptionTable() { return kOptions; }

Error mlir::shader::setOption(CompileOptions &options, StringRef name,
                              StringRef value) {
  const OptionInfo *info = llvm::find_if(
      kOptions, [&](const OptionInfo &known) { return known.name == name; });
  if (info == std::end(kOptions))
    return llvm::createStringError("there is no such option");
  if (info->form != Form::List)
    return info->set(options, value);
  for (StringRef item : llvm::split(value, ','))
    if (Error error = info->set(options, item))
      return error;
  return Error::success();
}
