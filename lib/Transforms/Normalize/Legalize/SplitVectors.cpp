// First each op on a wide vector becomes scalar ops between a shader.extract
// and a shader.construct, while the types still tell the shapes. Then the types
// change everywhere at once.

#include "Elements.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Transforms/Legalize.h"
#include "SupportedTypes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::shader {
#define GEN_PASS_DEF_SPLITVECTORS
#include "ShaderDialect/Transforms/Legalize.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
namespace report = shaderdialect::report;

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

namespace {
/// Builds the elements of the results of one op, one result after the other.
class Splitter : ElementBuilder {
public:
  explicit Splitter(Operation *op) : ElementBuilder(op, Form::Array), op(op) {}

  LogicalResult run();

private:
  Elements gather(Value source, function_ref<void(Coordinates &)> toSource);
  OpFoldResult getSlot(ArrayRef<OpFoldResult> position, VectorType type);
  Value isSlot(Value slot, int64_t number);

  Elements splitElementwise();
  Elements split(vector::ExtractOp extract);
  Elements split(vector::InsertOp insert);
  Elements split(vector::BroadcastOp broadcast);
  Elements split(vector::TransposeOp transpose);
  Elements split(vector::ExtractStridedSliceOp slice);
  Elements split(vector::InsertStridedSliceOp slice);
  Elements split(vector::ShuffleOp shuffle);
  Elements split(vector::InterleaveOp interleave);
  Elements split(vector::DeinterleaveOp deinterleave);
  Elements split(vector::BitCastOp bitCast);

  Type getResultType() { return op->getResult(0).getType(); }
  Elements getPoison() {
    return Elements(
        countElements(getResultType()),
        ub::PoisonOp::create(*this, getElementTypeOrSelf(getResultType())));
  }

  Operation *op;
};
} // namespace

Elements Splitter::splitElementwise() {
  int64_t count = countElements(getResultType());
  Elements elements(count * op->getNumResults());
  for (int64_t position : llvm::seq(count)) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return getElement(operand, position);
    });
    Operation *scalar = clone(*op);
    scalar->setLoc(getLoc());
    scalar->setOperands(operands);
    for (OpResult result : scalar->getResults()) {
      result.setType(getElementTypeOrSelf(result));
      elements[result.getResultNumber() * count + position] = result;
    }
  }
  return elements;
}

/// Takes each element of the result from where `toSource` moves it.
Elements Splitter::gather(Value source,
                          function_ref<void(Coordinates &)> toSource) {
  Elements elements;
  for (Coordinates &at : getAllCoordinates(getShapeOf(getResultType()))) {
    toSource(at);
    elements.push_back(
        getElement(source, flatten(at, getShapeOf(source.getType()))));
  }
  return elements;
}

/// The number of the part at `position`, among all parts of its size; null if
/// the position is poison.
OpFoldResult Splitter::getSlot(ArrayRef<OpFoldResult> position,
                               VectorType type) {
  ArrayRef<int64_t> shape = type.getShape().take_front(position.size());
  if (llvm::any_of(position, [](OpFoldResult coordinate) {
        return isa<Attribute>(coordinate) &&
               *getConstantIntValue(coordinate) < 0;
      }))
    return {};
  if (llvm::all_of(position, llvm::IsaPred<Attribute>))
    return getI64IntegerAttr(flatten(*getConstantIntValues(position), shape));

  Type word = getI32Type();
  Value slot;
  for (auto [coordinate, size] : llvm::zip(position, shape)) {
    Value length = getNumber(word, size);
    Value index = dyn_cast<Value>(coordinate);
    if (index) {
      auto cast = index.getDefiningOp<arith::IndexCastUIOp>();
      index = cast && cast.getIn().getType() == word
                  ? cast.getIn()
                  : arith::IndexCastUIOp::create(*this, word, index);
      index = SubscriptOp::create(*this, index, length, "a vector");
    } else {
      index = getNumber(word, *getConstantIntValue(coordinate));
    }
    slot = slot ? arith::AddIOp::create(
                      *this, arith::MulIOp::create(*this, slot, length), index)
                : index;
  }
  return slot;
}

Value Splitter::isSlot(Value slot, int64_t number) {
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::eq, slot,
                               getNumber(slot.getType(), number));
}

Elements Splitter::split(vector::ExtractOp extract) {
  VectorType type = extract.getSourceVectorType();
  OpFoldResult slot = getSlot(extract.getMixedPosition(), type);
  if (!slot)
    return getPoison();
  int64_t size = countElements(getResultType());
  auto getPart = [&](int64_t number) {
    return llvm::map_to_vector(llvm::seq(size), [&](int64_t offset) {
      return getElement(extract.getSource(), number * size + offset);
    });
  };
  if (isa<Attribute>(slot))
    return getPart(*getConstantIntValue(slot));
  Elements elements = getPart(0);
  for (int64_t number = 1; number * size < type.getNumElements(); ++number) {
    Value isChosen = isSlot(cast<Value>(slot), number);
    Elements part = getPart(number);
    for (auto [element, other] : llvm::zip(elements, part))
      element = arith::SelectOp::create(*this, isChosen, other, element);
  }
  return elements;
}

Elements Splitter::split(vector::InsertOp insert) {
  VectorType type = insert.getDestVectorType();
  OpFoldResult slot = getSlot(insert.getMixedPosition(), type);
  if (!slot)
    return getPoison();
  Elements part = unpack(insert.getValueToStore());
  Elements elements = unpack(insert.getDest());
  auto size = static_cast<int64_t>(part.size());
  if (isa<Attribute>(slot)) {
    llvm::copy(part, elements.begin() + *getConstantIntValue(slot) * size);
    return elements;
  }
  for (int64_t number = 0; number * size < type.getNumElements(); ++number) {
    Value isChosen = isSlot(cast<Value>(slot), number);
    for (auto [other, element] :
         llvm::zip(part, llvm::drop_begin(elements, number * size)))
      element = arith::SelectOp::create(*this, isChosen, other, element);
  }
  return elements;
}

Elements Splitter::split(vector::BroadcastOp broadcast) {
  ArrayRef<int64_t> shape = getShapeOf(broadcast.getSourceType());
  return gather(broadcast.getSource(), [&](Coordinates &at) {
    at.erase(at.begin(), at.end() - shape.size());
    for (auto [coordinate, size] : llvm::zip(at, shape))
      coordinate %= size;
  });
}

Elements Splitter::split(vector::TransposeOp transpose) {
  return gather(transpose.getVector(), [&](Coordinates &at) {
    const Coordinates target = at;
    for (auto [axis, coordinate] :
         llvm::zip(transpose.getPermutation(), target))
      at[axis] = coordinate;
  });
}

/// The verifiers allow no stride but 1.
static void addOffsets(Coordinates &at, ArrayAttr offsets) {
  for (auto [coordinate, offset] : llvm::zip(at, offsets))
    coordinate += cast<IntegerAttr>(offset).getInt();
}

Elements Splitter::split(vector::ExtractStridedSliceOp slice) {
  return gather(slice.getSource(),
                [&](Coordinates &at) { addOffsets(at, slice.getOffsets()); });
}

Elements Splitter::split(vector::InsertStridedSliceOp slice) {
  ArrayRef<int64_t> shape = slice.getDestVectorType().getShape();
  Elements elements = unpack(slice.getDest());
  int64_t position = 0;
  for (Coordinates &at :
       getAllCoordinates(slice.getSourceVectorType().getShape())) {
    at.insert(at.begin(), shape.size() - at.size(), 0);
    addOffsets(at, slice.getOffsets());
    elements[flatten(at, shape)] =
        getElement(slice.getValueToStore(), position++);
  }
  return elements;
}

Elements Splitter::split(vector::ShuffleOp shuffle) {
  int64_t size = ShapedType::getNumElements(
      shuffle.getResultVectorType().getShape().drop_front());
  int64_t inFirst = countElements(shuffle.getV1().getType());
  Elements elements;
  for (int64_t row : shuffle.getMask()) {
    // Any row will do for a poison position.
    int64_t start = std::max<int64_t>(row, 0) * size;
    for (int64_t position : llvm::seq(start, start + size))
      elements.push_back(position < inFirst
                             ? getElement(shuffle.getV1(), position)
                             : getElement(shuffle.getV2(), position - inFirst));
  }
  return elements;
}

Elements Splitter::split(vector::InterleaveOp interleave) {
  return llvm::map_to_vector(
      llvm::seq(countElements(getResultType())), [&](int64_t position) {
        return getElement(interleave->getOperand(position % 2), position / 2);
      });
}

Elements Splitter::split(vector::DeinterleaveOp deinterleave) {
  int64_t count = countElements(getResultType());
  return llvm::map_to_vector(llvm::seq(2 * count), [&](int64_t position) {
    return getElement(deinterleave.getSource(),
                      position % count * 2 + position / count);
  });
}

/// The first element has the lowest bits.
Elements Splitter::split(vector::BitCastOp bitCast) {
  auto reinterpret = [&](Value value, Type type) -> Value {
    Type signless = getSignless(type);
    if (Type from = getSignless(value.getType()); from != value.getType())
      value = CastOp::create(*this, from, value);
    if (value.getType() != signless)
      value = arith::BitcastOp::create(*this, signless, value);
    return signless == type ? value : CastOp::create(*this, type, value);
  };
  Type target = getElementTypeOrSelf(getResultType());
  unsigned from = bitCast.getSourceVectorType().getElementTypeBitWidth();
  unsigned to = target.getIntOrFloatBitWidth();
  Type bits = getIntegerType(to);
  Elements elements;
  int64_t filled = 0;
  for (Value source : unpack(bitCast.getSource())) {
    if (from == to) {
      elements.push_back(source);
      continue;
    }
    source = reinterpret(source, getIntegerType(from));
    if (from > to) {
      for (int64_t shift = 0; shift < from; shift += to)
        elements.push_back(arith::TruncIOp::create(
            *this, bits,
            arith::ShRUIOp::create(*this, source,
                                   getNumber(source.getType(), shift))));
      continue;
    }
    Value piece = arith::ExtUIOp::create(*this, bits, source);
    if (filled == 0)
      elements.push_back(piece);
    else
      elements.back() = arith::OrIOp::create(
          *this, elements.back(),
          arith::ShLIOp::create(*this, piece, getNumber(bits, filled)));
    filled = (filled + from) % to;
  }
  for (Value &element : elements)
    element = reinterpret(element, target);
  return elements;
}

/// Erases `op`, and the wide vectors and positions that only it used.
static void eraseWithOperands(Operation *op) {
  SetVector<Operation *> sources;
  for (Value operand : op->getOperands())
    if (Operation *source = operand.getDefiningOp();
        isa_and_present<ConstructOp, arith::IndexCastUIOp>(source) &&
        (isWideVector(operand.getType()) || operand.getType().isIndex()))
      sources.insert(source);
  op->erase();
  for (Operation *source : sources)
    if (source->use_empty())
      source->erase();
}

LogicalResult Splitter::run() {
  using namespace vector;
  Elements elements =
      llvm::TypeSwitch<Operation *, Elements>(op)
          .Case<vector::ExtractOp, vector::InsertOp, BroadcastOp, TransposeOp,
                ExtractStridedSliceOp, InsertStridedSliceOp, ShuffleOp,
                InterleaveOp, DeinterleaveOp, BitCastOp>(
              [&](auto typed) { return split(typed); })
          .Case<ShapeCastOp, ToElementsOp>(
              [&](Operation *) { return unpack(op->getOperand(0)); })
          .Case([&](FromElementsOp) { return Elements(op->getOperands()); })
          .Default([&](Operation *) {
            bool isElementwise =
                op->hasTrait<OpTrait::Elementwise>() || isa<CastOp>(op);
            return isElementwise ? splitElementwise() : Elements();
          });
  if (elements.empty())
    return emitError() << "'" << op->getName()
                       << "' cannot be compiled for vectors of this shape";
  ArrayRef<Value> rest = elements;
  setLoc(op->getLoc());
  for (Value result : op->getResults()) {
    int64_t count = countElements(result.getType());
    result.replaceAllUsesWith(pack(result.getType(), rest.take_front(count)));
    rest = rest.drop_front(count);
  }
  eraseWithOperands(op);
  return success();
}

/// Gives each element of a wide vector a placeholder of its own.
template <typename Op>
static void splitMessage(Op op) {
  ElementBuilder builder(op, ElementBuilder::Form::Array);
  report::ParsedMessage parsed = report::parseMessage(op.getMessage());
  std::string message = report::escapeMessage(parsed.texts.front());
  Elements values;
  for (auto [value, specifier, text] : llvm::zip(
           op.getValues(), parsed.specifiers, llvm::drop_begin(parsed.texts))) {
    if (isWideVector(value.getType())) {
      llvm::append_range(values, builder.unpack(value));
      SmallVector<std::string> all(countElements(value.getType()),
                                   specifier.spell());
      std::string list = llvm::join(all, ", ");
      message += specifier.isBare ? list : "(" + list + ")";
    } else {
      values.push_back(value);
      message += specifier.spell();
    }
    message += report::escapeMessage(text);
  }
  op.setMessage(message);
  op.getValuesMutable().assign(values);
}

static bool needsSplitting(Operation *op) {
  using namespace vector;
  if (isa<DeinterleaveOp, ExtractStridedSliceOp, InsertStridedSliceOp,
          InterleaveOp, ShapeCastOp, TransposeOp>(op))
    return true;
  if (llvm::none_of(op->getOperandTypes(), isWideVector) &&
      llvm::none_of(op->getResultTypes(), isWideVector))
    return false;
  // Any other op only carries the value, and can as well carry an array.
  return isa_and_present<VectorDialect>(op->getDialect()) ||
         op->hasTrait<OpTrait::Elementwise>() ||
         isa<CastOp, InstrOp, TerminateOp, SubscriptOp, CheckIndexOp, AbortOp,
             AssertOp, ExpectOp, shader::PrintOp>(op);
}

static LogicalResult splitOp(Operation *op) {
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<AbortOp, AssertOp, ExpectOp, PrintOp>([](auto typed) {
        splitMessage(typed);
        return success();
      })
      .Default([](Operation *other) { return Splitter(other).run(); });
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// The array for a wide vector. Where memory has an explicit layout, its
/// elements are packed as the vector's were.
static Type toArray(Type type, bool hasLayout) {
  if (!isWideVector(type))
    return type;
  auto vector = cast<VectorType>(type);
  return ArrayType::get(vector.getElementType(), vector.getNumElements(),
                        hasLayout ? vector.getElementTypeBitWidth() / 8 : 0);
}

static void retype(ModuleOp module) {
  MLIRContext *context = module.getContext();
  AttrTypeReplacer replacer;
  replacer.addReplacement([](VectorType type) { return toArray(type, false); });
  replacer.addReplacement([&](ArrayType type) -> Type {
    return ArrayType::get(context, toArray(type.getElement(), type.getStride()),
                          type.getLength(), type.getStride());
  });
  replacer.addReplacement([&](StructType type) -> Type {
    SmallVector<Type> members;
    for (auto [member, decorations] :
         llvm::zip(type.getMembers(), type.getMemberDecorations()))
      members.push_back(toArray(member, decorations.contains("Offset")));
    return StructType::get(context, type.getLabel(), members,
                           type.getMemberNames(), type.getMemberDecorations(),
                           type.getDecorations());
  });
  replacer.addReplacement([&](PointerType type) -> Type {
    using Storage = spv::StorageClass;
    bool hasLayout = llvm::is_contained(
        {Storage::StorageBuffer, Storage::PhysicalStorageBuffer,
         Storage::Uniform, Storage::PushConstant},
        type.getStorage());
    return PointerType::get(context, toArray(type.getPointee(), hasLayout),
                            type.getStorage(), type.getStride());
  });
  replacer.addReplacement([](DenseElementsAttr value) -> Attribute {
    if (!isWideVector(value.getType()))
      return value;
    return value.reshape(
        RankedTensorType::get(value.getNumElements(), value.getElementType()));
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// `array` with the stride of `type`.
static Value withType(OpBuilder &builder, Location loc, Value array,
                      Type type) {
  auto parts = llvm::map_to_vector(
      llvm::seq<int64_t>(*getPartCount(type)), [&](int64_t position) {
        return builder.createOrFold<ExtractOp>(loc, array, ArrayRef(position));
      });
  return ConstructOp::create(builder, loc, type, parts);
}

static Type getPartAt(Type type, ArrayRef<int64_t> position) {
  for (int64_t index : position)
    type = getPartType(type, index);
  return type;
}

/// A value that was a wide vector has no stride, so it is copied on its way to
/// and from a place that has one.
static void reconcileStrides(Operation *op) {
  OpBuilder builder(op);
  auto takes = [&](OpOperand &operand, Type type) {
    if (operand.get().getType() != type)
      operand.set(withType(builder, op->getLoc(), operand.get(), type));
  };
  auto gives = [&](Type type) {
    Value result = op->getResult(0);
    Type expected = result.getType();
    if (expected == type)
      return;
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    result.setType(type);
    builder.setInsertionPointAfter(op);
    Value copy = withType(builder, op->getLoc(), result, expected);
    for (OpOperand *use : uses)
      use->set(copy);
  };
  if (auto load = dyn_cast<LoadOp>(op))
    gives(load.getPointer().getType().getPointee());
  else if (auto store = dyn_cast<StoreOp>(op))
    takes(store.getValueMutable(), store.getPointer().getType().getPointee());
  else if (auto extract = dyn_cast<ExtractOp>(op))
    gives(getPartAt(extract.getComposite().getType(), extract.getPosition()));
  else if (auto insert = dyn_cast<InsertOp>(op))
    takes(insert.getPartMutable(),
          getPartAt(insert.getType(), insert.getPosition()));
  else if (auto construct = dyn_cast<ConstructOp>(op))
    for (OpOperand &part : op->getOpOperands())
      takes(part, getPartType(construct.getType(), part.getOperandNumber()));
}

/// A uniform buffer pads each element of an array to 16 bytes, and a stage's
/// input or output gives each a location.
static LogicalResult verifyPlaces(ModuleOp module) {
  using Storage = spv::StorageClass;
  Operation *op = findType(module, [](Type type) {
    auto pointer = dyn_cast<PointerType>(type);
    return pointer &&
           llvm::is_contained(
               {Storage::Uniform, Storage::Input, Storage::Output},
               pointer.getStorage()) &&
           pointer
               .walk([](VectorType vector) {
                 return WalkResult(failure(isWideVector(vector)));
               })
               .wasInterrupted();
  });
  if (!op)
    return success();
  return emitError(op->getLoc())
         << "a vector in a uniform buffer, an input or an output must have two "
            "to four elements";
}

/// Leaves each constant vector dense, and each wide one in a shader.constant.
static LogicalResult prepareConstant(arith::ConstantOp op) {
  auto value = dyn_cast<ElementsAttr>(op.getValue());
  if (!value)
    return success();
  DenseElementsAttr dense = getDense(value);
  if (!dense)
    return emitError(op.getLoc())
           << "write the elements of this constant as dense<...>";
  op.setValueAttr(dense);
  if (isWideVector(op.getType()))
    IRRewriter(op).replaceOpWithNewOp<shader::ConstantOp>(op, op.getType(),
                                                          dense);
  return success();
}

static LogicalResult splitVectors(ModuleOp module) {
  if (failed(verifyTypesAreSupported(module)))
    return failure();
  bool hasWide = findType(module, isWideVector) != nullptr;
  if (hasWide && failed(verifyPlaces(module)))
    return failure();
  // A walk may erase the op that it visits, and any that it has left behind.
  auto visit = [](Operation *op) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      return WalkResult(prepareConstant(constant));
    return WalkResult(needsSplitting(op) ? splitOp(op) : success());
  };
  if (module.walk(visit).wasInterrupted())
    return failure();
  if (!hasWide)
    return success();
  module.walk([](Operation *op) {
    if (isa<ConstructOp, shader::ConstantOp, ub::PoisonOp>(op) &&
        op->use_empty() && isWideVector(op->getResult(0).getType()))
      op->erase();
  });
  retype(module);
  module.walk(reconcileStrides);
  return success();
}

namespace {
struct SplitVectorsPass : shader::impl::SplitVectorsBase<SplitVectorsPass> {
  void runOnOperation() override {
    if (failed(splitVectors(getOperation())))
      signalPassFailure();
  }
};
} // namespace
