#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Transforms/Legalize.h"
#include "SupportedTypes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::shader {
#define GEN_PASS_DEF_NARROWINDEX
#include "ShaderDialect/Transforms/Legalize.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

constexpr unsigned kIndexWidth = 32;

/// Changes types and constants alone. Casts and the `index` dialect do not
/// verify until they are rewritten.
static void retype(ModuleOp module) {
  auto word = IntegerType::get(module.getContext(), kIndexWidth);
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](IndexType) -> Type { return word; });
  replacer.addReplacement([&](IntegerAttr value) -> Attribute {
    if (!value.getType().isIndex())
      return value;
    return IntegerAttr::get(word, value.getValue().trunc(kIndexWidth));
  });
  replacer.addReplacement(
      [&](ElementsAttr value) -> std::pair<Attribute, WalkResult> {
        DenseElementsAttr dense;
        if (value.getElementType().isIndex())
          dense = getDense(value);
        if (!dense)
          return {value, WalkResult::skip()};
        return {dense.mapValues(word,
                                [](const APInt &element) {
                                  return element.trunc(kIndexWidth);
                                }),
                WalkResult::skip()};
      });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

static Value resize(ImplicitLocOpBuilder &builder, Value value, Type type,
                    bool isSigned) {
  // The casts of the `index` dialect also take signed and unsigned integers.
  auto setSign = [&](Value from, Type to) {
    return from.getType() == to ? from : CastOp::create(builder, to, from);
  };
  value = setSign(value, getSignless(value.getType()));
  Type signless = getSignless(type);
  unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  unsigned to = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  if (to < from)
    value = arith::TruncIOp::create(builder, signless, value);
  else if (to > from && isSigned)
    value = arith::ExtSIOp::create(builder, signless, value);
  else if (to > from)
    value = arith::ExtUIOp::create(builder, signless, value);
  return setSign(value, type);
}

template <typename Op>
static Value rebuildAs(ImplicitLocOpBuilder &builder, Operation *op) {
  return Op::create(builder, op->getOperand(0), op->getOperand(1));
}

/// What replaces a cast or an op of the `index` dialect.
static Value rewrite(Operation *op) {
  using namespace arith;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<IndexCastOp, IndexCastUIOp, index::CastSOp, index::CastUOp>(
          [&](Operation *) {
            return resize(b, op->getOperand(0), op->getResult(0).getType(),
                          isa<IndexCastOp, index::CastSOp>(op));
          })
      .Case<index::ConstantOp, index::BoolConstantOp>([&](auto constant) {
        return arith::ConstantOp::create(b, constant.getValueAttr());
      })
      .Case([&](index::SizeOfOp) {
        return arith::ConstantOp::create(b, b.getI32IntegerAttr(kIndexWidth));
      })
      .Case([&](index::CmpOp comparison) {
        return CmpIOp::create(
            b, *symbolizeCmpIPredicate(stringifyEnum(comparison.getPred())),
            op->getOperand(0), op->getOperand(1));
      })
      .Case([&](index::AddOp) { return rebuildAs<AddIOp>(b, op); })
      .Case([&](index::SubOp) { return rebuildAs<SubIOp>(b, op); })
      .Case([&](index::MulOp) { return rebuildAs<MulIOp>(b, op); })
      .Case([&](index::DivSOp) { return rebuildAs<DivSIOp>(b, op); })
      .Case([&](index::DivUOp) { return rebuildAs<DivUIOp>(b, op); })
      .Case([&](index::CeilDivSOp) { return rebuildAs<CeilDivSIOp>(b, op); })
      .Case([&](index::CeilDivUOp) { return rebuildAs<CeilDivUIOp>(b, op); })
      .Case([&](index::FloorDivSOp) { return rebuildAs<FloorDivSIOp>(b, op); })
      .Case([&](index::RemSOp) { return rebuildAs<RemSIOp>(b, op); })
      .Case([&](index::RemUOp) { return rebuildAs<RemUIOp>(b, op); })
      .Case([&](index::MaxSOp) { return rebuildAs<MaxSIOp>(b, op); })
      .Case([&](index::MaxUOp) { return rebuildAs<MaxUIOp>(b, op); })
      .Case([&](index::MinSOp) { return rebuildAs<MinSIOp>(b, op); })
      .Case([&](index::MinUOp) { return rebuildAs<MinUIOp>(b, op); })
      .Case([&](index::ShlOp) { return rebuildAs<ShLIOp>(b, op); })
      .Case([&](index::ShrSOp) { return rebuildAs<ShRSIOp>(b, op); })
      .Case([&](index::ShrUOp) { return rebuildAs<ShRUIOp>(b, op); })
      .Case([&](index::AndOp) { return rebuildAs<AndIOp>(b, op); })
      .Case([&](index::OrOp) { return rebuildAs<OrIOp>(b, op); })
      .Case([&](index::XOrOp) { return rebuildAs<XOrIOp>(b, op); })
      .DefaultUnreachable("not an op on indices");
}

static void castBack(MutableArrayRef<OpOperand> operands) {
  for (OpOperand &operand : operands) {
    OpBuilder builder(operand.getOwner());
    operand.set(
        arith::IndexCastUIOp::create(builder, operand.getOwner()->getLoc(),
                                     builder.getIndexType(), operand.get()));
  }
}

static LogicalResult narrowSwitch(scf::IndexSwitchOp op) {
  SmallVector<int64_t> cases;
  llvm::SmallDenseMap<int64_t, int64_t> written;
  for (int64_t value : op.getCases()) {
    cases.push_back(static_cast<uint32_t>(value));
    auto [first, isNew] = written.try_emplace(cases.back(), value);
    if (!isNew)
      return emitError(op.getLoc())
             << "cases " << first->second << " and " << value
             << " are the same, since an index has 32 bits";
  }
  op.setCases(cases);
  castBack(op->getOpOperands());
  return success();
}

static LogicalResult repair(Operation *op) {
  if (auto indexSwitch = dyn_cast<scf::IndexSwitchOp>(op))
    return narrowSwitch(indexSwitch);
  if (isa<vector::ExtractOp>(op)) {
    castBack(op->getOpOperands().drop_front(1));
  } else if (isa<vector::InsertOp>(op)) {
    castBack(op->getOpOperands().drop_front(2));
  } else if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op) ||
             isa_and_present<index::IndexDialect>(op->getDialect())) {
    op->getResult(0).replaceAllUsesWith(rewrite(op));
    op->erase();
  }
  return success();
}

namespace {
struct NarrowIndexPass : shader::impl::NarrowIndexBase<NarrowIndexPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    bool hasIndex = false;
    Operation *memrefUser = findType(module, [&](Type type) {
      hasIndex |= type.isIndex();
      return isa<BaseMemRefType>(type);
    });
    if (memrefUser) {
      emitError(memrefUser->getLoc())
          << "'" << memrefUser->getName()
          << "' has a memref that was not lowered to a pointer";
      return signalPassFailure();
    }
    // index.bool.constant has no index.
    if (!hasIndex && !getContext().getLoadedDialect<index::IndexDialect>())
      return markAllAnalysesPreserved();
    retype(module);
    if (module.walk([](Operation *op) { return WalkResult(repair(op)); })
            .wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
