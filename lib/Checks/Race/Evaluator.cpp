#include "Evaluator.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;

constexpr unsigned kDeepestExpression = 64;

static bool isWord(Type type) { return type.isIndex() || type.isInteger(32); }

static bool isCast(Operation *op) {
  return isa_and_present<CastOp, arith::IndexCastOp, arith::IndexCastUIOp>(op);
}

std::pair<StringRef, uint64_t> race::matchBuiltin(Value value,
                                                  const SymbolTable &symbols) {
  uint64_t component = 0;
  while (isCast(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  if (auto extract = value.getDefiningOp<ExtractOp>();
      extract && extract.getPosition().size() == 1) {
    component = extract.getPosition().front();
    value = extract.getComposite();
  } else if (auto other = value.getDefiningOp<vector::ExtractOp>();
             other && other.getStaticPosition().size() == 1) {
    component = other.getStaticPosition().front();
    value = other.getSource();
  }
  while (isCast(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  auto load = value.getDefiningOp<LoadOp>();
  GlobalOp global = load ? getRootGlobal(load.getPointer(), symbols) : nullptr;
  if (!global || getBuiltinName(global).empty())
    return {};
  if (auto access = load.getPointer().getDefiningOp<AccessOp>();
      access && access.getStaticIndices().size() == 1)
    component = access.getStaticIndices().front();
  else if (!load.getPointer().getDefiningOp<AddressOfOp>())
    return {};
  return {getBuiltinName(global), component};
}

static std::optional<uint32_t> compute(Operation *op, uint32_t a, uint32_t b) {
  using Result = std::optional<uint32_t>;
  auto when = [](bool holds, auto make) {
    return holds ? Result(make()) : std::nullopt;
  };
  bool arePositive = b != 0 && (a | b) <= INT32_MAX;
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::AddIOp) { return a + b; })
      .Case([&](arith::SubIOp) { return a - b; })
      .Case([&](arith::MulIOp) { return a * b; })
      .Case([&](arith::AndIOp) { return a & b; })
      .Case([&](arith::OrIOp) { return a | b; })
      .Case([&](arith::XOrIOp) { return a ^ b; })
      .Case([&](arith::MinUIOp) { return std::min(a, b); })
      .Case([&](arith::ShLIOp) { return when(b < 32, [&] { return a << b; }); })
      .Case(
          [&](arith::ShRUIOp) { return when(b < 32, [&] { return a >> b; }); })
      .Case([&](arith::ShRSIOp) {
        return when(b < 32 && a <= INT32_MAX, [&] { return a >> b; });
      })
      .Case<arith::DivUIOp, arith::DivSIOp>(
          [&](auto) { return when(arePositive, [&] { return a / b; }); })
      .Case<arith::RemUIOp, arith::RemSIOp>(
          [&](auto) { return when(arePositive, [&] { return a % b; }); })
      .Case([&](arith::CmpIOp compare) {
        return arith::applyCmpPredicate(compare.getPredicate(), APInt(32, a),
                                        APInt(32, b));
      })
      .Default(std::nullopt);
}

const llvm::BitVector &Evaluator::findActive(Operation *op) {
  auto [active, isNew] = actives.try_emplace(op->getBlock(), count, true);
  for (; isNew && !isa<EntryOp>(op); op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
      for (auto [id, holds] : llvm::enumerate(evaluate(branch.getCondition())))
        if ((holds != 0) != (op->getBlock() == branch.thenBlock()))
          active->second.reset(id);
  return active->second;
}

Evaluator::Column Evaluator::evaluate(OpFoldResult value, unsigned depth) {
  if (auto found = columns.find(value.getOpaqueValue()); found != columns.end())
    return found->second;
  std::vector<uint32_t> column;
  if (std::optional<uint64_t> number = getNumber(value))
    column.assign(count, *number);
  else if (depth < kDeepestExpression)
    column = evaluateOp(cast<Value>(value), depth + 1);
  return columns[value.getOpaqueValue()] = std::move(column);
}

std::vector<uint32_t> Evaluator::evaluateOp(Value value, unsigned depth) {
  if (auto passed = dyn_cast<BlockArgument>(value))
    if (auto loop = dyn_cast<scf::WhileOp>(passed.getOwner()->getParentOp());
        loop && passed.getOwner() == loop.getAfterBody())
      return evaluate(loop.getConditionOp().getArgs()[passed.getArgNumber()],
                      depth)
          .vec();
  Operation *op = value.getDefiningOp();
  Type type = value.getType();
  if (!op || !(isWord(type) || type.isInteger(1)))
    return {};
  std::vector<uint32_t> column;
  auto [builtin, component] = matchBuiltin(value, symbols);
  if (builtin == "LocalInvocationIndex")
    return {llvm::seq(count).begin(), llvm::seq(count).end()};
  if (builtin == "LocalInvocationId" && component < 3) {
    uint32_t stride = llvm::product_of(size.take_front(component));
    for (uint32_t id : llvm::seq(count))
      column.push_back(id / stride % size[component]);
    return column;
  }
  bool takesWords = llvm::all_of(op->getOperandTypes(), isWord);
  if (isCast(op) && takesWords && isWord(type))
    return evaluate(op->getOperand(0), depth).vec();
  if (auto choice = dyn_cast<arith::SelectOp>(op)) {
    for (auto [holds, a, b] :
         llvm::zip(evaluate(choice.getCondition(), depth),
                   evaluate(choice.getTrueValue(), depth),
                   evaluate(choice.getFalseValue(), depth)))
      column.push_back(holds != 0 ? a : b);
    return column;
  }
  if (op->getNumOperands() != 2 || !compute(op, 1, 1) ||
      !(takesWords || isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op)))
    return {};
  Column left = evaluate(op->getOperand(0), depth);
  for (auto [a, b] : llvm::zip(left, evaluate(op->getOperand(1), depth))) {
    std::optional<uint32_t> result = compute(op, a, b);
    if (!result)
      return {};
    column.push_back(*result);
  }
  return column;
}
