// A number in a comment is that of a VUID-RuntimeSpirv.

#include "Usage.h"

namespace shaderdialect::reflection {

using spv::Op;
using spv::Scope;
using spv::StorageClass;
using ScalarKind = report::ValueType::Kind;

/// 06293 to 06307
void addFloatControl(spv::ExecutionMode mode, uint32_t width,
                     Requirements &needs) {
  needs.properties.emplace(std::string("shader") +
                               spv::ExecutionModeToString(mode) + "Float" +
                               std::to_string(width),
                           "VK_TRUE");
}

/// 09559 to 09564
void addFastMath(const Type &type, uint64_t flags, Requirements &needs) {
  using Mask = spv::FPFastMathModeMask;
  constexpr auto all =
      static_cast<uint64_t>(Mask::NotNaN | Mask::NotInf | Mask::NSZ);
  if (type.scalar.kind == ScalarKind::Float && (flags & all) != all)
    addFloatControl(spv::ExecutionMode::SignedZeroInfNanPreserve,
                    type.scalar.bits, needs);
}

const Type &UsageFinder::typeOfValue(Id value) const {
  auto found = module.valueTypes.find(value);
  return module
      .types[found == module.valueTypes.end() ? 0
                                              : module.typeOf(found->second)];
}

void UsageFinder::note(const spv_parsed_instruction_t &parsed, Id owner) {
  instruction = &parsed;
  function = owner;
  auto opcode = static_cast<Op>(parsed.opcode);
  auto isBetween = [&](Op first, Op last) {
    return opcode >= first && opcode <= last;
  };
  auto isScope = [&](size_t index, Scope scope) {
    return module.constantBits(operand(index)) == static_cast<uint64_t>(scope);
  };
  if (function != 0) {
    noteOperands(opcode);
    noteFastMath();
  }
  if (isBetween(Op::OpAtomicLoad, Op::OpAtomicXor) ||
      isBetween(Op::OpAtomicFMinEXT, Op::OpAtomicFMaxEXT) ||
      opcode == Op::OpAtomicFAddEXT)
    noteAtomic(opcode);
  if (isBetween(Op::OpGroupNonUniformElect, Op::OpGroupNonUniformQuadSwap) ||
      isBetween(Op::OpGroupNonUniformQuadAllKHR,
                Op::OpGroupNonUniformQuadAnyKHR) ||
      opcode == Op::OpGroupNonUniformRotateKHR ||
      opcode == Op::OpGroupNonUniformPartitionNV)
    noteSubgroupOperation(opcode);
  // 10824
  if (isBetween(Op::OpBitFieldInsert, Op::OpBitCount) &&
      typeOfValue(operand(2)).scalar.bits != 32)
    need("maintenance9");

  switch (opcode) {
  case Op::OpVariable:
  case Op::OpUntypedVariableKHR:
    noteVariable(opcode == Op::OpVariable);
    break;
  case Op::OpAccessChain:
  case Op::OpInBoundsAccessChain:
    noteAccessChain();
    break;
  case Op::OpStore:
  case Op::OpCopyMemory:
    if (pointSizes.count(operand(0)) != 0)
      use(kWritesPointSize);
    break;
  case Op::OpControlBarrier:
    if (isScope(0, Scope::Subgroup))
      use(kSubgroupOperation);
    break;
  case Op::OpTypeCooperativeMatrixKHR:
    cooperativeMatrixTypes.insert(operand(0));
    // 10164
    if (isScope(2, Scope::Workgroup))
      need("cooperativeMatrixWorkgroupScope");
    break;
  case Op::OpTerminateInvocation:
    need("shaderTerminateInvocation");
    break;
  case Op::OpReadClockKHR:
    // 06267 and 06268
    need(isScope(2, Scope::Device) ? "shaderDeviceClock"
                                   : "shaderSubgroupClock");
    break;
  case Op::OpFmaKHR:
    // 10977 to 10979
    need("shaderFmaFloat" +
         std::to_string(typeOfValue(parsed.result_id).scalar.bits));
    break;
  default:
    break;
  }
}

void UsageFinder::noteOperands(Op opcode) {
  if (cooperativeMatrixTypes.count(instruction->type_id) != 0)
    use(kCooperativeMatrix);
  bool gathers = opcode == Op::OpImageGather ||
                 opcode == Op::OpImageDrefGather ||
                 opcode == Op::OpImageSparseGather ||
                 opcode == Op::OpImageSparseDrefGather;
  for (size_t i = 0; i < instruction->num_operands; ++i) {
    spv_operand_type_t type = instruction->operands[i].type;
    // The scope of a clock is not one of memory.
    if (type == SPV_OPERAND_TYPE_SCOPE_ID && opcode != Op::OpReadClockKHR &&
        module.constantBits(operand(i)) == static_cast<uint64_t>(Scope::Device))
      module.needs.usesDeviceScope = true;
    // 10213
    if (type == SPV_OPERAND_TYPE_IMAGE && !gathers &&
        (operand(i) & static_cast<uint32_t>(spv::ImageOperandsMask::Offset)))
      need("maintenance8");
  }
}

void UsageFinder::noteFastMath() {
  if (module.capabilities.count(spv::Capability::FloatControls2) == 0)
    return;
  std::optional<uint32_t> flags = module.decoration(
      instruction->result_id, spv::Decoration::FPFastMathMode);
  for (size_t i = 0; flags && i < instruction->num_operands; ++i)
    if (spv_operand_type_t type = instruction->operands[i].type;
        type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_RESULT_ID)
      addFastMath(typeOfValue(operand(i)), *flags, module.needs);
}

bool UsageFinder::isPointSize(Id id, uint32_t member) const {
  return module.decoration(id, spv::Decoration::BuiltIn, member) ==
         static_cast<uint32_t>(spv::BuiltIn::PointSize);
}

void UsageFinder::noteVariable(bool isTyped) {
  StorageClass storageClass{operand(2)};
  // 06372
  if (storageClass == StorageClass::Workgroup && operand(isTyped ? 3 : 4) != 0)
    need("shaderZeroInitializeWorkgroupMemory");
  if (storageClass != StorageClass::Output)
    return;
  TypeIndex block = module.pointers[operand(0)].pointee;
  while (module.types[block].kind == Type::Kind::Array)
    block = module.types[block].element;
  bool contains = isPointSize(operand(1));
  for (uint32_t i = 0; i < module.types[block].members.size(); ++i)
    contains |= isPointSize(module.typeIds[block], i);
  if (contains)
    pointSizes.insert(operand(1));
}

void UsageFinder::noteAccessChain() {
  if (pointSizes.count(operand(2)) == 0)
    return;
  TypeIndex type = module.pointers[module.valueTypes[operand(2)]].pointee;
  size_t index = 3;
  for (; module.types[type].kind == Type::Kind::Array; ++index)
    type = module.types[type].element;
  // What is left is the size itself, or a block of builtins.
  if (index >= instruction->num_operands ||
      isPointSize(module.typeIds[type],
                  static_cast<uint32_t>(module.constantBits(operand(index)))))
    pointSizes.insert(operand(1));
}

/// One capability covers several features, which differ by memory and type.
void UsageFinder::noteAtomic(Op opcode) {
  Id address = operand(opcode == Op::OpAtomicStore ? 0 : 2);
  StorageClass memory =
      module.pointers[module.valueTypes[address]].storageClass;
  const Type &type = typeOfValue(operand(opcode == Op::OpAtomicStore ? 3 : 1));
  bool isFloat = type.scalar.kind == ScalarKind::Float;
  if (type.kind != Type::Kind::Scalar || (!isFloat && type.scalar.bits != 64))
    return;
  std::string feature = "shaderBuffer";
  if (memory == StorageClass::Image)
    feature = "shaderImage";
  else if (memory == StorageClass::Workgroup ||
           memory == StorageClass::TaskPayloadWorkgroupEXT)
    feature = "shaderShared";
  feature += (isFloat ? "Float" : "Int") + std::to_string(type.scalar.bits);
  if (opcode == Op::OpAtomicFAddEXT)
    feature += "AtomicAdd";
  else if (opcode == Op::OpAtomicFMinEXT || opcode == Op::OpAtomicFMaxEXT)
    feature += "AtomicMinMax";
  else
    feature += "Atomics";
  need(std::move(feature));
}

void UsageFinder::noteSubgroupOperation(Op opcode) {
  use(kSubgroupOperation);
  if (opcode == Op::OpGroupNonUniformQuadBroadcast ||
      opcode == Op::OpGroupNonUniformQuadSwap)
    use(kQuadOperation);
  // 06275
  report::ValueType type =
      typeOfValue(operand(opcode == Op::OpGroupNonUniformAllEqual ? 3 : 1))
          .scalar;
  if (type.kind == ScalarKind::Float
          ? type.bits == 16
          : type.kind != ScalarKind::Bool && type.bits != 32)
    need("shaderSubgroupExtendedTypes");
  // 06276 and 06277
  if ((opcode == Op::OpGroupNonUniformBroadcast ||
       opcode == Op::OpGroupNonUniformQuadBroadcast) &&
      module.constants.count(operand(4)) == 0)
    need("subgroupBroadcastDynamicId");
  // 09566
  if (opcode == Op::OpGroupNonUniformRotateKHR && operand(5) != 0)
    need("shaderSubgroupRotateClustered");
}

} // namespace shaderdialect::reflection
