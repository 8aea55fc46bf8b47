// A host may leave a descriptor unbound unless the program uses it. So a load
// or a length may move to an earlier place only if, from there, the program is
// sure to use that descriptor anyway.

#ifndef SHADERDIALECT_LIB_CHECKS_OPTIMIZE_SUREUSE_H
#define SHADERDIALECT_LIB_CHECKS_OPTIMIZE_SUREUSE_H

#include "ShaderDialect/Transforms/Emitter.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace mlir::shader {

/// A constant, or else an i1 that says it at run time.
struct Truth {
  bool constant = false;
  Value value = nullptr;

  bool is(bool expected) const { return !value && constant == expected; }
};

/// Follows the program from one place on, through the first iteration of each
/// loop, and looks for a use of a descriptor. Where it cannot tell, the use
/// counts as not sure. A failed check does not end the search, since the
/// unchecked program would go on. The program's own assert does.
class SureUse {
public:
  /// Gives the value to use for one that is defined before the place, or null
  /// to compute it anew from its operands.
  using Substitute = std::function<Value(Value)>;

  /// Without `emit`, every answer is a constant. With it, the branches on the
  /// way are evaluated where it writes, which must be just before `place`.
  SureUse(Operation *place, const SymbolTable &symbols, Emitter *emit = nullptr,
          Substitute substitute = nullptr)
      : place(place), symbols(symbols), emit(emit),
        substitute(std::move(substitute)) {}

  /// Whether the descriptor that `op` needs is bound; true if it needs none.
  Truth isBoundFor(Operation *op);

private:
  /// A variable, and the element of it if it is an array of descriptors.
  using Descriptor = std::pair<Operation *, int64_t>;
  struct Outcome {
    Truth uses;
    Truth goesOn{true};
  };

  Descriptor getDescriptor(Operation *op) const;
  bool wasUsed();
  Outcome follow(Block::iterator first, Block::iterator end);
  Outcome follow(Region &region);
  Outcome follow(Operation *op);
  Outcome followBranch(scf::IfOp branch);
  Outcome followLoop(scf::WhileOp loop);
  bool mayLeave(Operation *op);

  bool precedesPlace(Value value) const;
  Value evaluate(Value value, unsigned depth = 0);
  std::optional<Truth> decide(Value condition);
  Truth both(Truth a, Truth b);
  Truth either(Truth a, Truth b);
  Truth choose(std::optional<Truth> condition, Truth a, Truth b);

  Operation *place;
  const SymbolTable &symbols;
  Emitter *emit;
  Substitute substitute;
  std::map<Descriptor, Truth> answers;
  DenseMap<Value, Value> evaluated;
  Descriptor wanted;
  /// The ops that the current question may still look at.
  int64_t budget = 0;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_OPTIMIZE_SUREUSE_H
