#include "Features.h"
#include "ShaderDialect/IR/Semantics.h"
#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;
using namespace mlir::shader;

using spv::Capability;
using spv::StorageClass;

static const grammar::Enumerant &getCapability(uint32_t value) {
  return *grammar::findEnumerant("Capability", value);
}

Features::Features(TargetAttr target, bool imported, const Location &current)
    : current(current), version(0x10000 | target.getSpirv() << 8),
      isImported(imported && target.getCapabilities()) {
  if (!isImported)
    given.insert(static_cast<uint32_t>(Capability::Shader));
  if (ArrayAttr names = target.getCapabilities())
    for (StringRef name : names.getAsValueRange<StringAttr>())
      given.insert(grammar::findEnumerant("Capability", name)->value);
  for (uint32_t capability : given)
    addCapability(capability);
  if (ArrayAttr names = target.getExtensions())
    for (StringRef name : names.getAsValueRange<StringAttr>())
      addExtension(name);
}

//===----------------------------------------------------------------------===//
// The grammar's requirements
//===----------------------------------------------------------------------===//

void Features::addCapability(uint32_t capability) {
  if (!needed.insert(capability).second)
    return;
  origins.try_emplace(capability, current);
  SmallVector<uint32_t> pending(
      getCapability(capability).requirements.capabilities);
  while (!pending.empty()) {
    uint32_t next = pending.pop_back_val();
    if (implied.insert(next).second)
      llvm::append_range(pending,
                         getCapability(next).requirements.capabilities);
  }
}

void Features::add(Capability capability) {
  addCapability(static_cast<uint32_t>(capability));
}

void Features::addUnlessImported(Capability capability) {
  if (!isImported)
    add(capability);
}

bool Features::has(Capability capability) const {
  auto value = static_cast<uint32_t>(capability);
  return needed.count(value) != 0 || implied.count(value) != 0;
}

bool Features::add(const grammar::Requirements &requirements) {
  bool isCore = requirements.version <= version;
  if (requirements.capabilities.size() == 1)
    addCapability(requirements.capabilities.front());
  if (requirements.capabilities.size() > 1 ||
      (!isCore && !requirements.extensions.empty()))
    choices.try_emplace(&requirements, current);
  // An enumerant that states no need comes with the instruction that takes it.
  return version <= requirements.lastVersion &&
         (isCore || requirements.version == grammar::kNoVersion ||
          !requirements.extensions.empty() ||
          !requirements.capabilities.empty());
}

/// Lower is better: core, then an extension of Khronos, then a vendor's.
unsigned Features::getRank(uint32_t capability) const {
  const grammar::Enumerant &info = getCapability(capability);
  if (info.name == "Kernel" || info.name == "Addresses")
    return 3;
  if (info.requirements.version <= version)
    return 0;
  if (info.requirements.extensions.empty())
    return 3;
  return info.name.ends_with("NV") || info.name.ends_with("INTEL") ? 2 : 1;
}

static unsigned getExtensionRank(StringRef name) {
  if (name.starts_with("SPV_KHR_"))
    return 0;
  return name.starts_with("SPV_EXT_") ? 1 : 2;
}

std::optional<std::pair<StringRef, Location>> Features::resolve() {
  addArithmetic({0, {}, static_cast<uint8_t>(declaredNarrow & ~storedNarrow)});
  // A narrow choice may settle a wider one, but not the other way round.
  std::multimap<size_t, const grammar::Requirements *> ordered;
  for (const grammar::Requirements *choice : choices.keys())
    ordered.emplace(choice->capabilities.size(), choice);
  for (const grammar::Requirements *choice : llvm::make_second_range(ordered)) {
    if (!choice->capabilities.empty() &&
        llvm::none_of(choice->capabilities, [&](uint32_t capability) {
          return has(static_cast<Capability>(capability));
        })) {
      uint32_t best =
          *llvm::min_element(choice->capabilities, [&](uint32_t a, uint32_t b) {
            return getRank(a) < getRank(b);
          });
      origins.try_emplace(best, choices.find(choice)->second);
      addCapability(best);
    }
  }

  SmallVector<const grammar::Requirements *> items;
  for (uint32_t capability : needed) {
    if (getRank(capability) == 3)
      return std::pair(getCapability(capability).name, origins.at(capability));
    items.push_back(&getCapability(capability).requirements);
  }
  llvm::append_range(items, choices.keys());
  for (const grammar::Requirements *item : items)
    if (item->version > version && !item->extensions.empty() &&
        llvm::none_of(item->extensions, [&](StringRef name) {
          return extensions.count(name.str());
        }))
      addExtension(
          *llvm::min_element(item->extensions, [](StringRef a, StringRef b) {
            return getExtensionRank(a) < getExtensionRank(b);
          }));
  return std::nullopt;
}

SmallVector<uint32_t> Features::getCapabilities() const {
  return llvm::filter_to_vector(needed, [&](uint32_t capability) {
    return given.count(capability) != 0 || implied.count(capability) == 0;
  });
}

//===----------------------------------------------------------------------===//
// Types and variables
//===----------------------------------------------------------------------===//

namespace {
/// The operands of an OpTypeImage.
struct Image {
  static std::optional<Image> get(Type type) {
    auto generic = dyn_cast<GenericType>(getShaderSpelling(type));
    if (getOpcode(generic) != Opcode::TypeImage)
      return std::nullopt;
    ArrayAttr operands = generic.getOperands();
    auto is = [&](unsigned index, uint64_t value) {
      auto number = dyn_cast<IntegerAttr>(operands[index]);
      return number && number.getValue() == value;
    };
    auto texel = dyn_cast<TypeAttr>(operands[0]);
    return Image{cast<StringAttr>(operands[1]).getValue(),
                 texel && texel.getValue().isInteger(64),
                 is(3, 1),
                 is(4, 1),
                 is(5, 2),
                 cast<StringAttr>(operands[6]) != "Unknown"};
  }

  StringRef dim;
  bool isWide, isArrayed, isMultisampled, isStorage, hasFormat;
};
} // namespace

void Features::addImage(GenericType type) {
  std::optional<Image> image = Image::get(type);
  if (!image || isImported)
    return;
  if (image->isWide)
    add(Capability::Int64ImageEXT);
  if (image->dim == "Cube" && image->isArrayed)
    add(image->isStorage ? Capability::ImageCubeArray
                         : Capability::SampledCubeArray);
  if (!image->isStorage || image->dim == "SubpassData")
    return;
  if (image->dim == "1D")
    add(Capability::Image1D);
  if (image->dim == "Buffer")
    add(Capability::ImageBuffer);
  if (image->dim == "Rect")
    add(Capability::ImageRect);
  if (image->isMultisampled)
    add(Capability::StorageImageMultisample);
  if (image->isMultisampled && image->isArrayed)
    add(Capability::ImageMSArray);
}

void Features::addArithmetic(const TypeInfo &type) {
  if (type.narrow & kInt8)
    add(Capability::Int8);
  if (type.narrow & kInt16)
    add(Capability::Int16);
  if (type.narrow & kFloat16)
    add(Capability::Float16);
}

void Features::addStorage(StorageClass storage, uint8_t narrow) {
  auto need = [&](Capability bytes, Capability halves) {
    if (narrow & kInt8) {
      addUnlessImported(bytes);
      storedNarrow |= has(bytes) ? kInt8 : 0;
    }
    if (narrow & (kInt16 | kFloat16)) {
      addUnlessImported(halves);
      storedNarrow |= has(halves) ? kInt16 | kFloat16 : 0;
    }
  };
  switch (storage) {
  case StorageClass::StorageBuffer:
  case StorageClass::PhysicalStorageBuffer:
    return need(Capability::StorageBuffer8BitAccess,
                Capability::StorageBuffer16BitAccess);
  case StorageClass::Uniform:
    return need(Capability::UniformAndStorageBuffer8BitAccess,
                Capability::UniformAndStorageBuffer16BitAccess);
  case StorageClass::PushConstant:
    return need(Capability::StoragePushConstant8,
                Capability::StoragePushConstant16);
  case StorageClass::Input:
  case StorageClass::Output:
    return need(Capability::Int8, Capability::StorageInputOutput16);
  default:
    return addArithmetic({0, {}, narrow});
  }
}

void Features::addType(const TypeInfo &info, const TypeInfo &pointee) {
  declaredNarrow |= info.narrow;
  Type type = info.type;
  if (type.isInteger(64))
    add(Capability::Int64);
  else if (type.isF64())
    add(Capability::Float64);
  else if (auto generic = dyn_cast<GenericType>(type))
    addImage(generic);
  else if (auto pointer = dyn_cast<PointerType>(type);
           pointer &&
           pointer.getStorage() == StorageClass::PhysicalStorageBuffer)
    addStorage(pointer.getStorage(), pointee.narrow);
}

static bool isStructWith(Type type, StringRef decoration) {
  auto record = dyn_cast<StructType>(getShaderSpelling(type));
  return record && record.getDecorations().contains(decoration);
}

static bool holdsDescriptors(StorageClass storage) {
  return storage == StorageClass::UniformConstant ||
         storage == StorageClass::Uniform ||
         storage == StorageClass::StorageBuffer;
}

void Features::addVariable(PointerType type, const TypeInfo &pointee) {
  StorageClass storage = type.getStorage();
  Type element = pointee.type;
  if (auto array = dyn_cast<ArrayType>(element);
      array && holdsDescriptors(storage)) {
    element = array.getElement();
    if (array.isRuntime())
      add(Capability::RuntimeDescriptorArray);
  }
  // StorageBuffer8BitAccess, unlike its 16-bit kin, does not cover BufferBlock.
  if (storage == StorageClass::Uniform &&
      isStructWith(element, "BufferBlock")) {
    addStorage(storage, pointee.narrow & kInt8);
    return addStorage(StorageClass::StorageBuffer, pointee.narrow & ~kInt8);
  }
  if (storage != StorageClass::Workgroup || !isStructWith(element, "Block"))
    return addStorage(storage, pointee.narrow);
  add(Capability::WorkgroupMemoryExplicitLayoutKHR);
  if (pointee.narrow & kInt8)
    add(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR);
  if (pointee.narrow & (kInt16 | kFloat16))
    add(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR);
}

bool Features::addChoice(const TypeInfo &type) {
  addArithmetic(type);
  auto pointer = dyn_cast_if_present<PointerType>(type.type);
  if (pointer && pointer.getStorage() == StorageClass::StorageBuffer)
    add(Capability::VariablePointersStorageBuffer);
  else if (pointer && pointer.getStorage() == StorageClass::Workgroup)
    add(Capability::VariablePointers);
  // An imported module may have a vendor's capability that allows more.
  else if (isa_and_present<PointerType, GenericType>(type.type))
    return isImported || isStorable(type.type);
  return true;
}

void Features::addBuiltin(StringRef name, spv::ExecutionModel model) {
  if ((name != "Layer" && name != "ViewportIndex") || isImported ||
      (model != spv::ExecutionModel::Vertex &&
       model != spv::ExecutionModel::TessellationEvaluation))
    return;
  if (version < 0x10500)
    add(Capability::ShaderViewportIndexLayerEXT);
  else
    add(name == "Layer" ? Capability::ShaderLayer
                        : Capability::ShaderViewportIndex);
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

void Features::addScope(uint32_t scope) {
  if (has(Capability::VulkanMemoryModel) &&
      static_cast<spv::Scope>(scope) == spv::Scope::Device)
    add(Capability::VulkanMemoryModelDeviceScope);
}

void Features::addDescriptorAccess(PointerType base, const ValueInfo &index,
                                   bool isNonUniform) {
  if (!holdsDescriptors(base.getStorage()) || index.isConstant || isImported)
    return;
  auto array = dyn_cast<ArrayType>(getShaderSpelling(base.getPointee()));
  if (!array)
    return;
  Type element = getShaderSpelling(array.getElement());
  StringRef kind;
  if (isStructWith(element, "Block") || isStructWith(element, "BufferBlock")) {
    kind = base.getStorage() == StorageClass::Uniform &&
                   isStructWith(element, "Block")
               ? "UniformBuffer"
               : "StorageBuffer";
  } else if (auto generic = dyn_cast<GenericType>(element)) {
    Opcode opcode = getOpcode(generic);
    std::optional<Image> image = Image::get(element);
    if (opcode == Opcode::TypeSampler || opcode == Opcode::TypeSampledImage)
      kind = "SampledImage";
    else if (image && image->dim == "SubpassData")
      kind = "InputAttachment";
    else if (image && image->dim == "Buffer")
      kind = image->isStorage ? "StorageTexelBuffer" : "UniformTexelBuffer";
    else if (image)
      kind = image->isStorage ? "StorageImage" : "SampledImage";
  }
  if (kind.empty())
    return;
  StringRef how =
      isNonUniform ? "ArrayNonUniformIndexing" : "ArrayDynamicIndexing";
  addCapability(
      grammar::findEnumerant("Capability", (kind + how).str())->value);
}

void Features::addAtomic(spv::Op opcode, Type type) {
  if (type.isInteger(64))
    add(Capability::Int64Atomics);
  auto byWidth = [&](Capability half, Capability single, Capability wide) {
    if (type.isF16() || type.isF32() || type.isF64())
      add(type.isF16() ? half : type.isF32() ? single : wide);
  };
  if (opcode == spv::Op::OpAtomicFAddEXT)
    byWidth(Capability::AtomicFloat16AddEXT, Capability::AtomicFloat32AddEXT,
            Capability::AtomicFloat64AddEXT);
  if (opcode == spv::Op::OpAtomicFMinEXT || opcode == spv::Op::OpAtomicFMaxEXT)
    byWidth(Capability::AtomicFloat16MinMaxEXT,
            Capability::AtomicFloat32MinMaxEXT,
            Capability::AtomicFloat64MinMaxEXT);
}

void Features::addImageAccess(const GenericForm &form, Type type) {
  std::optional<Image> image = Image::get(type);
  if (image && !image->hasFormat && image->dim != "SubpassData")
    addUnlessImported(form.instruction->code == Opcode::ImageWrite
                          ? Capability::StorageImageWriteWithoutFormat
                          : Capability::StorageImageReadWithoutFormat);
}

/// Whether the storage capabilities alone allow the instruction on `type`.
static bool onlyMoves(spv::Op opcode, Type type) {
  return !isa<StructType, ArrayType>(type) &&
         llvm::is_contained({spv::Op::OpLoad, spv::Op::OpStore,
                             spv::Op::OpCopyObject, spv::Op::OpFConvert,
                             spv::Op::OpSConvert, spv::Op::OpUConvert},
                            opcode);
}

/// For a cast, spirv-val counts the numbers that a pointer leads to as its own.
static uint8_t findNarrowBehind(Type pointer) {
  uint8_t narrow = 0;
  pointer.walk([&](Type type) {
    narrow |= (type.isInteger(8) ? kInt8 : 0) |
              (type.isInteger(16) ? kInt16 : 0) | (type.isF16() ? kFloat16 : 0);
  });
  return narrow;
}

void Features::addInstruction(const GenericForm &form, const ValueInfo &result,
                              ArrayRef<ValueInfo> operands) {
  const grammar::Instruction &instruction = *form.instruction;
  spv::Op opcode = instruction.set.empty()
                       ? static_cast<spv::Op>(instruction.opcode)
                       : spv::Op::OpExtInst;
  for (const ValueInfo &value :
       llvm::concat<const ValueInfo>(ArrayRef(result), operands))
    if (value.type.narrow != 0 && !onlyMoves(opcode, value.type.type))
      addArithmetic(value.type);
    else if (opcode == spv::Op::OpBitcast && value.type.holdsAddress)
      addArithmetic({0, {}, findNarrowBehind(value.type.type)});
  if (operands.empty())
    return;

  Type first = operands.front().type.type;
  auto pointer = dyn_cast<PointerType>(first);
  if (pointer && instruction.category == "Atomic")
    addAtomic(opcode, pointer.getPointee());
  // The grammar offers a choice where the group operation leaves none.
  if (llvm::is_contained(
          instruction.requirements.capabilities,
          static_cast<uint32_t>(Capability::GroupNonUniformArithmetic)) &&
      llvm::is_contained<StringRef>(
          {"Reduce", "InclusiveScan", "ExclusiveScan"},
          cast<StringAttr>(form.list[1]).getValue()))
    add(Capability::GroupNonUniformArithmetic);

  switch (opcode) {
  case spv::Op::OpAccessChain:
  case spv::Op::OpInBoundsAccessChain:
    if (pointer && operands.size() > 1)
      addDescriptorAccess(pointer, operands[1],
                          result.isNonUniform || operands[1].isNonUniform);
    break;

  case spv::Op::OpFunctionCall:
    for (const ValueInfo &operand : operands)
      if (auto passed = dyn_cast<PointerType>(operand.type.type);
          passed && passed.getStorage() == StorageClass::StorageBuffer)
        add(Capability::VariablePointersStorageBuffer);
    break;
  case spv::Op::OpImageRead:
  case spv::Op::OpImageSparseRead:
  case spv::Op::OpImageWrite:
    addImageAccess(form, first);
    break;
  case spv::Op::OpSDot:
  case spv::Op::OpUDot:
  case spv::Op::OpSUDot:
  case spv::Op::OpSDotAccSat:
  case spv::Op::OpUDotAccSat:
  case spv::Op::OpSUDotAccSat:
    if (auto vector = dyn_cast<VectorType>(first); !vector)
      add(Capability::DotProductInput4x8BitPacked);
    else if (vector.getNumElements() == 4 &&
             vector.getElementType().isInteger(8))
      addUnlessImported(Capability::DotProductInput4x8Bit);
    else
      add(Capability::DotProductInputAll);
    break;
  default:
    break;
  }
}
