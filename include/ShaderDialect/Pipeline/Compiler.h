// The compiler in one call. Errors go through the context's diagnostics.

#ifndef SHADERDIALECT_PIPELINE_COMPILER_H
#define SHADERDIALECT_PIPELINE_COMPILER_H

#include "ShaderDialect/Transforms/Options.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <string>
#include <vector>

namespace llvm {
class SourceMgr;
} // namespace llvm

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace mlir::shader {

/// The stages of a compilation, in order.
enum class Emit : uint8_t { Shader, Scf, Spirv, SpvAsm, Spv };

struct CompileOptions {
  Emit emit = Emit::Spv;
  AbortOptions abort;
  BoundsMode bounds = BoundsMode::Abort;
  std::vector<CheckKind> checks;
  /// An invocation aborts past this many iterations of one loop.
  std::optional<uint32_t> loopLimit;
  std::vector<DescriptorCount> descriptorCounts;
  /// The minor version of Vulkan; by default the module's own, or else 2.
  std::optional<uint32_t> vulkan;
  /// Whether to remove and move checks where no store or report changes.
  bool optimize = true;
  /// Whether to say which checks remain, and why.
  bool remarks = false;
  /// Whether the output has source lines.
  bool debugInfo = false;
  bool validate = true;
  /// Pairs of a path's prefix and what the output has in its place.
  std::vector<std::pair<std::string, std::string>> pathPrefixMap;
  OnFailure onFailure = OnFailure::Abort;
  Robustness robust;
  /// Where the host's table of a set describes a binding, if not at its number.
  std::vector<DescriptorCount> bindingSlots;
  /// Whether a warning is reported as an error, and fails the compilation.
  bool warningsAreErrors = false;
  /// The specialization constants to fold in. Each is "ID=VALUE", "NAME=VALUE",
  /// or "defaults" for all the others.
  std::vector<std::string> specializations;
};

/// What a user should know of a result, from the stage `Scf` on.
struct CompileSummary {
  /// Whether any check, assert or abort was left to lower.
  bool canFail = false;
  /// Where this compilation declared the report buffer and the host's tables.
  std::optional<Binding> reportBinding;
  std::optional<Binding> tableBinding;
};

struct CompileResult {
  /// The binary, for Emit::Spv and Emit::SpvAsm.
  std::vector<uint32_t> words;
  /// The stage as text, for all but Emit::Spv.
  std::string text;
  CompileSummary summary = {};
};

/// Adds every dialect that a program may use. They load only when it does.
void registerDialects(DialectRegistry &registry);

/// Registers each pass and `--shader-to-spirv` for textual pipelines.
void registerPasses();

/// Adds the passes that take a `builtin.module` as far as `options.emit`, or
/// the `spirv` dialect if that comes first. With `input`, the passes serve that
/// module alone: those that it has no use for are left out, and so are the
/// dialects that they would load.
void buildPipeline(OpPassManager &passes, const CompileOptions &options,
                   ModuleOp input = {});

/// Reads the main buffer of `sources`: MLIR text, MLIR bytecode or SPIR-V.
OwningOpRef<ModuleOp> parseInput(llvm::SourceMgr &sources, MLIRContext &context,
                                 bool validate = true);

/// The same, under the `validate` and `warningsAreErrors` of `options`.
OwningOpRef<ModuleOp> parseInput(llvm::SourceMgr &sources, MLIRContext &context,
                                 const CompileOptions &options);

/// Lowers `module`, which must verify, in place, and returns the stage that
/// `options` asks for.
FailureOr<CompileResult> compile(ModuleOp module,
                                 const CompileOptions &options);

/// The same, but asks `isEnough` once `module` has its checks, before they are
/// optimized. If it says yes, the compilation ends there with an empty result.
FailureOr<CompileResult> compileUnless(ModuleOp module,
                                       const CompileOptions &options,
                                       function_ref<bool()> isEnough);

/// Reads and compiles the file at `path`, printing diagnostics to `errors`.
FailureOr<CompileResult>
compileFile(StringRef path, const CompileOptions &options, raw_ostream &errors);

/// The descriptor bindings that `module` declares.
std::vector<Binding> getBindings(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_PIPELINE_COMPILER_H
