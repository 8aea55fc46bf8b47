#include "ShaderDialect/Transforms/Emitter.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

Value Emitter::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  unsigned width = element.isIndex() ? IndexType::kInternalStorageBitWidth
                                     : element.getIntOrFloatBitWidth();
  Attribute number = getIntegerAttr(
      element, APInt(64, value, /*isSigned=*/true).sextOrTrunc(width));
  if (auto vector = dyn_cast<VectorType>(type))
    number = DenseElementsAttr::get(vector, number);
  return createConstant(*this, getLoc(), type, number);
}

Value Emitter::resize(Value value, Type type, bool isSigned) {
  Type from = getElementTypeOrSelf(value.getType());
  Type to = getElementTypeOrSelf(type);
  if (from == to)
    return value;
  if (from.isIndex() || to.isIndex())
    return arith::IndexCastUIOp::create(*this, type, value);
  if (from.getIntOrFloatBitWidth() > to.getIntOrFloatBitWidth())
    return arith::TruncIOp::create(*this, type, value);
  if (isSigned)
    return arith::ExtSIOp::create(*this, type, value);
  return arith::ExtUIOp::create(*this, type, value);
}

Value Emitter::reinterpret(Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (getSignless(value.getType()) == getSignless(type))
    return CastOp::create(*this, type, value);
  return reinterpret(
      arith::BitcastOp::create(*this, getSignless(type), signless(value)),
      type);
}

Emitter::Values Emitter::split(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  if (!vector)
    return {value};
  Values parts;
  for (int64_t part : llvm::seq(vector.getNumElements()))
    parts.push_back(ExtractOp::create(*this, value, part));
  return parts;
}

Value Emitter::variable(Type type) {
  return VariableOp::create(
      *this, PointerType::get(type, spv::StorageClass::Function));
}

Value Emitter::atomic(StringRef opcode, Value pointer, ValueRange values) {
  return atomic(grammar::findOpcode(opcode), pointer, values);
}

Value Emitter::atomic(Opcode opcode, Value pointer, ValueRange values) {
  auto type = cast<PointerType>(pointer.getType());
  spv::Scope scope = spv::Scope::Device;
  if (type.getStorage() == spv::StorageClass::Workgroup)
    scope = spv::Scope::Workgroup;
  // Under that model the device scope takes a feature of its own.
  else if (TargetAttr::lookup(getBlock()->getParentOp())
               .usesVulkanMemoryModel())
    scope = spv::Scope::QueueFamily;
  Values operands{pointer, i32(static_cast<int64_t>(scope))};
  operands.append(opcode == Opcode::AtomicCompareExchange ? 2 : 1, i32(0));
  llvm::append_range(operands, values);
  return instr(opcode == Opcode::AtomicStore ? Type() : type.getPointee(),
               opcode, operands);
}

void Emitter::inside(Block &block, function_ref<void()> body) {
  InsertionGuard guard(*this);
  setInsertionPoint(&block.back());
  body();
}

void Emitter::ifThen(Value condition, function_ref<void()> body) {
  inside(*scf::IfOp::create(*this, condition, false).thenBlock(), body);
}

Emitter::Values Emitter::ifElse(Value condition,
                                function_ref<Values()> thenBody,
                                function_ref<Values()> elseBody) {
  // The types of the results are known only once an arm is written.
  auto draft = scf::IfOp::create(*this, condition, true);
  inside(*draft.thenBlock(),
         [&] { draft.thenYield()->setOperands(thenBody()); });
  inside(*draft.elseBlock(),
         [&] { draft.elseYield()->setOperands(elseBody()); });
  auto op = scf::IfOp::create(*this, draft.thenYield().getOperandTypes(),
                              condition, false, false);
  op.getThenRegion().takeBody(draft.getThenRegion());
  op.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return op.getResults();
}

void Emitter::runOnlyIf(Operation *op, Value condition,
                        function_ref<Values()> otherwise) {
  Values results = ifElse(
      condition,
      [&] {
        op->moveBefore(&getBlock()->back());
        return Values(op->getResults());
      },
      otherwise);
  for (auto [from, to] : llvm::zip(op->getResults(), results))
    from.replaceUsesWithIf(to, [&](OpOperand &use) {
      return use.getOwner()->getBlock() != op->getBlock();
    });
}

/// A loop without values, whose condition is still to be set.
static scf::WhileOp createLoop(Emitter &emit) {
  Value always = emit.boolean(true);
  return scf::WhileOp::create(
      emit, TypeRange(), ValueRange(),
      [&](OpBuilder &builder, Location loc, ValueRange) {
        scf::ConditionOp::create(builder, loc, always, ValueRange());
      },
      [](OpBuilder &builder, Location loc, ValueRange) {
        scf::YieldOp::create(builder, loc);
      });
}

void Emitter::repeat(function_ref<Value()> body) {
  scf::WhileOp loop = createLoop(*this);
  inside(*loop.getBeforeBody(),
         [&] { loop.getConditionOp().getConditionMutable().set(body()); });
}

void Emitter::forEach(Value first, Value end, Value step,
                      function_ref<void(Value)> body) {
  Value counter = variable(first.getType());
  store(first, counter);
  scf::WhileOp loop = createLoop(*this);
  inside(*loop.getBeforeBody(), [&] {
    loop.getConditionOp().getConditionMutable().set(below(load(counter), end));
  });
  inside(*loop.getAfterBody(), [&] {
    Value current = load(counter);
    body(current);
    store(add(current, step), counter);
  });
}
