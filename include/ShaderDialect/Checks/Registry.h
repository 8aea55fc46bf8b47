// The one list of checks. The flags of every tool, the C API, Python, the order
// of the pipeline and the table in the docs all follow from it.

#ifndef SHADERDIALECT_CHECKS_REGISTRY_H
#define SHADERDIALECT_CHECKS_REGISTRY_H

#include "ShaderDialect/Transforms/Emitter.h"
#include "ShaderDialect/Transforms/Options.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::shader {

/// Where in the pipeline a check goes in, in order. Nothing has been erased at
/// any of them.
enum class CheckPlace : uint8_t {
  /// Local variables are still in memory.
  Variables,
  /// Functions are structured SSA. What is checked here guards the queries that
  /// later checks make of a buffer or an image.
  Descriptors,
  /// The indices of memrefs are still apart.
  Indices,
  /// For what an op is given.
  Operands,
  /// For what it computes from operands that have passed their checks.
  Results,
  /// The exception: the other checks have been optimized, and none follows.
  Last,
};

/// What the user chose.
struct CheckOptions {
  SmallVector<CheckKind> kinds;
  BoundsMode bounds = BoundsMode::Abort;
  SmallVector<DescriptorCount> descriptorCounts;
  OnFailure onFailure = OnFailure::Abort;
  Robustness robust = {};
  /// Whether messages give the set and binding even of a variable with a name.
  bool namesBindings = false;
  /// As in CompileOptions.
  SmallVector<DescriptorCount> bindingSlots = {};
  std::optional<uint32_t> workgroupMemoryLimit = std::nullopt;
  bool remarks = false;
};

struct Check {
  /// As `--check=` spells it.
  StringLiteral name;
  /// What counts as a failure, for `--help` and the docs.
  StringLiteral summary;
  CheckPlace place;
  /// Whether `--check=all` includes it. It leaves out what correct programs do
  /// on purpose.
  bool isInAll;
  /// Writes the check of `op`, if it needs one, and says whether it did. `emit`
  /// stands before `op`. The asserts that it writes get the kind's name, and go
  /// on under `--on-failure=continue`, so they must guard nothing.
  bool (*instrument)(Emitter &emit, Operation *op);
  /// In place of `instrument`, for a kind that needs the whole module or has
  /// options. The pass is added even if the kind is not among those chosen;
  /// null adds none.
  std::unique_ptr<Pass> (*createPass)(const CheckOptions &) = nullptr;
  /// In place of `instrument`, for a kind that looks at the module first.
  using Instrumenter = std::function<bool(Emitter &, Operation *)>;
  Instrumenter (*prepare)(ModuleOp) = nullptr;
};

namespace checks {
#define SHADER_CHECK(Name) extern const Check k##Name;
#include "ShaderDialect/Checks/Kinds.def"
} // namespace checks

ArrayRef<CheckKind> getCheckKinds();
const Check &getCheck(CheckKind kind);
std::optional<CheckKind> findCheckKind(StringRef name);

/// The names of all kinds, with commas.
std::string listCheckNames();

/// Gives an inserted assert its kind and, if `goesOn`, replaces it by a
/// shader.expect.
void classify(AssertOp assertion, StringRef kind, bool goesOn);

/// Adds the passes that insert the chosen checks of `place`.
void addChecks(OpPassManager &passes, CheckPlace place,
               const CheckOptions &options);

} // namespace mlir::shader

#endif // SHADERDIALECT_CHECKS_REGISTRY_H
