#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/Transforms/Callbacks.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTARITHMETICCHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using Predicate = Emitter::Predicate;

/// The name of an op, or of the instruction that it stands for.
static StringRef getOpName(Operation *op) {
  auto instr = dyn_cast<InstrOp>(op);
  return instr ? instr.getOpcode() : op->getName().getStringRef();
}

static unsigned getWidth(Value value) {
  return getElementTypeOrSelf(value.getType()).getIntOrFloatBitWidth();
}

/// Asserts each component of `holds`.
static void require(Emitter &emit, Value holds, const Twine &message,
                    ValueRange values) {
  Emitter::Values parts = emit.split(holds);
  Value all = parts.front();
  for (Value part : llvm::drop_begin(parts))
    all = emit.both(all, part);
  AssertOp::create(emit, all, message.str(), values);
}

/// Whether `op` has `count` operands that are integers of its result's shape.
/// A cooperative matrix or a long vector has no components that a check can
/// read.
static bool takesIntegers(Operation *op, unsigned count) {
  Type result = op->getResult(0).getType();
  return op->getNumOperands() == count &&
         llvm::all_of(op->getOperandTypes(), [&](Type type) {
           return getElementTypeOrSelf(type).isInteger() &&
                  getPartCount(type) == getPartCount(result);
         });
}

static bool isSignedDivision(StringRef name) {
  return llvm::is_contained(
      {"arith.divsi", "arith.ceildivsi", "arith.floordivsi", "OpSDiv"}, name);
}

static bool isSignedRemainder(StringRef name) {
  return llvm::is_contained({"arith.remsi", "OpSRem", "OpSMod"}, name);
}

static bool checkDivisor(Emitter &emit, Operation *op) {
  StringRef name = getOpName(op);
  StringRef message =
      llvm::StringSwitch<StringRef>(name)
          .Cases({"arith.divui", "arith.ceildivui", "OpUDiv"},
                 "attempt to divide {:u} by zero")
          .Cases({"arith.remui", "OpUMod"},
                 "attempt to take the remainder of {:u} by zero")
          .Default("");
  if (isSignedDivision(name))
    message = "attempt to divide {} by zero";
  else if (isSignedRemainder(name))
    message = "attempt to take the remainder of {} by zero";
  if (message.empty() || !takesIntegers(op, 2))
    return false;
  Value divisor = emit.signless(op->getOperand(1));
  require(emit, emit.unequal(divisor, emit.like(divisor, 0)), message,
          op->getOperand(0));
  return true;
}

static bool checkShift(Emitter &emit, Operation *op) {
  if ((!isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
       !getOpName(op).starts_with("OpShift")) ||
      !takesIntegers(op, 2))
    return false;
  Value amount = emit.signless(op->getOperand(1));
  unsigned width = getWidth(op->getOperand(0));
  require(emit, emit.below(amount, emit.like(amount, width)),
          "attempt to shift a value of " + Twine(width) + " bits by {}",
          amount);
  return true;
}

/// Whether the exact result of `op` fits its type. This repeats the op without
/// its flags, which would let a folder assume the answer.
static Value fits(Emitter &emit, Operation *op, bool isSigned) {
  Value a = op->getOperand(0);
  if (isa<arith::TruncIOp>(op))
    return emit.equal(a, emit.resize(emit.resize(a, op->getResult(0).getType()),
                                     a.getType(), isSigned));
  Value b = op->getOperand(1);
  auto shiftRight = [&](Value value, Value amount) -> Value {
    return isSigned ? arith::ShRSIOp::create(emit, value, amount)
                    : emit.shr(value, amount);
  };
  if (isa<arith::ShLIOp>(op))
    return emit.equal(a, shiftRight(emit.shl(a, b), b));
  if (isa<arith::MulIOp>(op)) {
    if (!isSigned)
      return emit.equal(arith::MulUIExtendedOp::create(emit, a, b).getHigh(),
                        emit.like(a, 0));
    auto product = arith::MulSIExtendedOp::create(emit, a, b);
    return emit.equal(
        product.getHigh(),
        shiftRight(product.getLow(), emit.like(a, getWidth(a) - 1)));
  }
  bool adds = isa<arith::AddIOp>(op);
  if (!isSigned)
    return adds ? emit.atMost(a, emit.add(a, b)) : emit.atMost(b, a);
  // The result moves away from `a` in the direction that the sign of `b` says.
  Value result = adds ? emit.add(a, b) : emit.sub(a, b);
  Value moved = emit.compare(adds ? Predicate::slt : Predicate::sgt, result, a);
  return emit.equal(moved, emit.compare(Predicate::slt, b, emit.like(b, 0)));
}

static bool checkOverflow(Emitter &emit, Operation *op) {
  if (getOpName(op) == "GLSL.std.450.SAbs" && takesIntegers(op, 1)) {
    Value a = emit.signless(op->getOperand(0));
    require(emit, emit.unequal(a, emit.like(a, llvm::minIntN(getWidth(a)))),
            "overflow in abs({})", a);
    return true;
  }
  bool isRemainder = isSignedRemainder(getOpName(op));
  if ((isRemainder || isSignedDivision(getOpName(op))) &&
      takesIntegers(op, 2)) {
    Value a = emit.signless(op->getOperand(0));
    Value b = emit.signless(op->getOperand(1));
    Value other = emit.unequal(a, emit.like(a, llvm::minIntN(getWidth(a))));
    require(emit, emit.either(other, emit.unequal(b, emit.like(b, -1))),
            isRemainder ? "overflow in {} % {}" : "overflow in {} / {}",
            {a, b});
    return true;
  }
  StringRef form = llvm::StringSwitch<StringRef>(getOpName(op))
                       .Case("arith.addi", "overflow in {0} + {0}")
                       .Case("arith.subi", "overflow in {0} - {0}")
                       .Case("arith.muli", "overflow in {0} * {0}")
                       .Case("arith.shli", "overflow in {0} << {0}")
                       .Case("arith.trunci", "overflow in truncating {0}")
                       .Default("");
  if (form.empty())
    return false;
  auto flags = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  bool isSigned = flags.hasNoSignedWrap() ||
                  getDialect(op).getSignedAttrHelper().isAttrPresent(op);
  if (isSigned)
    require(emit, fits(emit, op, true), llvm::formatv(form.data(), "{}"),
            op->getOperands());
  if (flags.hasNoUnsignedWrap())
    require(emit, fits(emit, op, false), llvm::formatv(form.data(), "{:u}"),
            op->getOperands());
  return isSigned || flags.hasNoUnsignedWrap();
}

/// Whether `op` computes a float, as opposed to moving one.
static bool computesFloat(Operation *op) {
  if (op->getNumResults() != 1 ||
      !getElementTypeOrSelf(op->getResult(0).getType()).isFloat())
    return false;
  if (auto instr = dyn_cast<InstrOp>(op)) {
    const auto *info = grammar::findInstruction(instr.getOpcode());
    return info->category == "Arithmetic" ||
           (info->set == "GLSL.std.450" && !info->name.contains("Unpack"));
  }
  return op->getName().getDialectNamespace() == "math" ||
         llvm::is_contained({"arith.addf", "arith.subf", "arith.mulf",
                             "arith.divf", "arith.remf", "vector.fma",
                             "vector.reduction"},
                            getOpName(op));
}

static bool checkNan(Emitter &emit, Operation *op) {
  if (!computesFloat(op))
    return false;
  Emitter::Values shown;
  std::string message = "NaN from " + getOpName(op).str() + "(";
  for (Value operand : op->getOperands()) {
    bool canShow = getElementTypeOrSelf(operand.getType()).isIntOrFloat();
    message += message.back() == '(' ? "" : ", ";
    message += canShow ? "{}" : "...";
    if (canShow)
      shown.push_back(operand);
  }
  emit.setInsertionPointAfter(op);
  Value result = op->getResult(0);
  require(
      emit,
      arith::CmpFOp::create(emit, arith::CmpFPredicate::ORD, result, result),
      message + ")", shown);
  return true;
}

namespace {
struct InsertArithmeticChecks
    : shader::impl::InsertArithmeticChecksBase<InsertArithmeticChecks> {
  using Base::Base;

  void runOnOperation() override {
    struct Check {
      CheckKind kind;
      StringLiteral mark;
      bool (*insert)(Emitter &, Operation *);
    };
    // A shift's amount comes before its overflow, which would shift by it.
    static constexpr std::array<Check, 4> checks{
        {{CheckKind::DivZero, "shaderdialect.checked div-zero", checkDivisor},
         {CheckKind::Shift, "shaderdialect.checked shift", checkShift},
         {CheckKind::Overflow, "shaderdialect.checked overflow", checkOverflow},
         {CheckKind::Nan, "shaderdialect.checked nan", checkNan}}};

    Globals globals(getOperation());
    SmallVector<Operation *> ops;
    DenseSet<Operation *> callbacks =
        findCallbacks(getOperation(), globals.getSymbols());
    getOperation().walk([&](Operation *op) {
      auto isIndex = [](Type type) {
        return getElementTypeOrSelf(type).isIndex();
      };
      if (op->getNumResults() != 0 &&
          llvm::none_of(op->getResultTypes(), isIndex) &&
          !callbacks.contains(op->getParentOfType<func::FuncOp>()))
        ops.push_back(op);
    });
    for (const Check &check : checks) {
      if (!llvm::is_contained(kinds, check.kind) ||
          globals.hasString(check.mark))
        continue;
      bool changed = false;
      for (Operation *op : ops) {
        Emitter emit(op);
        changed |= check.insert(emit, op);
      }
      if (changed)
        globals.addString(check.mark);
    }
  }
};
} // namespace
