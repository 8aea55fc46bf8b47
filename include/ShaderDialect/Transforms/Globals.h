// Adds globals and functions to a module.

#ifndef SHADERDIALECT_TRANSFORMS_GLOBALS_H
#define SHADERDIALECT_TRANSFORMS_GLOBALS_H

#include "ShaderDialect/Transforms/Emitter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::shader {

class Globals {
public:
  explicit Globals(ModuleOp module) : module(module), symbols(module) {}

  ModuleOp getModule() const { return module; }
  SymbolTable &getSymbols() { return symbols; }

  /// Gives `symbol` a name that is free, and adds it to the module.
  void insert(Operation *symbol);

  /// `name` is what users see; the symbol differs from it if it is taken.
  GlobalOp create(Location loc, StringRef name, Type type,
                  spv::StorageClass storage,
                  ArrayRef<NamedAttribute> decorations = {});

  /// A private function with an empty body.
  func::FuncOp createFunction(Location loc, StringRef name, TypeRange inputs,
                              TypeRange results);

  /// The variable that `entry` has for a builtin; null if it has none.
  GlobalOp findBuiltin(EntryOp entry, StringRef name,
                       spv::StorageClass storage);

  /// Reads a builtin of `entry` as the signless `type`, declaring it if needed.
  Value loadBuiltin(Emitter &emit, EntryOp entry, StringRef name, Type type);

  /// Makes `global` a part of the interface of `entry`.
  static void list(EntryOp entry, GlobalOp global);

  /// Adds `text` as a string unless the module has it; says whether it did.
  bool addString(StringRef text);
  bool hasString(StringRef prefix);

private:
  ModuleOp module;
  SymbolTable symbols;
  llvm::StringMap<unsigned> suffixes;
  /// Found on first use. A builtin that is added later must be listed.
  std::optional<SmallVector<GlobalOp>> unlistedBuiltins;
};

/// How a buffer is declared: the decoration of its struct, and its class.
struct BufferForm {
  StringRef decoration;
  spv::StorageClass storage;
};

/// For the target of the module around `op`.
BufferForm getStorageBufferForm(Operation *op);

/// Whether `module` is our own output, and writes reports.
bool hasSiteTable(ModuleOp module);

/// The descriptor binding of `global`, if it has one.
std::optional<std::pair<uint32_t, uint32_t>> getBinding(GlobalOp global);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_GLOBALS_H
