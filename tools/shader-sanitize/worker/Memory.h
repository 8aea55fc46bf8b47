// What a plan knows of a shader's memory: its builtins, its push constants, the
// lengths of its buffers, and the integers in its private and local variables.

#ifndef SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_MEMORY_H
#define SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_MEMORY_H

#include "ShaderDialect/Analysis/WorkgroupSize.h"
#include "Values.h"

namespace shaderdialect::layer::proof {

class Memory {
public:
  Memory(PlanWriter &writer, Values &values, mlir::shader::EntryOp entry)
      : writer(writer), values(values), symbols(entry->getParentOp()),
        size(mlir::shader::getWorkgroupSize(entry)) {}

  /// Says whether `op` declares, indexes, loads or stores, and so is done.
  bool translate(mlir::Operation *op);

  /// For the parameter of a function.
  void pass(mlir::Value from, mlir::Value to);

  /// What `pointer` leads into may change behind the plan's back.
  void escape(mlir::Value pointer);

  /// The same for the private variables that `function` may write.
  void escapeWritesOf(mlir::Operation *function);

private:
  /// Where a pointer leads in a private or local variable.
  struct Place {
    /// The variables of the plan that hold the leaves of the whole.
    uint32_t first, count;
    /// Nothing if that depends on a value.
    std::optional<size_t> leaf;
  };

  Place declare(mlir::shader::PointerType type);
  std::optional<Place> findPlace(mlir::shader::GlobalOp global);
  std::optional<Leaves> load(mlir::shader::LoadOp op);
  void store(mlir::shader::StoreOp op);
  Register loadBuiltin(llvm::StringRef name, uint32_t component);
  Register computeBuiltin(llvm::StringRef name, uint32_t component);
  Register getLength(mlir::shader::ArrayLengthOp op);

  PlanWriter &writer;
  Values &values;
  mlir::SymbolTable symbols;
  mlir::shader::WorkgroupSize size;
  llvm::DenseMap<mlir::Value, Place> places;
  llvm::DenseMap<mlir::Operation *, Place> globals;
  std::map<std::pair<llvm::StringRef, uint32_t>, Register> builtins;
};

/// The input that a word of the host's tables is; nothing unless that is the
/// state of a single descriptor.
std::optional<Input> matchState(mlir::Value value);

} // namespace shaderdialect::layer::proof

#endif // SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_MEMORY_H
