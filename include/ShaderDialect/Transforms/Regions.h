// The structured ops seen alike: scf.if, scf.index_switch, scf.while and
// shader.block.

#ifndef SHADERDIALECT_TRANSFORMS_REGIONS_H
#define SHADERDIALECT_TRANSFORMS_REGIONS_H

#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::shader {

/// One value that crosses control flow: where it comes from, and what it
/// arrives as.
struct Flow {
  SmallVector<OpOperand *, 2> sources;
  SmallVector<Value, 2> targets;
};

/// The flow into result `index` of `op`. For a loop it also arrives as the
/// argument of the after region.
Flow getResultFlow(Operation *op, unsigned index);

/// The flow into argument `index` of the before region.
Flow getCarriedFlow(scf::WhileOp loop, unsigned index);

/// Removes unused results and loop-carried values, with the operands that feed
/// them. Replaces `op` and returns the new one.
Operation *eraseFlows(Operation *op, const BitVector &results,
                      const BitVector &carried);

/// Replaces `op` by one with further results, which its regions must yield.
Operation *appendResults(Operation *op, TypeRange types);

/// Gives an scf.if an else region if it has none, and returns its block.
Block &ensureElse(scf::IfOp op);

/// Moves the ops of `block` before `op`, and replaces `op` by what it yields.
void replaceWithBlock(Operation *op, Block &block);

/// The ops inside `op`, and `op` itself.
inline size_t countOps(Operation *op) {
  size_t count = 0;
  op->walk([&](Operation *) { ++count; });
  return count;
}

/// Numbers ops in program order, so that order and nesting are comparisons.
class Numbering {
public:
  explicit Numbering(Operation *root) { number(root); }

  /// The numbers of `op` and of the last op inside it.
  unsigned begin(Operation *op) const { return spans.at(op).first; }
  unsigned end(Operation *op) const { return spans.at(op).second; }

  bool contains(Block *block, unsigned position) const {
    auto [first, last] = blockSpans.at(block);
    return first <= position && position <= last;
  }

  /// Gives a new op without regions the number of a neighbour.
  void adopt(Operation *op, unsigned position) {
    spans[op] = {position, position};
  }

  /// The op that holds the first use of `value`, in the innermost block that
  /// holds all of them. There must be a use.
  Operation *findFirstUserInScope(Value value) const;

private:
  void number(Operation *op);

  unsigned next = 0;
  DenseMap<Operation *, std::pair<unsigned, unsigned>> spans;
  DenseMap<Block *, std::pair<unsigned, unsigned>> blockSpans;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_REGIONS_H
