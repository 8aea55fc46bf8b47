// Shorthand for passes and abort strategies that write code.

#ifndef SHADERDIALECT_TRANSFORMS_EMITTER_H
#define SHADERDIALECT_TRANSFORMS_EMITTER_H

#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::shader {

/// Integers are unsigned unless a name says otherwise. Nothing is folded.
///
/// C++ leaves the order of a call's arguments open, and the output must not
/// depend on the C++ compiler. So at most one argument of a call may create an
/// op other than a constant.
class Emitter : public ImplicitLocOpBuilder {
public:
  using Predicate = arith::CmpIPredicate;
  using Values = SmallVector<Value>;
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// Writes before `op`, at its location.
  explicit Emitter(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// An integer, an index, or a vector that repeats one.
  Value constant(Type type, int64_t value);
  Value like(Value other, int64_t value) {
    return constant(other.getType(), value);
  }
  Value i32(int64_t value) { return constant(getI32Type(), value); }
  Value index(int64_t value) { return constant(getIndexType(), value); }
  Value boolean(bool value) { return constant(getI1Type(), value); }
  Value zero(Type type) { return createZero(*this, getLoc(), type); }

  Value add(Value a, Value b) { return arith::AddIOp::create(*this, a, b); }
  Value sub(Value a, Value b) { return arith::SubIOp::create(*this, a, b); }
  Value mul(Value a, Value b) { return arith::MulIOp::create(*this, a, b); }
  Value div(Value a, Value b) { return arith::DivUIOp::create(*this, a, b); }
  Value rem(Value a, Value b) { return arith::RemUIOp::create(*this, a, b); }
  Value min(Value a, Value b) { return arith::MinUIOp::create(*this, a, b); }
  Value max(Value a, Value b) { return arith::MaxUIOp::create(*this, a, b); }
  Value shl(Value a, Value b) { return arith::ShLIOp::create(*this, a, b); }
  Value shr(Value a, Value b) { return arith::ShRUIOp::create(*this, a, b); }
  Value bitAnd(Value a, Value b) { return arith::AndIOp::create(*this, a, b); }
  Value bitOr(Value a, Value b) { return arith::OrIOp::create(*this, a, b); }
  Value bitXor(Value a, Value b) { return arith::XOrIOp::create(*this, a, b); }
  Value bitNot(Value a) { return bitXor(a, like(a, -1)); }
  [[deprecated("use bitAnd")]] Value both(Value a, Value b) {
    return bitAnd(a, b);
  }
  [[deprecated("use bitOr")]] Value either(Value a, Value b) {
    return bitOr(a, b);
  }
  [[deprecated("use bitXor")]] Value differ(Value a, Value b) {
    return bitXor(a, b);
  }
  [[deprecated("use bitNot")]] Value negate(Value a) { return bitNot(a); }
  Value compare(Predicate predicate, Value a, Value b) {
    return arith::CmpIOp::create(*this, predicate, a, b);
  }
  Value equal(Value a, Value b) { return compare(Predicate::eq, a, b); }
  Value unequal(Value a, Value b) { return compare(Predicate::ne, a, b); }
  Value below(Value a, Value b) { return compare(Predicate::ult, a, b); }
  Value atMost(Value a, Value b) { return compare(Predicate::ule, a, b); }
  Value select(Value condition, Value a, Value b) {
    return arith::SelectOp::create(*this, condition, a, b);
  }

  /// Extends or truncates a signless integer to `type`.
  Value resize(Value value, Type type, bool isSigned = false);
  /// Changes signedness, or reinterprets the bits of a number.
  Value reinterpret(Value value, Type type);
  Value signless(Value value) {
    return reinterpret(value, getSignless(value.getType()));
  }
  /// The components of a vector; a scalar is its own.
  Values split(Value value);

  Value variable(Type type);
  Value addressOf(GlobalOp global) {
    return AddressOfOp::create(*this, global);
  }
  Value load(Value pointer) { return LoadOp::create(*this, pointer); }
  Value load(GlobalOp global) { return load(addressOf(global)); }
  void store(Value value, Value pointer) {
    StoreOp::create(*this, value, pointer);
  }
  void store(Value value, GlobalOp global) { store(value, addressOf(global)); }
  /// An access that needs no check.
  Value access(Value base, ArrayRef<OpFoldResult> indices) {
    return AccessOp::create(*this, base, indices, /*inBounds=*/true);
  }
  Value instr(Type type, Opcode opcode, ValueRange values = {}) {
    return InstrOp::create(*this, type, opcode, values).getResult();
  }
  Value instr(Type type, StringRef opcode, ValueRange values = {}) {
    return InstrOp::create(*this, type, opcode, values).getResult();
  }
  /// A relaxed atomic on a buffer or on workgroup memory.
  Value atomic(Opcode opcode, Value pointer, ValueRange values = {});
  Value atomic(StringRef opcode, Value pointer, ValueRange values = {});

  /// Runs `body` with the insertion point before the terminator of `block`.
  void inside(Block &block, function_ref<void()> body);
  void ifThen(Value condition, function_ref<void()> body);
  Values ifElse(Value condition, function_ref<Values()> thenBody,
                function_ref<Values()> elseBody);
  /// Moves `op` itself into a branch that is written here, after it. Where
  /// `condition` fails, its users get the values of `otherwise`.
  void runOnlyIf(Operation *op, Value condition,
                 function_ref<Values()> otherwise);
  /// Repeats `body` for as long as it returns true.
  void repeat(function_ref<Value()> body);
  /// Runs `body` with each of first, first + step and so on, below `end`.
  void forEach(Value first, Value end, Value step,
               function_ref<void(Value)> body);
};

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_EMITTER_H
