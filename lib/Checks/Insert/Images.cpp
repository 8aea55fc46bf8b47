// The coordinates, layer, level and sample of an access to one texel. Sampling
// is always defined, and has no check.

#include "Checker.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Report/Message.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::bounds;

/// The largest of VkSampleCountFlagBits.
constexpr int64_t kMostSamples = 64;

/// The operands that choose a texel. All but the first may be null.
struct Checker::Texel {
  Value coordinate;
  Value level = {}, offset = {}, sample = {};
};

namespace {
/// What OpTypeImage says.
struct Shape {
  explicit Shape(GenericType type) {
    auto number = [&](unsigned index) {
      return cast<IntegerAttr>(type.getOperands()[index]).getValue();
    };
    dim = cast<StringAttr>(type.getOperands()[1]).getValue();
    isArrayed = !number(3).isZero();
    isMultisampled = !number(4).isZero();
    hasLevels = number(5).isOne() && !isMultisampled && dim != "Buffer";
    axes = llvm::StringSwitch<unsigned>(dim)
               .Cases({"1D", "Buffer"}, 1)
               .Cases({"2D", "Cube", "Rect"}, 2)
               .Case("3D", 3)
               .Default(0);
  }

  StringRef dim;
  /// Without the layer; 0 if nothing may ask for the size.
  unsigned axes;
  bool isArrayed, isMultisampled;
  /// Whether Vulkan lets a shader ask for them.
  bool hasLevels;
};
} // namespace

/// The pointer that `image` was loaded through; null if that is not in sight.
static Value findPointer(Value image) {
  while (isOneOf(getOpcode(image.getDefiningOp()), Opcode::CopyObject,
                 Opcode::Image, Opcode::SampledImage))
    image = image.getDefiningOp()->getOperand(0);
  auto load = image.getDefiningOp<LoadOp>();
  return load ? load.getPointer() : Value();
}

static Value asNonUniform(Value value) {
  markNonUniform(value.getDefiningOp());
  return value;
}

/// The image to ask for its size. One that an index chooses is loaded anew as
/// NonUniform, whatever the program says of its own access: behind our branches
/// lavapipe would otherwise take the index of an inactive invocation.
static Value loadForQuery(Emitter &emit, Value image, Value pointer,
                          Type type) {
  Value source = pointer;
  while (source && getOpcode(source.getDefiningOp()) == Opcode::CopyObject)
    source = source.getDefiningOp()->getOperand(0);
  auto access = source ? source.getDefiningOp<AccessOp>() : AccessOp();
  bool isChosen = access && !access.getDynamicIndices().empty();
  if (!isChosen && image)
    return image;
  if (isChosen) {
    SmallVector<OpFoldResult> indices = access.getIndices();
    for (OpFoldResult &index : indices)
      if (auto value = dyn_cast<Value>(index))
        index = asNonUniform(
            emit.instr(value.getType(), Opcode::CopyObject, value));
    pointer = asNonUniform(emit.access(access.getBase(), indices));
  }
  Value loaded = emit.load(pointer);
  if (isNonUniform(pointer))
    asNonUniform(loaded);
  return loaded.getType() == type
             ? loaded
             : asNonUniform(emit.instr(type, Opcode::Image, loaded));
}

/// One size for each coordinate.
static Emitter::Values querySizes(Emitter &emit, Value image,
                                  const Shape &shape, Value level) {
  Type type = emit.getI32Type();
  if (unsigned rank = shape.axes + shape.isArrayed; rank > 1)
    type = VectorType::get(rank, type);
  Emitter::Values sizes = emit.split(
      shape.hasLevels ? emit.instr(type, Opcode::ImageQuerySizeLod,
                                   {image, level ? level : emit.i32(0)})
                      : emit.instr(type, Opcode::ImageQuerySize, image));
  // The third coordinate of a cube counts faces.
  if (shape.dim == "Cube" && shape.isArrayed)
    sizes.back() = emit.mul(sizes.back(), emit.i32(6));
  else if (shape.dim == "Cube")
    sizes.push_back(emit.i32(6));
  return sizes;
}

/// Only a null descriptor answers a query with zero, and any access to it is
/// defined.
static Value unlimitedIfNull(Emitter &emit, Value count) {
  return emit.select(emit.equal(count, emit.i32(0)), emit.i32(-1), count);
}

static bool mayBeNonzero(Value value) {
  if (auto cast = value ? value.getDefiningOp<CastOp>() : CastOp())
    value = cast.getSource();
  return value && !matchPattern(value, m_Zero());
}

void Checker::boundImageInstruction(InstrOp instr) {
  unsigned position = getOpcode(instr) == Opcode::ImageWrite ? 3 : 2;
  ArrayRef<Attribute> list = instr.getLayout()
                                 ? instr.getLayoutAttr().getValue()
                                 : ArrayRef<Attribute>();
  if (op->getNumOperands() < position ||
      !llvm::all_of(list.take_front(position), llvm::IsaPred<UnitAttr>))
    return leave(Gap::Unknown);
  auto mask = list.size() > position ? dyn_cast<StringAttr>(list[position])
                                     : StringAttr();
  SmallVector<StringRef> named;
  if (mask)
    mask.getValue().split(named, '|');

  // These are the lowest bits that such an instruction may have, in order.
  Texel texel{op->getOperand(1)};
  SmallVector<std::pair<Value *, unsigned>> taken{{&texel.coordinate, 1}};
  for (auto [name, part] : {std::pair{"Lod", &texel.level},
                            {"ConstOffset", &texel.offset},
                            {"Offset", &texel.offset},
                            {"Sample", &texel.sample}}) {
    if (!llvm::is_contained(named, name))
      continue;
    if (!isa<UnitAttr>(list[position + 1]))
      return leave(Gap::Unknown);
    *part = op->getOperand(position);
    taken.emplace_back(part, position++);
  }

  bool fetches =
      isOneOf(getOpcode(instr), Opcode::ImageFetch, Opcode::ImageSparseFetch);
  if (fetches && !policy.whole)
    return leave(Gap::Partial);
  boundTexel(op->getOperand(0), texel);
  for (auto [part, index] : taken)
    op->setOperand(index, *part);
}

Value Checker::boundTexelPointer(Operation *source) {
  if (source->getNumOperands() != 3)
    return {};
  Value image = boundPointer(source->getOperand(0));
  Texel texel{source->getOperand(1)};
  texel.sample = source->getOperand(2);
  boundTexel(image, texel);
  return cloneWith(source, {image, texel.coordinate, texel.sample});
}

/// Takes an image or a pointer to one, and puts the operands to use in `texel`.
void Checker::boundTexel(Value image, Texel &texel) {
  Value pointer = isa<PointerType>(image.getType())
                      ? std::exchange(image, Value())
                      : findPointer(image);
  Type type = image ? image.getType()
                    : cast<PointerType>(pointer.getType()).getPointee();
  if (getOpcode(type) != Opcode::TypeImage)
    return;
  Shape shape(cast<GenericType>(type));
  if (pointer && cast<PointerType>(pointer.getType()).getStorage() ==
                     spv::StorageClass::TileAttachmentQCOM)
    return leave(Gap::Image);
  bool choosesSample = shape.isMultisampled && mayBeNonzero(texel.sample);
  bool choosesLevel = mayBeNonzero(texel.level);
  if ((choosesSample || choosesLevel) && !policy.whole) {
    leave(Gap::Partial);
    choosesSample = choosesLevel = false;
  }

  std::string name = describe(
      Place(pointer ? getRootPointer(pointer) : image, symbols), "an image");
  bool isRobust =
      shape.dim == "Buffer" ? policy.robust.buffers : policy.robust.images;
  auto boundNumber = [&](Value &number, Value count, StringRef noun,
                         StringRef rest) {
    Value given = emit.signless(number);
    Subject subject{name, /*isDescriptorArray=*/false, isRobust,
                    (noun + " {} is out of bounds for " +
                     shaderdialect::report::escapeMessage(name) + rest)
                        .str()};
    if (Value safe = bound(given, count, subject); safe != given)
      number = emit.reinterpret(safe, number.getType());
  };
  if (shape.axes == 0) {
    if (choosesSample) {
      boundNumber(texel.sample, emit.i32(kMostSamples), "sample",
                  ": no image has more than {:u}");
      leave(Gap::Image);
    }
    return;
  }

  Value queried = loadForQuery(emit, image, pointer, type);
  auto count = [&](Opcode query) {
    return unlimitedIfNull(emit, emit.instr(emit.getI32Type(), query, queried));
  };
  Value level;
  Value levelExists;
  if (choosesLevel) {
    Value levels;
    if (shape.hasLevels) {
      levels = count(Opcode::ImageQueryLevels);
      boundNumber(texel.level, levels, "level", ", whose level count is {:u}");
    } else {
      leave(Gap::Image);
    }
    level = emit.resize(emit.signless(texel.level), emit.getI32Type(),
                        /*isSigned=*/true);
    // After a warning the op still runs, but its level has no size.
    if (levels && policy.checks && isRobust)
      levelExists = emit.below(level, levels);
  }
  auto boundAxes = [&] {
    Values sizes = querySizes(emit, queried, shape, level);
    for (auto [axis, size] : llvm::enumerate(sizes)) {
      if (level && !shape.hasLevels && axis < shape.axes) {
        Value least = emit.min(size, emit.i32(1));
        size = emit.max(emit.shr(size, emit.min(level, emit.i32(31))), least);
      }
      if (policy.whole)
        size = unlimitedIfNull(emit, size);
    }
    boundCoordinate(texel, sizes, name, isRobust);
  };
  if (levelExists)
    emit.ifThen(levelExists, boundAxes);
  else
    boundAxes();
  if (choosesSample)
    boundNumber(texel.sample, count(Opcode::ImageQuerySamples), "sample",
                ", whose sample count is {:u}");
}

void Checker::boundCoordinate(Texel &texel, ArrayRef<Value> sizes,
                              StringRef name, bool isRobust) {
  Value whole = emit.signless(texel.coordinate);
  Values parts = emit.split(whole);
  Values offsets =
      texel.offset ? emit.split(emit.signless(texel.offset)) : Values();
  bool changed = false;
  for (size_t axis = 0; axis < std::min(parts.size(), sizes.size()); ++axis) {
    Value index = parts[axis];
    Value offset;
    if (axis < offsets.size()) {
      offset = emit.resize(offsets[axis], index.getType(), /*isSigned=*/true);
      index = emit.add(index, offset);
    }
    Value safe = bound(index, sizes[axis],
                       {llvm::formatv("dimension {0} of {1}", axis, name),
                        /*isDescriptorArray=*/false, isRobust});
    if (safe == index)
      continue;
    changed = true;
    parts[axis] = offset ? emit.sub(safe, offset) : safe;
  }
  if (!changed)
    return;
  Value safe = parts.size() == 1
                   ? parts.front()
                   : ConstructOp::create(emit, whole.getType(), parts);
  texel.coordinate = emit.reinterpret(safe, texel.coordinate.getType());
}
