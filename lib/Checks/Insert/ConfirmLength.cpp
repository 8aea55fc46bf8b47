// Lavapipe gives every invocation the length of the buffer that the first
// active one chose, even through a NonUniform pointer. So before an index
// counts as bad, the length is asked for again, in loops that leave only the
// invocations of one descriptor active. A correct driver runs that only on
// failure. Where the host's table has the range, that is used instead.

#include "BoundRanges.h"
#include "Bounds.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::shader;

/// The loops tell descriptors apart by this many digits of so many bits.
constexpr int64_t kDigits = 4;
constexpr int64_t kDigitBits = 4;

/// The index into an array of descriptors that leads to `pointer`; null unless
/// it is NonUniform.
static Value findNonUniformChoice(Value pointer) {
  Value choice;
  bool isMarked = false;
  for (Value root = getRootPointer(pointer); pointer != root;
       pointer = pointer.getDefiningOp()->getOperand(0)) {
    isMarked |= isNonUniform(pointer);
    if (auto access = pointer.getDefiningOp<AccessOp>();
        access && !access.getDynamicIndices().empty())
      choice = access.getDynamicIndices().front();
  }
  return choice && (isMarked || isNonUniform(choice)) ? choice : Value();
}

/// Runs `body` for the invocations with one value of `choice` at a time. It
/// gets that value as the loops have counted it, so that no compiler merges its
/// question with the first.
static void takeTurns(Emitter &emit, Value choice, Value counted, int64_t done,
                      function_ref<void(Value)> body) {
  Value shift = emit.i32(done * kDigitBits);
  Value rest = emit.shr(choice, shift);
  if (done == kDigits)
    return body(emit.bitOr(counted, emit.shl(rest, shift)));
  Value digit = emit.bitAnd(rest, emit.i32((1 << kDigitBits) - 1));
  emit.forEach(
      emit.i32(0), emit.add(digit, emit.i32(1)), emit.i32(1), [&](Value turn) {
        emit.ifThen(emit.equal(turn, digit), [&] {
          takeTurns(emit, choice, emit.bitOr(counted, emit.shl(turn, shift)),
                    done + 1, body);
        });
      });
}

/// `pointer`, made anew with the index `to` in place of `from`.
static Value copyWith(Emitter &emit, Value pointer, Value from, Value to) {
  if (pointer == getRootPointer(pointer))
    return pointer;
  Operation *step = pointer.getDefiningOp();
  IRMapping mapping;
  mapping.map(step->getOperand(0),
              copyWith(emit, step->getOperand(0), from, to));
  mapping.map(from, emit.resize(to, from.getType()));
  Operation *copy = emit.clone(*step, mapping);
  markNonUniform(copy);
  return copy->getResult(0);
}

static Value askAgain(Emitter &emit, ArrayLengthOp query, Value choice,
                      Value index) {
  Value length = query;
  Value confirmed = emit.variable(length.getType());
  emit.store(length, confirmed);
  emit.ifThen(
      emit.atMost(length,
                  emit.resize(index, length.getType(), /*isSigned=*/true)),
      [&] {
        takeTurns(emit, emit.resize(choice, emit.getI32Type()), emit.i32(0), 0,
                  [&](Value again) {
                    emit.store(ArrayLengthOp::create(
                                   emit, copyWith(emit, query.getBuffer(),
                                                  choice, again)),
                               confirmed);
                  });
      });
  return emit.load(confirmed);
}

Value bounds::confirmLength(Emitter &emit, Value length, Value index,
                            GlobalOp global) {
  auto query = length.getDefiningOp<ArrayLengthOp>();
  Value choice = query ? findNonUniformChoice(query.getBuffer()) : Value();
  if (!choice)
    return length;
  return getBoundLength(emit, query.getBuffer(), global,
                        [&] { return askAgain(emit, query, choice, index); });
}
