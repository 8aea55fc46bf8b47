// The operands that decide a branch or an address, or are stored for others to
// see.

#include "../Insert/Arithmetic.h"
#include "Program.h"
#include "Rules.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;
using spv::StorageClass;

namespace {
/// The operands of an OpTypeImage that say which components count.
struct ImageShape {
  StringRef dim, format;
  bool isArrayed;
};
} // namespace

static std::optional<ImageShape> getShape(Type type) {
  if (auto pointer = dyn_cast<PointerType>(type))
    type = pointer.getPointee();
  if (getOpcode(type) == Opcode::TypeSampledImage)
    if (auto image =
            dyn_cast<TypeAttr>(cast<GenericType>(type).getOperands()[0]))
      type = image.getValue();
  if (getOpcode(type) != Opcode::TypeImage)
    return std::nullopt;
  ArrayAttr operands = cast<GenericType>(type).getOperands();
  return ImageShape{cast<StringAttr>(operands[1]).getValue(),
                    cast<StringAttr>(operands[6]).getValue(),
                    !cast<IntegerAttr>(operands[3]).getValue().isZero()};
}

/// A coordinate may have more components than its image reads.
static unsigned countCoordinates(const ImageShape &shape, StringRef name) {
  if (shape.dim == "Cube")
    return 3 + (shape.isArrayed &&
                (name.contains("Sample") || name.contains("Gather")));
  return llvm::StringSwitch<unsigned>(shape.dim)
             .Cases({"2D", "Rect"}, 2)
             .Case("3D", 3)
             .Default(1) +
         (shape.isArrayed && !name.contains("QueryLod")) +
         name.contains("Proj");
}

/// A texel may have more components than its image keeps. An image of unknown
/// format has at least one.
static unsigned countChannels(StringRef format) {
  return llvm::StringSwitch<unsigned>(format)
      .StartsWith("Rgb", 4)
      .Case("R11fG11fB10f", 3)
      .StartsWith("Rg", 2)
      .Default(1);
}

static void addImageUses(Operation *op, const grammar::Instruction &info,
                         SmallVectorImpl<Use> &uses) {
  std::optional<ImageShape> shape = getShape(op->getOperand(0).getType());
  if (!shape || info.code == Opcode::SampledImage ||
      info.name.ends_with("QCOM"))
    return;
  uses.push_back({Use::Kind::Address, op->getOperand(1), nullptr,
                  countCoordinates(*shape, info.name)});
  if (info.code == Opcode::ImageWrite && op->getNumOperands() > 2)
    uses.push_back({Use::Kind::Store, op->getOperand(2), op->getOperand(0),
                    countChannels(shape->format)});
  // The level or the sample.
  if (isOneOf(info.code, Opcode::ImageFetch, Opcode::ImageRead))
    for (Value operand : op->getOperands().drop_front(2))
      if (operand.getType().isInteger())
        uses.push_back({Use::Kind::Address, operand});
}

/// A payload is only a copy, which the next stage may leave unread.
static bool isObserved(Value pointer) {
  auto type = dyn_cast<PointerType>(pointer.getType());
  return type &&
         llvm::is_contained({StorageClass::StorageBuffer, StorageClass::Uniform,
                             StorageClass::PhysicalStorageBuffer,
                             StorageClass::Image, StorageClass::Output},
                            type.getStorage());
}

SmallVector<Use, 2> undefined::getUses(Operation *op) {
  if (isa<scf::IfOp, scf::IndexSwitchOp, scf::ConditionOp, AssertOp, ExpectOp>(
          op))
    return {{Use::Kind::Branch, op->getOperand(0)}};
  if (isa<SubscriptOp, CheckIndexOp, ArrayLengthOp>(op))
    return {{Use::Kind::Address, op->getOperand(0)}};
  if ((checks::divides(op) || checks::isShift(op)) &&
      checks::takesIntegers(op, 2))
    return {{Use::Kind::Excused, op->getOperand(1)}};
  if (Touch touch = getTouch(op)) {
    SmallVector<Use, 2> uses{{Use::Kind::Address, touch.pointer}};
    if (touch.stored && isObserved(touch.pointer))
      uses.push_back({Use::Kind::Store, touch.stored, touch.pointer});
    return uses;
  }
  SmallVector<Use, 2> uses;
  Opcode code = getOpcode(op);
  if (code == Opcode::None || op->getNumOperands() < 2)
    return uses;
  const grammar::Instruction &info = grammar::getInstruction(code);
  if (info.category == "Image" || code == Opcode::ImageTexelPointer)
    addImageUses(op, info, uses);
  if (isOneOf(code, Opcode::SetMeshOutputsEXT, Opcode::EmitMeshTasksEXT))
    for (Value count : op->getOperands().take_front(3))
      uses.push_back({Use::Kind::Store, count});
  if (isOneOf(code, Opcode::CooperativeMatrixStoreKHR,
              Opcode::CooperativeMatrixStoreNV) &&
      isObserved(op->getOperand(0)))
    uses.push_back({Use::Kind::Store, op->getOperand(1), op->getOperand(0)});
  if (isa<InstrOp>(op))
    for (MemoryAccess access : getSemantics(op).accesses)
      if (isa<PointerType>(op->getOperand(access.operand).getType()))
        uses.push_back({Use::Kind::Address, op->getOperand(access.operand)});
  return uses;
}
