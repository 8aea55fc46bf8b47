#include "Checker.h"
#include "MatrixExtents.h"
#include "ShaderDialect/IR/Findings.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::bounds;

Checker::Checker(Operation *op, Policy policy, Lengths &lengths,
                 Findings &findings)
    : op(op), emit(getAccessLocation(op), op), policy(policy),
      symbols(lengths.globals.getSymbols()), lengths(lengths),
      findings(findings), movesMatrix(loadsOrStoresMatrix(op)) {
  // These have a robustness feature of their own.
  if (movesMatrix)
    this->policy.robust.buffers = policy.robust.matrices;
  if (policy.goesOn)
    guard = &ownGuard.emplace(op, emit, findings.taints);
}

void Checker::run() {
  if (auto subscript = dyn_cast<SubscriptOp>(op))
    return boundSubscript(subscript);
  if (policy.checks || policy.clamps)
    boundOperands();
  if (guard)
    guard->finish();
}

//===----------------------------------------------------------------------===//
// Writing a check
//===----------------------------------------------------------------------===//

Value Checker::bound(Value index, Value length, const Subject &subject) {
  APInt knownIndex;
  APInt knownLength;
  if (matchPattern(index, m_ConstantInt(&knownIndex)) &&
      matchPattern(length, m_ConstantInt(&knownLength)) &&
      knownIndex.isNonNegative() &&
      knownIndex.getZExtValue() < knownLength.getZExtValue())
    return index;
  if (!policy.checks && !policy.clamps)
    return index;
  findings.changed = true;
  // SPIR-V takes an index as signed.
  Type type =
      index.getType().isInteger(64) ? index.getType() : emit.getI32Type();
  Value wide = emit.resize(index, type, /*isSigned=*/true);
  length = emit.resize(length, type);
  StringRef kind = subject.isDescriptorArray ? "descriptor" : "bounds";
  Values shown = subject.shown.empty() ? Values{wide, length} : subject.shown;
  auto expect = [&]() -> Value {
    auto check =
        ExpectOp::create(emit, emit.below(wide, length),
                         subject.message.empty() ? getIndexMessage(subject.text)
                                                 : subject.message,
                         shown, subject.isRobust);
    setFindingKind(check, kind);
    return check;
  };
  if (policy.checks && subject.isRobust) {
    expect();
    return index;
  }
  if (guard)
    return guard->add(index, expect);
  if (policy.checks && subject.message.empty())
    setFindingKind(CheckIndexOp::create(emit, wide, length, subject.text),
                   kind);
  else if (policy.checks)
    setFindingKind(AssertOp::create(emit, emit.below(wide, length),
                                    subject.message, shown),
                   kind);
  if (!policy.clamps)
    return index;
  Value one = emit.like(length, 1);
  Value clamped = emit.min(wide, emit.sub(emit.max(length, one), one));
  if (!policy.checks)
    setFindingKind(clamped.getDefiningOp(), kClampMark);
  return emit.resize(clamped, index.getType());
}

void Checker::require(Value holds, StringRef message, ValueRange values,
                      bool isRobust) {
  findings.changed = true;
  auto expect = [&]() -> Value {
    auto check = ExpectOp::create(emit, holds, message, values, isRobust);
    setFindingKind(check, "bounds");
    return check;
  };
  if (policy.checks && isRobust) {
    expect();
  } else if (guard) {
    guard->add(emit.i32(0), expect);
  } else {
    if (policy.checks)
      setFindingKind(AssertOp::create(emit, holds, message, values), "bounds");
    if (policy.clamps)
      conditions.push_back(holds);
  }
}

/// No index is safe in an empty buffer: it reads as zero and drops stores.
void Checker::skipUnlessSafe() {
  if (isa<func::CallOp>(op) ||
      !llvm::all_of(op->getResultTypes(), [](Type type) {
        return isStorable(type) && !isa<PointerType>(type);
      }))
    return;
  if (!mayBeEmpty.empty()) {
    Value shortest = mayBeEmpty.pop_back_val();
    for (Value length : mayBeEmpty)
      shortest = emit.min(shortest, length);
    conditions.push_back(emit.unequal(shortest, emit.i32(0)));
    if (!policy.checks)
      setFindingKind(conditions.back().getDefiningOp(), kClampMark);
  }
  if (conditions.empty())
    return;
  Value isSafe = conditions.pop_back_val();
  for (Value condition : conditions)
    isSafe = emit.bitAnd(isSafe, condition);
  op->replaceAllUsesWith(emit.ifElse(
      isSafe, [&] { return Values(emit.clone(*op)->getResults()); },
      [&] {
        return llvm::map_to_vector(op->getResultTypes(),
                                   [&](Type type) { return emit.zero(type); });
      }));
  op->erase();
}

//===----------------------------------------------------------------------===//
// What an op indexes
//===----------------------------------------------------------------------===//

/// Whether `length` is that of a whole buffer, or of its slowest dimension.
static bool isBufferLength(Value length) {
  Operation *op = length.getDefiningOp();
  while (isa_and_present<arith::IndexCastUIOp>(op) ||
         (isa_and_present<arith::DivUIOp>(op) &&
          op->getOperand(1).getDefiningOp<arith::MaxUIOp>()))
    op = op->getOperand(0).getDefiningOp();
  return isa_and_present<ArrayLengthOp>(op);
}

void Checker::boundSubscript(SubscriptOp subscript) {
  Subject subject{subscript.getSubject().str()};
  subject.isRobust =
      policy.robust.buffers && isBufferLength(subscript.getLength());
  Value index = bound(subscript.getIndex(), subscript.getLength(), subject);
  if (guard) {
    // The taint is this use's alone, so it needs a value of its own.
    index = emit.add(index, emit.like(index, 0));
    guard->taint(index);
  }
  subscript.replaceAllUsesWith(index);
  subscript.erase();
}

void Checker::boundOperands() {
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return boundPosition(extract.getDynamicPositionMutable(),
                         extract.getSource());
  if (auto insert = dyn_cast<vector::InsertOp>(op))
    return boundPosition(insert.getDynamicPositionMutable(), insert.getDest());
  // A pointer is checked where it is followed, since it may never be.
  if (isa<ArrayLengthOp>(op))
    boundOperand(0);
  if (auto call = dyn_cast<func::CallOp>(op))
    boundArguments(call);
  for (MemoryAccess access : getSemantics(op).accesses)
    boundOperand(access.operand);
  if (auto instr = dyn_cast<InstrOp>(op))
    boundInstruction(instr);
  if (auto store = dyn_cast<StoreOp>(op); store && policy.whole)
    boundVertexNumbers(store);
  skipUnlessSafe();
}

void Checker::boundPosition(MutableOperandRange position, Value vector) {
  for (OpOperand &operand : position) {
    Value index = operand.get();
    auto cast = index.getDefiningOp<arith::IndexCastUIOp>();
    Value safe = bound(cast ? cast.getIn() : index,
                       emit.i32(*getPartCount(vector.getType())), {"a vector"});
    if (policy.clamps)
      operand.set(emit.resize(safe, index.getType()));
  }
}

void Checker::boundInstruction(InstrOp instr) {
  switch (getOpcode(instr)) {
  case Opcode::VectorExtractDynamic:
  case Opcode::VectorInsertDynamic: {
    OpOperand &index = op->getOpOperands().back();
    std::optional<uint32_t> count = getPartCount(op->getOperand(0).getType());
    if (!count)
      return leave(Gap::Unknown);
    Value safe =
        bound(emit.signless(index.get()), emit.i32(*count), {"a vector"});
    if (policy.clamps)
      index.set(safe);
    return;
  }
  case Opcode::ImageRead:
  case Opcode::ImageSparseRead:
  case Opcode::ImageWrite:
  case Opcode::ImageFetch:
  case Opcode::ImageSparseFetch:
    return boundImageInstruction(instr);
  case Opcode::CooperativeMatrixLoadTensorNV:
  case Opcode::CooperativeMatrixStoreTensorNV:
  case Opcode::CooperativeVectorLoadNV:
  case Opcode::CooperativeVectorStoreNV:
  case Opcode::CooperativeVectorMatrixMulNV:
  case Opcode::CooperativeVectorMatrixMulAddNV:
  case Opcode::CooperativeVectorOuterProductAccumulateNV:
  case Opcode::CooperativeVectorReduceSumAccumulateNV:
  case Opcode::CopyMemorySized:
    return leave(Gap::Extent);
  default:
    if (movesMatrix)
      boundMatrixExtent();
  }
}
