// Writes vector ops out element by element. Upstream's patterns for this fold
// `index` arithmetic at 64 bits, need a driver that deletes unused loads, and
// cover only some kinds and masks.

#include "Expansions.h"
#include "ShaderDialect/Report/Message.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

Value shader::combine(ElementBuilder &builder, Combiner kind, Value a,
                      Value b) {
  bool isFloat = a.getType().isFloat();
  switch (kind) {
  case Combiner::Add:
    return isFloat ? Value(arith::AddFOp::create(builder, a, b))
                   : arith::AddIOp::create(builder, a, b);
  case Combiner::Mul:
    return isFloat ? Value(arith::MulFOp::create(builder, a, b))
                   : arith::MulIOp::create(builder, a, b);
  case Combiner::MinSI:
    return arith::MinSIOp::create(builder, a, b);
  case Combiner::MinUI:
    return arith::MinUIOp::create(builder, a, b);
  case Combiner::MaxSI:
    return arith::MaxSIOp::create(builder, a, b);
  case Combiner::MaxUI:
    return arith::MaxUIOp::create(builder, a, b);
  case Combiner::And:
    return arith::AndIOp::create(builder, a, b);
  case Combiner::Or:
    return arith::OrIOp::create(builder, a, b);
  case Combiner::Xor:
    return arith::XOrIOp::create(builder, a, b);
  case Combiner::MinNumF:
    return arith::MinNumFOp::create(builder, a, b);
  case Combiner::MaxNumF:
    return arith::MaxNumFOp::create(builder, a, b);
  case Combiner::MinimumF:
    return arith::MinimumFOp::create(builder, a, b);
  case Combiner::MaximumF:
    return arith::MaximumFOp::create(builder, a, b);
  }
  llvm_unreachable("unknown combiner");
}

static Coordinates applyMap(AffineMap map, ArrayRef<int64_t> coordinates) {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr result) {
    auto dimension = dyn_cast<AffineDimExpr>(result);
    return dimension ? coordinates[dimension.getPosition()] : 0;
  });
}

namespace {
/// Builds the results of one op. A null condition stands for true.
class Expander : ElementBuilder {
public:
  Expander(Operation *op, Value mask)
      : ElementBuilder(op, Form::Vector), op(op), outerMask(mask) {}

  LogicalResult run();

private:
  using Results = SmallVector<Value, 2>;

  /// An element's place in memory, and whether it is accessed.
  struct Access {
    SmallVector<Value> indices;
    Value condition;
  };
  using Accesses = SmallVector<Access>;

  Value getCondition(Value mask, int64_t position) {
    return mask ? getElement(mask, position) : Value();
  }
  Value both(Value a, Value b) {
    if (a && b)
      return arith::AndIOp::create(*this, a, b);
    return a ? a : b;
  }
  Value choose(Value condition, Value yes, Value no) {
    return condition ? arith::SelectOp::create(*this, condition, yes, no) : yes;
  }
  Value getIndex(int64_t number) { return getNumber(getIndexType(), number); }
  Value offset(Value index, int64_t by) {
    return by ? arith::AddIOp::create(*this, index, getIndex(by)) : index;
  }
  Value packResult(ArrayRef<Value> elements) {
    return pack(op->getResult(0).getType(), elements);
  }

  Accesses getContiguous(Value base, ValueRange indices, VectorType type,
                         Value mask);
  Accesses getTransferred(VectorTransferOpInterface transfer);
  Accesses getIndexed(ValueRange indices, Value offsets, Value mask);
  Accesses getCompressed(ValueRange indices, Value mask);
  Results load(Value base, const Accesses &accesses, Value fallback = {});
  Results store(Value base, const Accesses &accesses, Value vector);

  Value accumulate(vector::CombiningKind kind, Value sum, Value term);
  Value widen(Value value, Type type);
  Value multiplyInto(vector::CombiningKind kind, Value sum, Value a, Value b);
  Results expand(vector::ReductionOp reduction);
  Results expand(vector::MultiDimReductionOp reduction);
  FailureOr<Results> expand(vector::ContractionOp contraction);
  Results expand(vector::OuterProductOp product);
  Results expand(vector::ScanOp scan);

  Results expandMask(ValueRange sizes);
  Results expand(vector::PrintOp print);
  FailureOr<Results> expand();

  Operation *op;
  /// That of the vector.mask around the op.
  Value outerMask;
};
} // namespace

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// The dimensions of `type` that are not those of the memref's own elements.
static ArrayRef<int64_t> getOuterShape(Value base, VectorType type) {
  return type.getShape().drop_back(std::min<size_t>(
      type.getRank(), getShapeOf(getElementTypeOrSelf(base)).size()));
}

Expander::Accesses Expander::getContiguous(Value base, ValueRange indices,
                                           VectorType type, Value mask) {
  Accesses accesses;
  for (const Coordinates &at : getAllCoordinates(getOuterShape(base, type))) {
    Access access{indices,
                  getCondition(mask, static_cast<int64_t>(accesses.size()))};
    for (auto [index, by] :
         llvm::zip(llvm::reverse(access.indices), llvm::reverse(at)))
      index = offset(index, by);
    accesses.push_back(std::move(access));
  }
  return accesses;
}

Expander::Accesses
Expander::getTransferred(VectorTransferOpInterface transfer) {
  Value base = transfer.getBase();
  AffineMap map = transfer.getPermutationMap();
  // A mask has the dimensions of the memref that the vector spans, in the
  // memref's order.
  AffineMap toMask = inversePermutation(compressUnusedDims(map));
  auto getMasked = [&](Value mask, ArrayRef<int64_t> at) {
    if (!mask || countElements(mask.getType()) == 1)
      return getCondition(mask, 0);
    return getElement(
        mask, flatten(applyMap(toMask, at), getShapeOf(mask.getType())));
  };
  SmallVector<Value> lengths(map.getNumResults());
  for (auto [axis, result] : llvm::enumerate(map.getResults()))
    if (auto dimension = dyn_cast<AffineDimExpr>(result);
        dimension && !transfer.isDimInBounds(axis))
      lengths[axis] =
          memref::DimOp::create(*this, base, dimension.getPosition());

  Accesses accesses;
  for (const Coordinates &at : getAllCoordinates(
           transfer.getVectorType().getShape().take_front(lengths.size()))) {
    Access access{transfer.getIndices(), getMasked(transfer.getMask(), at)};
    access.condition = both(access.condition, getMasked(outerMask, at));
    for (auto [result, by, length] : llvm::zip(map.getResults(), at, lengths)) {
      auto dimension = dyn_cast<AffineDimExpr>(result);
      if (!dimension)
        continue;
      Value &index = access.indices[dimension.getPosition()];
      index = offset(index, by);
      if (length)
        access.condition =
            both(access.condition,
                 arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, index,
                                       length));
    }
    accesses.push_back(std::move(access));
  }
  return accesses;
}

Expander::Accesses Expander::getIndexed(ValueRange indices, Value offsets,
                                        Value mask) {
  Accesses accesses;
  for (int64_t position : llvm::seq(countElements(offsets.getType()))) {
    Access access{indices, getElement(mask, position)};
    access.condition =
        both(access.condition, getCondition(outerMask, position));
    Value by = getElement(offsets, position);
    if (Type signless = getSignless(by.getType()); signless != by.getType())
      by = CastOp::create(*this, signless, by);
    if (!by.getType().isIndex())
      by = arith::IndexCastOp::create(*this, getIndexType(), by);
    if (!indices.empty())
      access.indices.back() = arith::AddIOp::create(*this, indices.back(), by);
    accesses.push_back(std::move(access));
  }
  return accesses;
}

Expander::Accesses Expander::getCompressed(ValueRange indices, Value mask) {
  Accesses accesses;
  SmallVector<Value> next = indices;
  for (Value condition : unpack(mask)) {
    accesses.push_back({next, condition});
    if (!next.empty())
      next.back() = choose(condition, offset(next.back(), 1), next.back());
  }
  return accesses;
}

/// `fallback` is a vector like the result, or one element of the memref.
Expander::Results Expander::load(Value base, const Accesses &accesses,
                                 Value fallback) {
  Elements elements;
  for (const Access &access : accesses) {
    auto read = [&]() -> Value {
      return memref::LoadOp::create(*this, base, access.indices);
    };
    if (!access.condition) {
      llvm::append_range(elements, unpack(read()));
      continue;
    }
    Value other = fallback;
    if (other.getType() != getElementTypeOrSelf(base))
      other = getElement(fallback, static_cast<int64_t>(elements.size()));
    auto guard = scf::IfOp::create(
        *this, access.condition,
        [&](OpBuilder &, Location) { scf::YieldOp::create(*this, read()); },
        [&](OpBuilder &, Location) { scf::YieldOp::create(*this, other); });
    llvm::append_range(elements, unpack(guard.getResult(0)));
  }
  return {packResult(elements)};
}

Expander::Results Expander::store(Value base, const Accesses &accesses,
                                  Value vector) {
  Type unit = getElementTypeOrSelf(base);
  Elements elements = unpack(vector);
  ArrayRef<Value> rest = elements;
  for (const Access &access : accesses) {
    Value value = pack(unit, rest.take_front(countElements(unit)));
    rest = rest.drop_front(countElements(unit));
    InsertionGuard restore(*this);
    if (access.condition)
      setInsertionPointToStart(
          scf::IfOp::create(*this, access.condition, /*withElseRegion=*/false)
              .thenBlock());
    memref::StoreOp::create(*this, value, base, access.indices);
  }
  return {};
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Value Expander::accumulate(vector::CombiningKind kind, Value sum, Value term) {
  if (!sum)
    return term;
  return combine(*this, *symbolizeCombiner(stringifyCombiningKind(kind)), sum,
                 term);
}

Value Expander::widen(Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  bool narrows = from.getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth();
  if (type.isFloat())
    return narrows ? Value(arith::TruncFOp::create(*this, type, value))
                   : arith::ExtFOp::create(*this, type, value);
  return narrows ? Value(arith::TruncIOp::create(*this, type, value))
                 : arith::ExtSIOp::create(*this, type, value);
}

/// Upstream defines a sum of products by fused multiply-adds, so the driver may
/// contract it.
Value Expander::multiplyInto(vector::CombiningKind kind, Value sum, Value a,
                             Value b) {
  if (!sum || !a.getType().isFloat() || kind != vector::CombiningKind::ADD)
    return accumulate(kind, sum, combine(*this, Combiner::Mul, a, b));
  constexpr auto kContract = arith::FastMathFlags::contract;
  return arith::AddFOp::create(
      *this, sum, arith::MulFOp::create(*this, a, b, kContract), kContract);
}

Expander::Results Expander::expand(vector::ReductionOp reduction) {
  Value sum = reduction.getAcc();
  if (!sum && outerMask) {
    using Kind = arith::AtomicRMWKind;
    Type type = reduction.getType();
    StringRef name = stringifyCombiningKind(reduction.getKind());
    // Upstream knows the identities under the names of the atomics.
    std::optional<Kind> kind = arith::symbolizeAtomicRMWKind(name);
    if (name.ends_with("i"))
      kind = arith::symbolizeAtomicRMWKind(name.drop_back());
    if (!kind)
      kind = arith::symbolizeAtomicRMWKind(
          (name + (type.isFloat() ? "f" : "i")).str());
    // The extremes of an `index` are those of 32 bits.
    sum = arith::getIdentityValue(*kind, type.isIndex() ? getI32Type() : type,
                                  *this, getLoc());
    if (type.isIndex())
      sum = arith::IndexCastOp::create(*this, type, sum);
  }
  Elements terms = unpack(reduction.getVector());
  for (int64_t position : llvm::seq(static_cast<int64_t>(terms.size()))) {
    Value next = accumulate(reduction.getKind(), sum, terms[position]);
    if (auto flagged = next.getDefiningOp<arith::ArithFastMathInterface>();
        flagged && sum)
      flagged->setAttr(flagged.getFastMathAttrName(),
                       reduction.getFastmathAttr());
    sum = choose(getCondition(outerMask, position), next, sum);
  }
  return {sum};
}

Expander::Results Expander::expand(vector::MultiDimReductionOp reduction) {
  ArrayRef<int64_t> shape = reduction.getSourceVectorType().getShape();
  SmallVector<bool> isReduced = reduction.getReductionMask();
  Elements sums = unpack(reduction.getAcc());
  for (const Coordinates &at : getAllCoordinates(shape)) {
    int64_t target = 0;
    for (auto [coordinate, size, reduced] : llvm::zip(at, shape, isReduced))
      if (!reduced)
        target = target * size + coordinate;
    int64_t position = flatten(at, shape);
    Value next = accumulate(reduction.getKind(), sums[target],
                            getElement(reduction.getSource(), position));
    sums[target] =
        choose(getCondition(outerMask, position), next, sums[target]);
  }
  return {packResult(sums)};
}

FailureOr<Expander::Results>
Expander::expand(vector::ContractionOp contraction) {
  Type type = getElementTypeOrSelf(contraction.getType());
  for (Value factor : {contraction.getLhs(), contraction.getRhs()})
    if (Type from = getElementTypeOrSelf(factor);
        from != type &&
        (from.isFloat() != type.isFloat() || from.isIndex() || type.isIndex()))
      return emitError() << "a contraction cannot sum products of " << from
                         << " as " << type;
  SmallVector<int64_t> bounds;
  contraction.getIterationBounds(bounds);

  // The factors, then the sums.
  SmallVector<Elements, 3> operands;
  for (Value operand : contraction->getOperands())
    operands.push_back(llvm::map_to_vector(
        unpack(operand), [&](Value element) { return widen(element, type); }));
  SmallVector<AffineMap, 4> maps = contraction.getIndexingMapsArray();
  for (const Coordinates &at : getAllCoordinates(bounds)) {
    auto find = [&](unsigned operand) -> Value & {
      return operands[operand][flatten(
          applyMap(maps[operand], at),
          getShapeOf(contraction->getOperand(operand).getType()))];
    };
    Value next = multiplyInto(contraction.getKind(), find(2), find(0), find(1));
    find(2) =
        choose(getCondition(outerMask, flatten(at, bounds)), next, find(2));
  }
  return Results{packResult(operands[2])};
}

Expander::Results Expander::expand(vector::OuterProductOp product) {
  Elements rows = unpack(product.getLhs());
  Elements columns = unpack(product.getRhs());
  Elements elements;
  for (Value row : rows) {
    for (Value column : columns) {
      auto position = static_cast<int64_t>(elements.size());
      Value sum =
          product.getAcc() ? getElement(product.getAcc(), position) : Value();
      Value next = multiplyInto(product.getKind(), sum, row, column);
      elements.push_back(
          sum ? choose(getCondition(outerMask, position), next, sum) : next);
    }
  }
  return {packResult(elements)};
}

/// As upstream has it, an inclusive scan ignores the initial value, and the
/// second result is the last slice of the first.
Expander::Results Expander::expand(vector::ScanOp scan) {
  ArrayRef<int64_t> shape = scan.getSourceType().getShape();
  uint64_t axis = scan.getReductionDim();
  int64_t stride = ShapedType::getNumElements(shape.drop_front(axis + 1));
  Elements source = unpack(scan.getSource());
  Elements sums;
  Elements last;
  int64_t started = 0;
  for (const Coordinates &at : getAllCoordinates(shape)) {
    size_t position = sums.size();
    if (at[axis] > 0)
      sums.push_back(accumulate(
          scan.getKind(), sums[position - stride],
          source[scan.getInclusive() ? position : position - stride]));
    else if (scan.getInclusive())
      sums.push_back(source[position]);
    else
      sums.push_back(getElement(scan.getInitialValue(), started++));
    if (at[axis] + 1 == shape[axis])
      last.push_back(sums.back());
  }
  return {packResult(sums), pack(scan.getInitialValueType(), last)};
}

//===----------------------------------------------------------------------===//
// The rest
//===----------------------------------------------------------------------===//

Expander::Results Expander::expandMask(ValueRange sizes) {
  ArrayRef<int64_t> shape = getShapeOf(op->getResult(0).getType());
  // A 0-D mask has one size.
  Coordinates extents = shape.empty() ? Coordinates{1} : Coordinates(shape);
  SmallVector<Elements> isInside;
  for (auto [size, extent] : llvm::zip(sizes, extents)) {
    Elements &along = isInside.emplace_back();
    for (int64_t coordinate : llvm::seq(extent))
      along.push_back(arith::CmpIOp::create(*this, arith::CmpIPredicate::slt,
                                            getIndex(coordinate), size));
  }
  Elements elements;
  for (const Coordinates &at : getAllCoordinates(extents)) {
    Value condition;
    for (auto [along, coordinate] : llvm::zip(isInside, at))
      condition = both(condition, along[coordinate]);
    elements.push_back(condition);
  }
  return {packResult(elements)};
}

/// Each print is a line of its own, so punctuation alone prints nothing.
Expander::Results Expander::expand(vector::PrintOp print) {
  if (std::optional<StringRef> text = print.getStringLiteral()) {
    PrintOp::create(*this,
                    shaderdialect::report::escapeMessage(text->rtrim('\n')),
                    ValueRange());
  } else if (Value value = print.getSource()) {
    if (auto type = dyn_cast<VectorType>(value.getType());
        type && type.getRank() != 1)
      value = vector::ShapeCastOp::create(
          *this, VectorType::get(type.getNumElements(), type.getElementType()),
          value);
    PrintOp::create(*this, "{}", value);
  }
  return {};
}

FailureOr<Expander::Results> Expander::expand() {
  using namespace vector;
  return llvm::TypeSwitch<Operation *, FailureOr<Results>>(op)
      .Case<ReductionOp, MultiDimReductionOp, ContractionOp, OuterProductOp,
            ScanOp, vector::PrintOp>([&](auto typed) { return expand(typed); })
      .Case([&](vector::LoadOp read) {
        return load(read.getBase(),
                    getContiguous(read.getBase(), read.getIndices(),
                                  read.getVectorType(), {}));
      })
      .Case([&](vector::StoreOp write) {
        return store(write.getBase(),
                     getContiguous(write.getBase(), write.getIndices(),
                                   write.getVectorType(), {}),
                     write.getValueToStore());
      })
      .Case([&](MaskedLoadOp read) {
        return load(read.getBase(),
                    getContiguous(read.getBase(), read.getIndices(),
                                  read.getVectorType(), read.getMask()),
                    read.getPassThru());
      })
      .Case([&](MaskedStoreOp write) {
        return store(write.getBase(),
                     getContiguous(write.getBase(), write.getIndices(),
                                   write.getVectorType(), write.getMask()),
                     write.getValueToStore());
      })
      .Case([&](TransferReadOp read) {
        return load(read.getBase(), getTransferred(read), read.getPadding());
      })
      .Case([&](TransferWriteOp write) {
        return store(write.getBase(), getTransferred(write),
                     write.getValueToStore());
      })
      .Case([&](vector::GatherOp read) {
        return load(
            read.getBase(),
            getIndexed(read.getOffsets(), read.getIndices(), read.getMask()),
            read.getPassThru());
      })
      .Case([&](ScatterOp write) {
        return store(
            write.getBase(),
            getIndexed(write.getOffsets(), write.getIndices(), write.getMask()),
            write.getValueToStore());
      })
      .Case([&](ExpandLoadOp read) {
        return load(read.getBase(),
                    getCompressed(read.getIndices(), read.getMask()),
                    read.getPassThru());
      })
      .Case([&](CompressStoreOp write) {
        return store(write.getBase(),
                     getCompressed(write.getIndices(), write.getMask()),
                     write.getValueToStore());
      })
      .Case([&](CreateMaskOp mask) { return expandMask(mask.getOperands()); })
      .Case([&](ConstantMaskOp mask) {
        return expandMask(
            llvm::map_to_vector(mask.getMaskDimSizes(),
                                [&](int64_t size) { return getIndex(size); }));
      })
      .Case([&](StepOp step) {
        return Results{packResult(llvm::map_to_vector(
            llvm::seq(countElements(step.getType())),
            [&](int64_t position) { return getIndex(position); }))};
      })
      .Case([&](FMAOp fma) {
        return Results{math::FmaOp::create(*this, fma.getLhs(), fma.getRhs(),
                                           fma.getAcc(),
                                           arith::FastMathFlags::contract)};
      })
      .Default([&](Operation *) -> FailureOr<Results> {
        return emitError() << "'" << op->getName()
                           << "' cannot be compiled for Vulkan";
      });
}

LogicalResult Expander::run() {
  // Upstream lets a transfer read the bits of one element type as another.
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op)) {
    Type unit = getElementTypeOrSelf(transfer.getBase());
    VectorType type = transfer.getVectorType();
    if (getElementTypeOrSelf(unit) != type.getElementType() ||
        getShapeOf(unit) !=
            type.getShape().drop_front(transfer.getTransferRank()))
      return emitError() << "cannot transfer " << type
                         << " as elements of type " << unit
                         << "; use vector.bitcast";
  }
  // Not every verifier checks that `arith` can combine the elements.
  if (auto kind = op->getAttrOfType<vector::CombiningKindAttr>("kind")) {
    Type element = getElementTypeOrSelf(op->getOperand(0));
    StringRef name = stringifyCombiningKind(kind.getValue());
    bool takesAny = name == "add" || name == "mul";
    if (getSignless(element) != element ||
        (!takesAny && name.ends_with("f") != element.isFloat()))
      return emitError() << "cannot combine elements of type " << element
                         << " with '" << name << "'";
  }
  FailureOr<Results> results = expand();
  if (failed(results))
    return failure();
  replaceOp(op, *results);
  return success();
}

static LogicalResult expandMasked(vector::MaskOp op) {
  Operation *masked = op.getMaskableOp();
  if (masked) {
    masked->moveBefore(op);
    if (failed(Expander(masked, op.getMask()).run()))
      return failure();
  }
  SmallVector<Value> results =
      op.getMaskBlock()->getTerminator()->getOperands();
  if (op.hasPassthru()) {
    OpBuilder builder(op);
    results[0] = arith::SelectOp::create(builder, op.getLoc(), op.getMask(),
                                         results[0], op.getPassthru());
  }
  replaceOp(op, results);
  return success();
}

/// The view is one vector that spans the whole memref.
static LogicalResult expandTypeCast(vector::TypeCastOp op) {
  ElementBuilder builder(op, ElementBuilder::Form::Vector);
  SmallVector<Value> origin(op.getMemRefType().getRank(),
                            builder.getNumber(builder.getIndexType(), 0));
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    builder.setInsertionPoint(user);
    builder.setLoc(user->getLoc());
    Operation *access = nullptr;
    if (auto read = dyn_cast<memref::LoadOp>(user))
      access = vector::LoadOp::create(builder, cast<VectorType>(read.getType()),
                                      op.getMemref(), origin);
    else if (auto write = dyn_cast<memref::StoreOp>(user))
      access = vector::StoreOp::create(builder, write.getValue(),
                                       op.getMemref(), origin);
    if (!access || op.getType().getRank() != 0)
      return builder.emitError() << "the result of vector.type_cast can only "
                                    "be loaded and stored whole";
    replaceOp(user, access->getResults());
    if (failed(Expander(access, {}).run()))
      return failure();
  }
  op.erase();
  return success();
}

LogicalResult shader::expandVectorOp(Operation *op) {
  using namespace vector;
  // These only move elements, which --shader-split-vectors sees to.
  if (isa<BitCastOp, BroadcastOp, DeinterleaveOp, vector::ExtractOp,
          ExtractStridedSliceOp, FromElementsOp, vector::InsertOp,
          InsertStridedSliceOp, InterleaveOp, ShapeCastOp, ShuffleOp,
          ToElementsOp, TransposeOp>(op))
    return success();
  if (auto mask = dyn_cast<MaskOp>(op))
    return expandMasked(mask);
  if (auto typeCast = dyn_cast<TypeCastOp>(op))
    return expandTypeCast(typeCast);
  return Expander(op, {}).run();
}
