#include "Position.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

LogicalResult GlobalOp::verify() {
  if (getType().getStorage() == spv::StorageClass::Function)
    return emitOpError("cannot have the storage class Function");
  Attribute initializer = getInitializerAttr();
  if (initializer && !isa<FlatSymbolRefAttr>(initializer) &&
      !isConstantOf(initializer, getType().getPointee()))
    return emitOpError("has an initializer of another type");
  return verifyEnumerants([&] { return emitOpError(); }, "Decoration",
                          getDecorationsAttr());
}

LogicalResult AddressOfOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto global =
      symbols.lookupNearestSymbolFrom<GlobalOp>(*this, getGlobalAttr());
  if (!global || global.getType() != getType())
    return emitOpError() << "needs a shader.global of type " << getType();
  return success();
}

LogicalResult ViewOp::verify() {
  if (static_cast<int64_t>(getLayout().size()) != 1 + 2 * getType().getRank())
    return emitOpError(
        "needs an offset, and a size and a stride per dimension");
  return success();
}

LogicalResult VariableOp::verify() {
  if (getType().getStorage() != spv::StorageClass::Function)
    return emitOpError("must have the storage class Function");
  return success();
}

//===----------------------------------------------------------------------===//
// AccessOp
//===----------------------------------------------------------------------===//

void AccessOp::build(OpBuilder &builder, OperationState &state, Value base,
                     ArrayRef<OpFoldResult> indices, bool inBounds) {
  SmallVector<int64_t> constants;
  SmallVector<Value> dynamic;
  for (OpFoldResult index : indices) {
    if (auto value = dyn_cast<Value>(index)) {
      dynamic.push_back(value);
      constants.push_back(ShapedType::kDynamic);
    } else {
      constants.push_back(cast<IntegerAttr>(cast<Attribute>(index)).getInt());
    }
  }
  auto pointer = cast<PointerType>(base.getType());
  Type part = getTypeAt(pointer.getPointee(), constants);
  build(builder, state, PointerType::get(part, pointer.getStorage()), base,
        dynamic, constants, inBounds);
}

SmallVector<OpFoldResult> AccessOp::getIndices() {
  Builder builder(getContext());
  SmallVector<OpFoldResult> indices;
  auto dynamic = getDynamicIndices().begin();
  for (int64_t index : getStaticIndices()) {
    if (ShapedType::isDynamic(index))
      indices.push_back(*dynamic++);
    else
      indices.push_back(builder.getI64IntegerAttr(index));
  }
  return indices;
}

ParseResult AccessOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  OpAsmParser::UnresolvedOperand base;
  ParsedPosition position;
  SmallVector<Value> dynamic;
  PointerType type;
  if (parser.parseOperand(base) || position.parse(parser, &dynamic))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("in_bounds")))
    properties.in_bounds = parser.getBuilder().getUnitAttr();
  uint32_t stride = 0;
  if (succeeded(parser.parseOptionalKeyword("stride")) &&
      parser.parseInteger(stride))
    return failure();
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperand(base, type, state.operands))
    return failure();
  FailureOr<Type> part = position.resolve(parser, type.getPointee());
  if (failed(part))
    return failure();
  state.addOperands(dynamic);
  state.addTypes(
      PointerType::get(parser.getContext(), *part, type.getStorage(), stride));
  properties.static_indices =
      parser.getBuilder().getDenseI64ArrayAttr(position.getIndices());
  return success();
}

void AccessOp::print(OpAsmPrinter &printer) {
  printer << " " << getBase();
  printPosition(printer, getStaticIndices(), getDynamicIndices());
  if (getInBounds())
    printer << " in_bounds";
  if (uint32_t stride = getType().getStride())
    printer << " stride " << stride;
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
  printer << " : " << Type(getBase().getType());
}

LogicalResult AccessOp::verify() {
  size_t dynamic = llvm::count(getStaticIndices(), ShapedType::kDynamic);
  if (dynamic != getDynamicIndices().size())
    return emitOpError("has the wrong number of dynamic indices");
  PointerType base = getBase().getType();
  Type part = getTypeAt(base.getPointee(), getStaticIndices());
  if (getType().getPointee() != part ||
      getType().getStorage() != base.getStorage())
    return emitOpError("must point to the part that its indices choose");
  return success();
}

//===----------------------------------------------------------------------===//
// LoadOp, StoreOp, ArrayLengthOp and AtomicOp
//===----------------------------------------------------------------------===//

bool LoadOp::isVolatile() {
  ArrayAttr memory = getMemoryAttr();
  auto mask = memory && !memory.empty() ? dyn_cast<StringAttr>(memory[0])
                                        : StringAttr();
  return mask && mask.getValue().contains("Volatile");
}

void LoadOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get(), &getPointerMutable());
  if (isVolatile())
    effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult StoreOp::verify() {
  if (llvm::is_contained({spv::StorageClass::Input,
                          spv::StorageClass::PushConstant,
                          spv::StorageClass::UniformConstant},
                         getPointer().getType().getStorage()))
    return emitError("cannot store to memory that is read-only");
  return success();
}

LogicalResult ArrayLengthOp::verify() {
  Type type = getBuffer().getType().getPointee();
  if (auto buffer = dyn_cast<StructType>(type);
      buffer && !buffer.getMembers().empty())
    type = buffer.getMembers().back();
  auto array = dyn_cast<ArrayType>(type);
  if (!array || !array.isRuntime())
    return emitOpError("needs a struct that ends in a runtime array");
  return success();
}

StringRef AtomicOp::getInstruction() {
  // In the order of Combiner.
  constexpr std::array<StringRef, 9> names{"OpAtomicIAdd", "",
                                           "OpAtomicSMin", "OpAtomicUMin",
                                           "OpAtomicSMax", "OpAtomicUMax",
                                           "OpAtomicAnd",  "OpAtomicOr",
                                           "OpAtomicXor"};
  auto kind = static_cast<size_t>(getKind());
  return kind < names.size() ? names[kind] : "";
}

LogicalResult AtomicOp::verify() {
  if (getInstruction().empty())
    return emitError() << "Vulkan has no atomic '"
                       << stringifyCombiner(getKind()) << "' on integers";
  if (!llvm::is_contained({spv::StorageClass::StorageBuffer,
                           spv::StorageClass::Workgroup,
                           spv::StorageClass::TaskPayloadWorkgroupEXT},
                          getPointer().getType().getStorage()))
    return emitError(
        "an atomic needs a storage buffer, workgroup memory or a payload");
  return success();
}
