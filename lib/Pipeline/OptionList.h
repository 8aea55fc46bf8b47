// The options of the pipeline, declared once for the tools and for
// --shader-to-spirv.

#ifndef SHADERDIALECT_LIB_PIPELINE_OPTIONLIST_H
#define SHADERDIALECT_LIB_PIPELINE_OPTIONLIST_H

#include "ShaderDialect/Pipeline/Compiler.h"
#include "ShaderDialect/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::shader {

/// Reads "SET:BINDING" and "SET:BINDING=N" as they are parsed.
template <typename T, std::optional<T> (*Parse)(StringRef)>
struct CheckedParser : llvm::cl::parser<std::string> {
  using llvm::cl::parser<std::string>::parser;

  bool parse(llvm::cl::Option &option, StringRef, StringRef text,
             std::string &value) {
    value = text.str();
    if (Parse(text))
      return false;
    return option.error("'" + text + "' is not " + option.ValueStr);
  }
};

/// `Owner` is the first argument of each option: a category, or the options of
/// a pipeline. `One` and `Many` are its templates for an option and a list.
template <typename Owner, template <typename...> class One,
          template <typename...> class Many>
struct OptionList {
  OptionList(Owner &owner, AbortMode defaultAbort)
      : abort(owner, "abort", llvm::cl::desc("What an abort does"),
              getAbortModeValues(), llvm::cl::init(defaultAbort)),
        bounds(owner, "bounds",
               llvm::cl::desc("What an index out of bounds does"),
               getBoundsModeValues(), llvm::cl::init(BoundsMode::Abort)),
        checks(owner, "check",
               llvm::cl::desc(
                   "Any of div-zero, overflow, shift and nan, with commas")),
        reportBinding(owner, "report-binding",
                      llvm::cl::value_desc("SET:BINDING"),
                      llvm::cl::desc("Where the host binds the report buffer")),
        loopLimit(owner, "loop-limit", llvm::cl::value_desc("N"),
                  llvm::cl::desc("Abort past N iterations of one loop")),
        descriptorCounts(
            owner, "descriptor-count", llvm::cl::value_desc("SET:BINDING=N"),
            llvm::cl::desc("The length of a runtime descriptor array")),
        target(owner, "target-env", llvm::cl::desc("The version of Vulkan"),
               llvm::cl::values(
                   clEnumValN(Vulkan::V0, "vulkan1.0", "SPIR-V 1.0"),
                   clEnumValN(Vulkan::V1, "vulkan1.1", "SPIR-V 1.3"),
                   clEnumValN(Vulkan::V2, "vulkan1.2",
                              "SPIR-V 1.5 (the default for MLIR input)"),
                   clEnumValN(Vulkan::V3, "vulkan1.3", "SPIR-V 1.6"),
                   clEnumValN(Vulkan::V4, "vulkan1.4", "SPIR-V 1.6"))),
        markAborts(
            owner, "mark-aborts",
            llvm::cl::desc(
                "Paint an aborted fragment magenta instead of discarding it")),
        unoptimized(owner, "O0",
                    llvm::cl::desc("Leave every check where it was inserted")),
        remarks(owner, "remarks",
                llvm::cl::desc("Say which checks remain, and why")) {}

  CompileOptions get() const {
    CompileOptions options;
    options.abort.mode = abort;
    options.abort.reportBinding = parseBinding(reportBinding.getValue());
    options.abort.markFragments = markAborts;
    options.bounds = bounds;
    options.checks.assign(checks.begin(), checks.end());
    if (isGiven(loopLimit))
      options.loopLimit = loopLimit.getValue();
    for (const std::string &text : descriptorCounts)
      options.descriptorCounts.push_back(
          parseDescriptorCount(text).value_or(DescriptorCount()));
    if (isGiven(target))
      options.vulkan = static_cast<uint32_t>(target.getValue());
    options.optimize = !unoptimized;
    options.remarks = remarks;
    return options;
  }

private:
  enum class Vulkan : uint8_t { V0, V1, V2, V3, V4 };

  static bool isGiven(const llvm::cl::Option &option) {
    return option.getNumOccurrences() != 0;
  }

  One<AbortMode> abort;
  One<BoundsMode> bounds;
  Many<CheckKind> checks;
  One<std::string, CheckedParser<Binding, parseBinding>> reportBinding;
  One<unsigned> loopLimit;
  Many<std::string, CheckedParser<DescriptorCount, parseDescriptorCount>>
      descriptorCounts;
  One<Vulkan> target;
  One<bool> markAborts, unoptimized, remarks;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_PIPELINE_OPTIONLIST_H
