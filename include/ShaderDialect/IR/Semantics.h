// What an op does, described once for every pass. Ops of the shader dialect
// answer through SemanticsOpInterface; `shader.instr` answers from SPIR-V's
// grammar and the table in lib/IR/InstructionSemantics.cpp.

#ifndef SHADERDIALECT_IR_SEMANTICS_H
#define SHADERDIALECT_IR_SEMANTICS_H

#include "ShaderDialect/Grammar/Opcode.h"
#include "mlir/IR/OpDefinition.h"

#include <optional>

namespace mlir::shader {

/// How an access relates to those of other invocations, weakest first.
enum class Coherence : uint8_t {
  /// It need not see another's write, nor show its own, without a barrier.
  Plain,
  /// It may take part in synchronization, so repeating it can give a new value.
  Coherent,
  /// It must happen exactly as written.
  Volatile,
  Atomic,
};

struct MemoryAccess {
  /// The SSA operand that is the pointer or the image.
  unsigned operand;
  bool reads, writes;
  /// As the op's own operands state it. A decoration of the variable may raise
  /// it; Analysis/Pointers.h knows both.
  Coherence coherence = Coherence::Plain;
};

/// The invocations whose presence at an op can change what it does.
enum class Convergence : uint8_t {
  None,
  /// The four that share derivatives.
  Quad,
  Subgroup,
  Workgroup,
  /// The fragments that an interlock orders.
  Interlock,
  Unknown,
};

enum class Mobility : uint8_t {
  /// It may run where the program would not have run it.
  Speculatable,
  /// It may move, but only to places from which it would have run anyway: a bad
  /// operand or an unbound descriptor would make it undefined.
  Movable,
  Fixed,
};

/// Of the op itself, not of its regions or its callee.
struct Semantics {
  SmallVector<MemoryAccess, 2> accesses;
  Convergence convergence = Convergence::None;
  /// Whether it is undefined unless every invocation of that scope runs it. A
  /// subgroup sum is not: it takes those that are there.
  bool needsWholeScope = false;
  /// Whether it orders the accesses around it, as a barrier does.
  bool fences = false;
  /// Whether it does more than the other members say, as a print or a jump
  /// does.
  bool hasOtherEffects = false;
  Mobility mobility = Mobility::Fixed;
  /// The divisor or the index that makes it undefined if it is out of range.
  std::optional<unsigned> delicateOperand;

  /// The worst that `op` could do: it is convergent, reads and writes through
  /// each pointer, has other effects and stays put.
  static Semantics unknown(Operation *op);
  /// An op that does nothing but compute together with others.
  static Semantics among(Convergence scope, bool needsWholeScope);

  bool isConvergent() const { return convergence != Convergence::None; }
  bool writes() const {
    return llvm::any_of(accesses, [](MemoryAccess one) { return one.writes; });
  }
  /// Whether all it does is to compute its results from its operands and from
  /// memory that it reads in the plain way.
  bool onlyReads() const {
    return !isConvergent() && !fences && !hasOtherEffects &&
           llvm::all_of(accesses, [](MemoryAccess one) {
             return !one.writes && one.coherence == Coherence::Plain;
           });
  }
  bool isPure() const { return accesses.empty() && onlyReads(); }
};

/// For any op. One without the interface is described by upstream's interfaces.
Semantics getSemantics(Operation *op);

inline bool isConvergent(Operation *op) {
  return getSemantics(op).isConvergent();
}

/// Whether `op` computes a derivative, itself or to pick a level of detail.
bool takesDerivative(Operation *op);

/// The instruction that a generic op or type stands for; Opcode::None for any
/// other, and for null.
Opcode getOpcode(Operation *op);
Opcode getOpcode(Type type);

/// What the operand list of an access says; `list` may be null.
Coherence getCoherence(ArrayAttr list);

} // namespace mlir::shader

#include "ShaderDialect/IR/Semantics.h.inc"

#endif // SHADERDIALECT_IR_SEMANTICS_H
