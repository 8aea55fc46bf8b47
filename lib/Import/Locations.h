// Turns OpLine and NonSemantic.Shader.DebugInfo into locations.

#ifndef SHADERDIALECT_LIB_IMPORT_LOCATIONS_H
#define SHADERDIALECT_LIB_IMPORT_LOCATIONS_H

#include "Binary.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::shader::importer {

/// The debug instructions that are in force at some point of the module.
struct SourcePosition {
  const Inst *line = nullptr;
  const Inst *scope = nullptr;

  /// Steps over `inst`, and returns whether it sets a line or a scope.
  bool advance(const Inst &inst);
};

class Locations {
public:
  Locations(const Binary &binary, Location file) : binary(binary), file(file) {}

  /// Takes note of a module-level instruction of the debug set.
  void declare(const Inst &inst);

  /// The line, within the calls that were inlined to get there.
  Location get(SourcePosition position);

  /// The same, or without a line the number of `inst`.
  Location get(SourcePosition position, const Inst &inst);

  /// Where debug information says that `variable` is declared, or else
  /// `fallback`.
  Location getDeclaration(const Inst &variable, Location fallback);

  /// Gives `module` the binary, and the embedded source of the lines so far.
  void attachOriginal(ModuleOp module) const;

private:
  struct Scope {
    StringRef function;
    StringRef path;
  };
  struct Call {
    LocationAttr loc;
    unsigned depth = 0;
  };

  Location getLine(StringRef path, uint32_t line, uint32_t column);
  Location getFrame(Id scope, Location line);
  StringRef getPath(Id source) const;

  const Binary &binary;
  Location file;
  DenseMap<const Inst *, Scope> scopes;
  DenseMap<const Inst *, Call> calls;
  llvm::SetVector<std::pair<StringRef, uint32_t>> usedLines;
};

/// `loc` under a name, unless that is empty.
Location withName(StringRef name, Location loc);

/// A function's name without the signature that glslang appends.
StringRef getFunctionName(StringRef name);

} // namespace mlir::shader::importer

#endif // SHADERDIALECT_LIB_IMPORT_LOCATIONS_H
