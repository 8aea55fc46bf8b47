// The functions that get checks, and the variables of theirs that are followed.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_PROGRAM_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_PROGRAM_H

#include "Leaves.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "llvm/ADT/IntEqClasses.h"

#include <deque>

namespace mlir::shader::undefined {

/// A local, private or workgroup variable, or what a parameter points to.
struct Object {
  /// One of the two is set.
  Value root;
  GlobalOp global;
  PointerType pointer;
  unsigned number = 0;

  Type getType() const { return pointer.getPointee(); }
  bool isWorkgroup() const {
    return pointer.getStorage() == spv::StorageClass::Workgroup;
  }
  bool isParameter() const { return root && isa<BlockArgument>(root); }
};

/// A part of an object.
struct Part {
  struct Step {
    Type composite;
    /// Null if the index is `known`.
    Value index;
    int64_t known;
  };

  explicit operator bool() const { return object != nullptr; }

  const Object *object = nullptr;
  SmallVector<Step, 2> steps;
  Type type;
};

/// What a load, a store or an atomic does with its pointer.
struct Touch {
  explicit operator bool() const { return pointer != nullptr; }

  Value pointer;
  /// The result that gets what was there; null if there is none.
  Value loaded;
  /// The operand that goes there, or into what is there; null if there is none.
  Value stored;
  /// Whether what was there stops to matter.
  bool overwrites = false;
};

/// Empty for any other op.
Touch getTouch(Operation *op);

/// A snapshot. An object is not followed if its pointer reaches an op that may
/// write through it in a way that is not understood; it then counts as defined.
/// A parameter and all that is passed for it are a *family*, and share that
/// fate.
class Program {
public:
  Program(const CallGraph &graph, const SymbolTable &symbols, Leaves &leaves);

  /// Each after all that it calls. Callbacks are left out, since they cannot
  /// take further parameters or report.
  ArrayRef<FunctionOpInterface> getFunctions() const { return functions; }
  /// Null unless `op` calls one of those.
  func::FuncOp getCallee(Operation *op) const;

  /// Empty unless `pointer` leads into an object that is followed.
  Part resolve(Value pointer) const;

  /// By their numbers, followed or not.
  const std::deque<Object> &getObjects() const { return objects; }
  bool isFollowed(const Object &object) const {
    return !lost[getFamily(object)];
  }
  /// A number below that of the objects.
  unsigned getFamily(const Object &object) const {
    return families[object.number];
  }

  const CallGraph &graph;
  const SymbolTable &symbols;
  Leaves &leaves;

private:
  void add(Value root, GlobalOp global, Type type);
  const Object *findObject(Value pointer) const;
  /// Whether the flow of undefinedness is known through `use` of a pointer.
  bool isUnderstood(OpOperand &use) const;
  void findFamilies();

  SmallVector<FunctionOpInterface> functions;
  std::deque<Object> objects;
  DenseMap<Value, const Object *> byRoot;
  DenseMap<StringAttr, const Object *> bySymbol;
  llvm::IntEqClasses families;
  BitVector lost;
};

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_PROGRAM_H
