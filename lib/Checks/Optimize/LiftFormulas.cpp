// A driver works out an OpSpecConstantOp before it compiles anything. The same
// arithmetic inside a function is folded only at some point of its optimizer,
// which for a call of `min` may come after loops have been unrolled with their
// checks. So the formulas of ConstantLimits become specialization constants.

#include "ShaderDialect/Transforms/Cleanup.h"
#include "Steps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

/// Whether `value` is `Op` of anything and a constant from `least` to `most`,
/// or such a constant itself.
template <typename Op>
static bool isKeptWithin(Value value, int64_t least, int64_t most) {
  if (auto op = value.getDefiningOp<Op>())
    value = op.getRhs();
  std::optional<int64_t> constant = matchConstant(value);
  return constant && *constant >= least && *constant <= most;
}

/// The instruction that does the work of `op` in an OpSpecConstantOp. Empty if
/// there is none, or if `op` is undefined for some operands.
static StringRef getInstruction(Operation *op) {
  bool isLogical = op->getOperand(0).getType().isInteger(1);
  Value right = op->getOperand(1);
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (compare && !isLogical &&
      compare.getPredicate() == arith::CmpIPredicate::ult)
    return "OpULessThan";
  if (compare && !isLogical &&
      compare.getPredicate() == arith::CmpIPredicate::ugt)
    return "OpUGreaterThan";
  if (isa<arith::AndIOp>(op))
    return isLogical ? "OpLogicalAnd" : "OpBitwiseAnd";
  if (isa<arith::OrIOp>(op))
    return isLogical ? "OpLogicalOr" : "OpBitwiseOr";
  if (isa<arith::XOrIOp>(op))
    return isLogical ? "OpLogicalNotEqual" : "OpBitwiseXor";
  if (isa<arith::SelectOp>(op) ||
      (isa<arith::MinUIOp, arith::MaxUIOp>(op) && !isLogical))
    return "OpSelect";
  if (isLogical)
    return "";
  if (isa<arith::AddIOp>(op))
    return "OpIAdd";
  if (isa<arith::SubIOp>(op))
    return "OpISub";
  if (isa<arith::MulIOp>(op))
    return "OpIMul";
  if (isa<arith::DivUIOp, arith::RemUIOp>(op) &&
      isKeptWithin<arith::MaxUIOp>(right, 1, INT32_MAX))
    return isa<arith::DivUIOp>(op) ? "OpUDiv" : "OpUMod";
  if (isa<arith::ShLIOp, arith::ShRUIOp>(op) &&
      isKeptWithin<arith::MinUIOp>(right, 0, 31))
    return isa<arith::ShLIOp>(op) ? "OpShiftLeftLogical"
                                  : "OpShiftRightLogical";
  return "";
}

static bool isWordOrBool(Type type) {
  return type.isSignlessInteger(32) || type.isSignlessInteger(1);
}

namespace {
class Lifter {
public:
  explicit Lifter(Globals &globals) : globals(globals) {}

  void run(FunctionOpInterface function) {
    SmallVector<Operation *> ops;
    function.walk([&](Operation *op) {
      if (op->getNumResults() != 1 || !canLift(op))
        return;
      hasCall[op->getResult(0)] =
          isa<arith::MinUIOp, arith::MaxUIOp>(op) ||
          llvm::any_of(op->getOperands(),
                       [&](Value operand) { return hasCall.lookup(operand); });
      ops.push_back(op);
    });
    // What no call of `min` or `max` leads to is plain arithmetic, and stays.
    DenseSet<Value> needed;
    for (Operation *op : llvm::reverse(ops))
      if (hasCall.at(op->getResult(0)) || needed.contains(op->getResult(0)))
        needed.insert_range(op->getOperands());
    for (Operation *op : ops)
      if (Value result = op->getResult(0);
          hasCall.at(result) || needed.contains(result)) {
        Attribute constant = lift(op);
        lifted[result] = constant;
      }
    for (Operation *op : ops)
      if (Value result = op->getResult(0); hasCall.at(result)) {
        Emitter emit(op);
        result.replaceAllUsesWith(
            GetOp::create(emit, result.getType(),
                          cast<FlatSymbolRefAttr>(lifted.at(result))));
      }
    eraseDeadValues(function);
  }

private:
  bool canLift(Operation *op) const {
    if (auto get = dyn_cast<GetOp>(op))
      return isConstantDefinition(get, globals.getSymbols());
    if (!isWordOrBool(op->getResult(0).getType()) ||
        !llvm::all_of(op->getOperands(),
                      [&](Value operand) { return hasCall.contains(operand); }))
      return false;
    if (isa<CastOp>(op))
      return op->getOperand(0).getType().isInteger(32);
    if (auto part = dyn_cast<ExtractOp>(op))
      return part.getPosition().size() == 1;
    return isa<arith::ConstantOp>(op) ||
           (op->getNumOperands() >= 2 &&
            llvm::all_of(op->getOperandTypes(), isWordOrBool) &&
            !getInstruction(op).empty());
  }

  /// A number or a symbol.
  Attribute lift(Operation *op) {
    if (auto get = dyn_cast<GetOp>(op))
      return get.getDefinitionAttr();
    if (Attribute number; matchPattern(op, m_Constant(&number)))
      return number;
    Builder builder(op);
    Type type = op->getResult(0).getType();
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return lifted.at(operand); });
    if (isa<CastOp>(op))
      return define(op, type, "OpIAdd",
                    {operands[0], builder.getI32IntegerAttr(0)});
    if (auto part = dyn_cast<ExtractOp>(op))
      return define(
          op, type, "OpCompositeExtract",
          {operands[0], builder.getI64IntegerAttr(part.getPosition()[0])});
    if (isa<arith::MinUIOp, arith::MaxUIOp>(op)) {
      Attribute isLess =
          define(op, builder.getI1Type(), "OpULessThan", operands);
      if (isa<arith::MaxUIOp>(op))
        std::swap(operands[0], operands[1]);
      return define(op, type, "OpSelect", {isLess, operands[0], operands[1]});
    }
    return define(op, type, getInstruction(op), operands);
  }

  Attribute define(Operation *op, Type type, StringRef instruction,
                   ArrayRef<Attribute> operands) {
    OpBuilder builder(op->getContext());
    SmallVector<Attribute> layout{builder.getStringAttr(instruction)};
    llvm::append_range(layout, operands);
    auto definition = DefineOp::create(
        builder, op->getLoc(), builder.getStringAttr("limit"),
        builder.getStringAttr("OpSpecConstantOp"), builder.getArrayAttr(layout),
        TypeAttr::get(type), DictionaryAttr(), builder.getStringAttr(""));
    globals.insert(definition);
    return FlatSymbolRefAttr::get(definition.getSymNameAttr());
  }

  Globals &globals;
  /// For each value that is made of constants, whether `min` or `max` has a
  /// part in it.
  DenseMap<Value, bool> hasCall;
  DenseMap<Value, Attribute> lifted;
};
} // namespace

void mlir::shader::liftFormulas(Globals &globals) {
  // Some readers of SPIR-V, such as naga, refuse the instruction. So a module
  // does not get its first one from us.
  if (llvm::any_of(globals.getModule().getOps<DefineOp>(), [](DefineOp op) {
        return getOpcode(op) == Opcode::SpecConstantOp;
      }))
    for (auto function : globals.getModule().getOps<FunctionOpInterface>())
      if (!function.isExternal())
        Lifter(globals).run(function);
}
