// Range analysis of the integers of a function, and the removal of the checks
// that it proves.

#ifndef SHADERDIALECT_LIB_CHECKS_OPTIMIZE_FACTS_H
#define SHADERDIALECT_LIB_CHECKS_OPTIMIZE_FACTS_H

#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/Analysis/WorkgroupSize.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace mlir::shader {

/// The builtin that `value` is a component of, and which; empty for no builtin.
std::pair<StringRef, int64_t> matchBuiltin(Value value,
                                           const SymbolTable &symbols);

/// Whether a loop divides this argument of its before region by a constant
/// each time, or shifts it right. If it starts at zero or more, it only falls.
bool isHalved(BlockArgument carried);

/// Walks a function once, in program order. The condition of a branch, of a
/// loop or of a check that stops is a fact for the code that it dominates. All
/// arithmetic is taken to wrap, whatever its flags say, and a specialization
/// constant may have any value.
class Facts {
public:
  Facts(const SymbolTable &symbols, ArrayRef<uint32_t> workgroupSize)
      : symbols(symbols), workgroupSize(workgroupSize) {}

  /// Erases the checks and asserts of `function` that cannot fail. `onKept`
  /// gets each other one, while the facts are those that hold just before it.
  void removeProvenChecks(FunctionOpInterface function,
                          function_ref<void(Operation *)> onKept);

  /// The range of an integer at the current point of the walk. After the walk,
  /// the range that holds at all its uses.
  ConstantIntRanges getRange(Value value) const;

  /// A value from outside `loop` that `index` always stays below; null if none
  /// is known. In a binary search, the middle stays below the first value of
  /// the upper end, since that end never grows.
  Value getCeiling(Value index, scf::WhileOp loop) const;

  /// What a comparison has shown: some integer is below `value`, or if not
  /// `isStrict`, at most `value`.
  struct Bound {
    Value value;
    bool isStrict, isSigned;
  };

  /// What comparisons have said of `value`, the latest last.
  ArrayRef<Bound> getBounds(Value value) const;

  /// Whether `a` is below `b`, or at most `b`, as unsigned numbers.
  bool isBelow(Value a, Value b, bool isStrict, unsigned depth = 0) const;

  const SymbolTable &symbols;
  ArrayRef<uint32_t> workgroupSize;

private:
  /// A proof follows definitions and facts only so deep, which bounds its time.
  static constexpr unsigned kDeepestProof = 4;
  static constexpr unsigned kDeepestRefinement = 2;

  static bool isTracked(Value value) {
    return value.getType().isSignlessInteger();
  }

  /// A range is empty if facts contradict each other, which happens in code
  /// that never runs.
  static bool isEmpty(const ConstantIntRanges &range) {
    return range.umin().ugt(range.umax()) || range.smin().sgt(range.smax());
  }

  void visit(Block &block);
  void visitBranch(scf::IfOp op);
  void visitLoop(scf::WhileOp loop);
  bool simulate(scf::WhileOp loop);
  void enterBody(scf::WhileOp loop);
  void visitCheck(Operation *check);
  void infer(Operation *op);
  unsigned countLowZeros(Value value, unsigned depth = 0) const;
  ConstantIntRanges align(Value value, const ConstantIntRanges &range) const;
  std::optional<ConstantIntRanges> inferArithmetic(Operation *op,
                                                   unsigned depth) const;
  ConstantIntRanges refine(Value value, unsigned depth) const;
  std::optional<ConstantIntRanges> inferFromSource(Operation *op) const;
  void inferCounter(scf::WhileOp loop);

  template <typename Body>
  void inScope(Body body);
  void assume(Value condition, bool value, unsigned depth = 0);
  void assume(Comparison comparison);
  void narrow(Value value, const ConstantIntRanges &range);
  void addBound(Value value, Bound bound);

  bool proves(Value condition, unsigned depth = 0) const;
  bool isBelowByForm(Value a, Value b, bool isStrict, unsigned depth) const;
  bool isBelowByNeighbours(Value a, Value b) const;

  function_ref<void(Operation *)> onKept;
  DenseMap<Value, ConstantIntRanges> defined, narrowed;
  DenseMap<Value, SmallVector<Bound, 2>> bounds;
  /// For a value and a length, the constants c with value + c below the length.
  DenseMap<std::pair<Value, Value>, SmallVector<int64_t, 2>> offsets;
  SmallVector<std::function<void()>> undoLog;
  DenseMap<Value, BlockArgument> ceilings;
  DenseSet<Value> neverGrowing;

  /// What the simulation of a loop around the current op has seen. Nothing is
  /// erased while one is still `running`.
  struct Simulation {
    /// Whether a check held in every iteration.
    DenseMap<Operation *, bool> held;
    /// The range of a value over all iterations.
    DenseMap<Value, ConstantIntRanges> ranges;
    bool running = true;
  };
  SmallVector<Simulation, 0> simulations;
  /// How many more ops simulations may visit.
  int64_t fuel = 0;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_OPTIMIZE_FACTS_H
