// The parts of --shader-insert-bounds-checks.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_BOUNDS_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_BOUNDS_H

#include "Guard.h"
#include "PointerPositions.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Options.h"
#include "StageCounts.h"

#include <map>

namespace mlir::shader::bounds {

/// The `shader.kind` of the ops that clamp an index, by which the check
/// optimizer tells them from the program's own.
constexpr StringLiteral kClampMark = "clamp";

struct Policy {
  bool checks, clamps;
  /// Whether the invocation goes on after a failed check.
  bool goesOn = false;
  Robustness robust = {};
  /// Whether to name a binding even where a line of source says which it is.
  bool namesBindings = false;
  /// Whether `--check=bounds` has asked for the rest of the kind.
  bool whole = false;
  /// Whether to check what has a fixed length behind a device address.
  bool followsAddresses = false;
};

/// Why an access has no check, or not a full one.
enum class Gap : uint8_t {
  // Another `--check=` covers these.
  Address,
  UnsizedUniform,
  Computed,
  Partial,
  // Nothing covers these.
  Extent,
  Image,
  Stage,
  Unknown,
};

/// The lengths that no type tells.
struct Lengths {
  Globals &globals;
  std::map<Binding, uint32_t> descriptorCounts = {};
  PointerPositions positions = {};
  StageCounts stages = {};
};

/// What the pass finds out about the module as a whole.
struct Findings {
  bool changed = false;
  std::map<Gap, SmallVector<Location>> gaps;
  SetVector<GlobalOp> uncounted;
  Taints taints;
};

/// The length that an array, a matrix or a vector has in its type; else null.
Value getDeclaredLength(Emitter &emit, Type type, const SymbolTable &symbols);

/// `length`, asked for once more if it is that of a buffer which a NonUniform
/// index chooses, and `index` seems to be past it.
Value confirmLength(Emitter &emit, Value length, Value index,
                    GlobalOp global = {});

/// Whether an access on the way to `pointer` needs a check.
bool hasUnprovenIndex(Value pointer);

/// Whether `callee` follows its pointer parameter `index` on every path, so
/// that the caller can check it.
bool surelyFollows(func::FuncOp callee, unsigned index);

/// Inlines each call with an argument for which `needsContext`, until the
/// module has about doubled.
void inlineCallsWhere(
    Globals &globals,
    function_ref<bool(func::FuncOp, OpOperand &)> needsContext);

/// Inlines the calls that pass a pointer which may be bad to a callee that may
/// not follow it. The check then stands at the access. Where the invocation
/// `goesOn`, so must its guard, and then any such pointer counts.
void inlineWherePointersMayGoUnused(Globals &globals, bool goesOn);

/// Makes the counts that a mesh shader sets obey its limits. Returns whether
/// there was anything to check.
bool checkMeshCounts(ModuleOp module, BoundsMode mode, bool goesOn);

} // namespace mlir::shader::bounds

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_BOUNDS_H
