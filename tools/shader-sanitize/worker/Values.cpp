#include "Values.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

namespace shaderdialect::layer::proof {

constexpr size_t kMostLeaves = 64;

SmallVector<uint8_t> Values::getWidths(Type type) {
  if (type.isIndex())
    return {64};
  if (type.isInteger() && type.getIntOrFloatBitWidth() <= 64)
    return {static_cast<uint8_t>(type.getIntOrFloatBitWidth())};
  if (auto found = widths.find(type); found != widths.end())
    return found->second;
  SmallVector<uint8_t> all;
  uint32_t count = getPartCount(type).value_or(0);
  for (uint32_t index = 0; index < count && all.size() <= kMostLeaves; ++index)
    all.append(getWidths(getPartType(type, index)));
  if (all.size() > kMostLeaves ||
      llvm::all_of(all, [](uint8_t bits) { return bits == 0; }))
    all = {0};
  return widths[type] = all;
}

std::optional<size_t> Values::findLeaf(Type type, ArrayRef<int64_t> position) {
  size_t leaf = 0;
  for (int64_t index : position) {
    if (index < 0 || index >= getPartCount(type).value_or(0) ||
        getWidths(type) == SmallVector<uint8_t>{0})
      return std::nullopt;
    for (int64_t earlier : llvm::seq(index))
      leaf += getWidths(getPartType(type, earlier)).size();
    type = getPartType(type, index);
  }
  return leaf;
}

void Values::set(Value value, Leaves given) {
  assert(llvm::equal(getWidths(value.getType()),
                     llvm::map_range(given, [&](Register leaf) {
                       return writer.getBits(leaf);
                     })));
  leaves[value] = std::move(given);
}

Leaves Values::makeUnknown(Type type) {
  return llvm::map_to_vector<4>(
      getWidths(type), [&](uint8_t bits) { return writer.unknown(bits); });
}

Register Values::compare(Operation *op, Register left, Register right) {
  using Predicate = arith::CmpIPredicate;
  Predicate predicate = cast<arith::CmpIOp>(op).getPredicate();
  auto is = [&](std::initializer_list<Predicate> some) {
    return llvm::is_contained(some, predicate);
  };
  if (is({Predicate::ugt, Predicate::sgt, Predicate::ule, Predicate::sle}))
    std::swap(left, right);
  Register test = writer.apply(
      is({Predicate::eq, Predicate::ne}) ? Op::Equal : Op::Less, {left, right},
      is({Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge}));
  return is({Predicate::ne, Predicate::ule, Predicate::sle, Predicate::uge,
             Predicate::sge})
             ? writer.apply(Op::Not, test)
             : test;
}

/// One leaf of an op that works on each alike; 0 for any other op.
Register Values::computeLeaf(OpResult result, size_t leaf, uint8_t bits) {
  Operation *op = result.getOwner();
  Attribute constant;
  if (matchPattern(result, m_Constant(&constant))) {
    if (auto dense = dyn_cast<DenseIntElementsAttr>(constant))
      constant = dense.getValues<Attribute>()[leaf];
    auto number = dyn_cast<IntegerAttr>(constant);
    return number || isa<UnitAttr>(constant)
               ? writer.constant(number ? number.getValue().getZExtValue() : 0,
                                 bits)
               : 0;
  }
  if (!isa<CastOp>(op) && !isa<arith::ArithDialect>(op->getDialect()))
    return 0;
  Leaves operands;
  for (Value operand : op->getOperands()) {
    Leaves all = get(operand);
    // A select of vectors may have a single condition.
    operands.push_back(all[all.size() == 1 ? 0 : leaf]);
  }
  if (llvm::is_contained(operands, 0))
    return 0;
  auto as = [&](Op code) {
    return [&, code](Operation *) {
      return writer.apply(code, operands,
                          isa<arith::DivSIOp, arith::RemSIOp, arith::ShRSIOp,
                              arith::MinSIOp, arith::MaxSIOp>(op));
    };
  };
  return TypeSwitch<Operation *, Register>(op)
      .Case<arith::AddIOp>(as(Op::Add))
      .Case<arith::SubIOp>(as(Op::Subtract))
      .Case<arith::MulIOp>(as(Op::Multiply))
      .Case<arith::MulUIExtendedOp>(
          as(result.getResultNumber() == 0 ? Op::Multiply : Op::MultiplyHigh))
      .Case<arith::DivUIOp, arith::DivSIOp>(as(Op::Divide))
      .Case<arith::RemUIOp, arith::RemSIOp>(as(Op::Remainder))
      .Case<arith::ShLIOp>(as(Op::ShiftLeft))
      .Case<arith::ShRUIOp, arith::ShRSIOp>(as(Op::ShiftRight))
      .Case<arith::AndIOp>(as(Op::And))
      .Case<arith::OrIOp>(as(Op::Or))
      .Case<arith::XOrIOp>(as(Op::Xor))
      .Case<arith::MinUIOp, arith::MinSIOp>(as(Op::Minimum))
      .Case<arith::MaxUIOp, arith::MaxSIOp>(as(Op::Maximum))
      .Case<arith::SelectOp>(as(Op::Select))
      .Case(
          [&](arith::CmpIOp) { return compare(op, operands[0], operands[1]); })
      .Case<CastOp, arith::ExtUIOp, arith::ExtSIOp, arith::TruncIOp,
            arith::IndexCastOp, arith::IndexCastUIOp>([&](Operation *) {
        return writer.resize(operands[0], bits,
                             isa<arith::ExtSIOp, arith::IndexCastOp>(op));
      })
      .Default([](Operation *) { return 0; });
}

std::optional<Leaves> Values::computeInstruction(InstrOp op) {
  Leaves all;
  for (Value operand : op->getOperands())
    all.append(get(operand));
  ArrayAttr layout = op.getLayoutAttr();
  SmallVector<uint8_t> wanted = getWidths(op->getResult(0).getType());
  // An operand that is not taken apart, such as a long vector, hides where the
  // components of a vector come from.
  if (isa<VectorType>(op->getResult(0).getType()) && llvm::is_contained(all, 0))
    return std::nullopt;
  Leaves result;
  switch (getOpcode(op)) {
  case Opcode::CopyObject:
  case Opcode::CopyLogical:
  case Opcode::CompositeConstruct:
    return all;
  case Opcode::UConvert:
  case Opcode::SConvert:
    for (auto [leaf, bits] : llvm::zip_equal(all, wanted))
      result.push_back(
          writer.resize(leaf, bits, getOpcode(op) == Opcode::SConvert));
    return result;
  case Opcode::UMulExtended:
    for (Op half : {Op::Multiply, Op::MultiplyHigh})
      for (size_t leaf = 0, count = all.size() / 2; leaf < count; ++leaf)
        result.push_back(writer.apply(half, {all[leaf], all[count + leaf]}));
    return result;
  case Opcode::VectorShuffle:
    for (Attribute entry : layout.getValue().take_back(wanted.size())) {
      uint64_t index = cast<IntegerAttr>(entry).getValue().getZExtValue();
      result.push_back(index < all.size() ? all[index]
                                          : writer.unknown(wanted[0]));
    }
    return result;
  case Opcode::CooperativeMatrixLengthKHR: {
    // An invocation holds at least one element of the matrix, and at most all.
    // The operands of the type are the component, scope, rows and columns.
    ArrayAttr shape =
        cast<GenericType>(cast<TypeAttr>(layout[0]).getValue()).getOperands();
    auto rows = dyn_cast<IntegerAttr>(shape[2]),
         columns = dyn_cast<IntegerAttr>(shape[3]);
    if (!rows || !columns)
      return std::nullopt;
    uint64_t count =
        rows.getValue().getZExtValue() * columns.getValue().getZExtValue();
    Register &length = matrixLengths[layout[0]];
    if (length == 0)
      length = writer.atStart([&] {
        return writer.apply(Op::Add,
                            {writer.apply(Op::Below, writer.constant(count)),
                             writer.constant(1)});
      });
    return Leaves{length};
  }
  default:
    return std::nullopt;
  }
}

std::optional<Leaves> Values::computeComposite(Operation *op) {
  if (auto extract = dyn_cast<ExtractOp>(op)) {
    Value whole = extract.getComposite();
    if (std::optional<size_t> first =
            findLeaf(whole.getType(), extract.getPosition()))
      return Leaves(ArrayRef(get(whole))
                        .slice(*first, getWidths(extract.getType()).size()));
  } else if (auto insert = dyn_cast<InsertOp>(op)) {
    Leaves whole = get(insert.getComposite());
    if (std::optional<size_t> first =
            findLeaf(insert.getType(), insert.getPosition())) {
      llvm::copy(get(insert.getPart()), whole.begin() + *first);
      return whole;
    }
  } else if (isa<ConstructOp>(op)) {
    Leaves whole;
    for (Value part : op->getOperands())
      whole.append(get(part));
    return whole;
  } else if (auto instruction = dyn_cast<InstrOp>(op)) {
    return computeInstruction(instruction);
  }
  return std::nullopt;
}

void Values::compute(Operation *op) {
  for (OpResult result : op->getResults()) {
    SmallVector<uint8_t> wanted = getWidths(result.getType());
    std::optional<Leaves> found;
    if (wanted != SmallVector<uint8_t>{0})
      found = computeComposite(op);
    if (!found) {
      found.emplace();
      for (auto [leaf, bits] : llvm::enumerate(wanted)) {
        Register known = bits == 0 ? 0 : computeLeaf(result, leaf, bits);
        found->push_back(known != 0 ? known : writer.unknown(bits));
      }
    }
    set(result, std::move(*found));
  }
}

} // namespace shaderdialect::layer::proof
