#include "Module.h"
#include "ShaderDialect/Reflection/Fold.h"
#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Support/Scalar.h"
#include "Usage.h"

#include <algorithm>
#include <memory>
#include <sstream>

namespace shaderdialect::reflection {
namespace {

using spv::Decoration;
using spv::Op;
using spv::StorageClass;
using ScalarKind = report::ValueType::Kind;

/// Users of a Reflection walk its types recursively.
constexpr uint32_t kMaximumTypeDepth = 1023;
/// A host's root has an entry for each table up to the last.
constexpr uint32_t kLastTable = 65535;

class Parser {
public:
  explicit Parser(const Specialization &specialization)
      : specialization(specialization) {
    // What a type that was never declared stands for.
    addType({}, 0);
  }

  bool parse(const spv_parsed_instruction_t &parsed) {
    instruction = &parsed;
    auto opcode = static_cast<Op>(parsed.opcode);
    if (parsed.type_id != 0)
      module.valueTypes[parsed.result_id] = parsed.type_id;
    if (opcode == Op::OpFunction)
      function = parsed.result_id;
    else if (opcode == Op::OpFunctionEnd)
      function = 0;
    else if (function != 0)
      parseCode(opcode);
    else if (!parseHeader(opcode) && !parseType(opcode))
      parseValue(opcode);
    usage.note(parsed, function);
    return error.empty();
  }

  Module module;
  std::string error;

private:
  uint32_t operand(size_t index) const {
    return getOperand(*instruction, index);
  }

  std::vector<uint32_t> operandsFrom(size_t first) const {
    std::vector<uint32_t> words;
    for (size_t i = first; i < instruction->num_operands; ++i)
      words.push_back(operand(i));
    return words;
  }

  std::string text(size_t index) const {
    const spv_parsed_operand_t &literal = instruction->operands[index];
    std::string result;
    for (size_t i = 0; i < size_t{4} * literal.num_words; ++i)
      result += static_cast<char>(instruction->words[literal.offset + i / 4] >>
                                  (i % 4 * 8));
    return result.substr(0, result.find('\0'));
  }

  TypeIndex typeOf(Id id) const { return module.typeOf(id); }

  bool parseHeader(Op opcode) {
    switch (opcode) {
    case Op::OpCapability:
      module.capabilities.insert(static_cast<spv::Capability>(operand(0)));
      return true;
    case Op::OpExtension:
      module.extensions.push_back(text(0));
      return true;
    case Op::OpString:
      parseTables(text(1));
      return true;
    case Op::OpEntryPoint:
      module.entries.push_back({static_cast<spv::ExecutionModel>(operand(0)),
                                operand(1), text(2), operandsFrom(3)});
      module.modes.try_emplace(operand(1));
      return true;
    case Op::OpExecutionMode:
    case Op::OpExecutionModeId: {
      auto mode = static_cast<spv::ExecutionMode>(operand(1));
      bool areIds = mode == spv::ExecutionMode::LocalSizeId;
      module.modes[operand(0)].push_back({mode, {operand(2), operand(3)}});
      if (areIds || mode == spv::ExecutionMode::LocalSize)
        module.workgroupSizes[operand(0)] = {
            {operand(2), operand(3), operand(4)}, areIds};
      return true;
    }
    case Op::OpName:
      module.names[{operand(0), kWhole}] = text(1);
      return true;
    case Op::OpMemberName:
      module.names[{operand(0), operand(1)}] = text(2);
      return true;
    case Op::OpDecorate:
      module.decorations[{operand(0), kWhole, Decoration{operand(1)}}] =
          operand(2);
      return true;
    case Op::OpMemberDecorate:
      module.decorations[{operand(0), operand(1), Decoration{operand(2)}}] =
          operand(3);
      return true;
    case Op::OpGroupDecorate:
      for (size_t i = 1; i < instruction->num_operands; ++i)
        applyGroup(operand(0), operand(i), kWhole);
      return true;
    case Op::OpGroupMemberDecorate:
      for (size_t i = 1; i < instruction->num_operands; i += 2)
        applyGroup(operand(0), operand(i), operand(i + 1));
      return true;
    default:
      return false;
    }
  }

  void parseTables(const std::string &mark) {
    if (mark.rfind(std::string(report::kTablesMark) + ' ', 0) != 0)
      return;
    std::istringstream fields(mark.substr(report::kTablesMark.size()));
    uint32_t version = 0;
    if (fields >> version && version != report::kTablesVersion) {
      error = "the shader reads the host's tables in version " +
              std::to_string(version) + ", but this build knows only version " +
              std::to_string(report::kTablesVersion);
      return;
    }
    uint32_t number = 0;
    while (fields >> number && number <= kLastTable)
      module.tables.insert(number);
    if (!fields.eof() || number > kLastTable || module.tables.empty())
      error = "the shader's list of the host's tables is damaged";
  }

  void applyGroup(Id group, Id target, uint32_t member) {
    auto &all = module.decorations;
    for (auto at = all.lower_bound({group, kWhole, Decoration{}});
         at != all.end() && std::get<0>(at->first) == group; ++at)
      all[{target, member, std::get<2>(at->first)}] = at->second;
  }

  bool parseType(Op opcode) {
    Type type;
    switch (opcode) {
    case Op::OpTypeBool:
      type = scalarType(ScalarKind::Bool, 1);
      break;
    case Op::OpTypeInt:
      type = scalarType(operand(2) ? ScalarKind::Signed : ScalarKind::Unsigned,
                        operand(1));
      break;
    case Op::OpTypeFloat: {
      // Floats of other encodings are bits to a host.
      bool isIeee = instruction->num_operands == 2 && operand(1) >= 16;
      type = scalarType(isIeee ? ScalarKind::Float : ScalarKind::Unsigned,
                        operand(1));
      break;
    }
    case Op::OpTypeVector:
      type = containerType(Type::Kind::Vector, operand(2));
      break;
    case Op::OpTypeMatrix:
      type = containerType(Type::Kind::Matrix, operand(2));
      break;
    case Op::OpTypeArray:
      type = containerType(Type::Kind::Array, arrayLength(operand(2)));
      break;
    case Op::OpTypeRuntimeArray:
      type = containerType(Type::Kind::RuntimeArray, 0);
      break;
    case Op::OpTypeStruct:
      type = structType();
      break;
    case Op::OpTypeImage:
      type = containerType(Type::Kind::Image, 0);
      type.image = {spv::Dim{operand(2)}, spv::ImageFormat{operand(7)},
                    operand(3) == 1,      operand(4) == 1,
                    operand(5) == 1,      operand(6) == 2};
      break;
    case Op::OpTypeSampledImage:
      type = containerType(Type::Kind::SampledImage, 0);
      type.image = module.types[type.element].image;
      break;
    case Op::OpTypeSampler:
      type.kind = Type::Kind::Sampler;
      break;
    case Op::OpTypeAccelerationStructureKHR:
      type.kind = Type::Kind::AccelerationStructure;
      break;
    case Op::OpTypePointer:
    case Op::OpTypeUntypedPointerKHR:
      module.pointers[operand(0)] = {StorageClass{operand(1)},
                                     typeOf(operand(2))};
      [[fallthrough]];
    case Op::OpTypeForwardPointer:
      if (StorageClass{operand(1)} != StorageClass::PhysicalStorageBuffer)
        return true;
      module.addressedTypes.push_back(typeOf(operand(2)));
      type = scalarType(ScalarKind::Unsigned, 64);
      break;
    default:
      return false;
    }
    addType(std::move(type), operand(0));
    return true;
  }

  static Type scalarType(ScalarKind kind, uint32_t bits) {
    Type type;
    if (kind != ScalarKind::Bool && bits != 8 && bits != 16 && bits != 32 &&
        bits != 64)
      return type;
    type.kind = Type::Kind::Scalar;
    type.scalar = {kind, bits, 1};
    return type;
  }

  Type containerType(Type::Kind kind, uint32_t count) const {
    Type type;
    type.kind = kind;
    type.element = typeOf(operand(1));
    type.scalar = module.types[type.element].scalar;
    type.count = count;
    type.stride =
        module.decoration(operand(0), Decoration::ArrayStride).value_or(0);
    return type;
  }

  uint32_t arrayLength(Id id) {
    auto found = module.constants.find(id);
    if (found == module.constants.end())
      error = "the length of an array is not a constant that can be evaluated";
    else if (found->second.bits > UINT32_MAX)
      error = "an array has more than 2^32 - 1 elements";
    return error.empty() ? static_cast<uint32_t>(found->second.bits) : 0;
  }

  Type structType() const {
    Type type;
    Id id = operand(0);
    type.kind = Type::Kind::Struct;
    type.name = module.name(id);
    for (uint32_t i = 0; i + 1 < instruction->num_operands; ++i)
      type.members.push_back(
          {module.name(id, i),
           typeOf(operand(i + 1)),
           module.decoration(id, Decoration::Offset, i).value_or(0),
           {module.decoration(id, Decoration::MatrixStride, i).value_or(0),
            module.decoration(id, Decoration::RowMajor, i).has_value()}});
    return type;
  }

  void addType(Type type, Id id) {
    uint32_t depth = depths.empty() ? 0 : depths[type.element];
    for (const Member &member : type.members)
      depth = std::max(depth, depths[member.type]);
    if (depth > kMaximumTypeDepth)
      error = "types are nested past the limit of " +
              std::to_string(kMaximumTypeDepth);
    depths.push_back(depths.empty() ? 0 : depth + 1);
    module.layouts.push_back(
        computeLayout(type, {}, module.types, module.layouts));
    type.size = module.layouts.back().size;
    module.typeIndices[id] = static_cast<TypeIndex>(module.types.size());
    module.types.push_back(std::move(type));
    module.typeIds.push_back(id);
  }

  void parseValue(Op opcode) {
    Id id = instruction->result_id;
    report::ValueType type = module.types[typeOf(instruction->type_id)].scalar;
    Constant constant;
    constant.width = type.bits;
    switch (opcode) {
    case Op::OpVariable:
    case Op::OpUntypedVariableKHR:
      parseVariable(opcode == Op::OpVariable);
      return;
    case Op::OpConstantTrue:
    case Op::OpSpecConstantTrue:
      constant.bits = 1;
      break;
    case Op::OpConstantFalse:
    case Op::OpSpecConstantFalse:
    case Op::OpConstantNull:
      break;
    case Op::OpConstant:
    case Op::OpSpecConstant:
      constant.bits = operand(2);
      if (instruction->num_words > 4)
        constant.bits |= uint64_t{instruction->words[4]} << 32;
      break;
    case Op::OpConstantComposite:
    case Op::OpSpecConstantComposite:
      constant.parts = operandsFrom(2);
      break;
    case Op::OpSpecConstantOp:
      if (!evaluate(constant))
        return;
      break;
    default:
      return;
    }
    constant.bits = truncateBits(constant.bits, type.bits);
    if (auto specId = module.decoration(id, Decoration::SpecId)) {
      constant.specializationId = specId;
      module.specializationConstants.push_back(
          {module.name(id), *specId, type, constant.bits});
      if (auto given = specialization.find(*specId);
          given != specialization.end())
        constant.bits = truncateBits(given->second, type.bits);
    }
    if (module.decoration(id, Decoration::BuiltIn) ==
        static_cast<uint32_t>(spv::BuiltIn::WorkgroupSize))
      module.workgroupSizeBuiltin = id;
    module.constants[id] = std::move(constant);
  }

  bool evaluate(Constant &result) const {
    auto opcode = Op{operand(2)};
    auto end = module.constants.end();
    if (opcode == Op::OpCompositeExtract) {
      auto part = module.constants.find(operand(3));
      for (uint32_t index : operandsFrom(4))
        part = part != end && index < part->second.parts.size()
                   ? module.constants.find(part->second.parts[index])
                   : end;
      if (part != end)
        result = part->second;
      return part != end;
    }
    std::vector<Number> operands;
    for (Id id : operandsFrom(3)) {
      auto found = module.constants.find(id);
      if (found == end || !found->second.parts.empty())
        return false;
      operands.push_back({found->second.bits, found->second.width});
    }
    std::optional<uint64_t> bits = foldOperation(opcode, operands);
    result.bits = bits.value_or(0);
    return bits.has_value();
  }

  void parseVariable(bool isTyped) {
    Variable variable{operand(1), StorageClass{operand(2)},
                      isTyped ? module.pointers[operand(0)].pointee
                              : typeOf(operand(3))};
    module.variables[variable.id] = variable;
  }

  void parseCode(Op opcode) {
    // Debug information names variables that it does not use.
    if (opcode == Op::OpExtInst &&
        instruction->ext_inst_type != SPV_EXT_INST_TYPE_GLSL_STD_450)
      return;
    for (size_t i = 0; i < instruction->num_operands; ++i)
      if (instruction->operands[i].type == SPV_OPERAND_TYPE_ID &&
          ((opcode == Op::OpFunctionCall && i == 2) ||
           module.variables.count(operand(i)) != 0))
        module.references[function].push_back(operand(i));
  }

  const Specialization &specialization;
  const spv_parsed_instruction_t *instruction = nullptr;
  Id function = 0;
  UsageFinder usage{module};
  std::vector<uint32_t> depths;
};

} // namespace

Result<Module> parseModule(const std::vector<uint32_t> &binary,
                           const Specialization &specialization) {
  std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> context(
      spvContextCreate(SPV_ENV_UNIVERSAL_1_6), spvContextDestroy);
  Parser parser(specialization);
  spv_diagnostic diagnostic = nullptr;
  spv_result_t result = spvBinaryParse(
      context.get(), &parser, binary.data(), binary.size(), nullptr,
      [](void *self, const spv_parsed_instruction_t *instruction) {
        return static_cast<Parser *>(self)->parse(*instruction)
                   ? SPV_SUCCESS
                   : SPV_REQUESTED_TERMINATION;
      },
      &diagnostic);
  if (diagnostic)
    parser.error = std::string("invalid SPIR-V: ") + diagnostic->error;
  spvDiagnosticDestroy(diagnostic);
  if (result != SPV_SUCCESS)
    return Error{parser.error};
  return std::move(parser.module);
}

} // namespace shaderdialect::reflection
