#include "Binary.h"
#include "ShaderDialect/Import/Import.h"
#include "llvm/Support/Endian.h"

#include <spirv-tools/libspirv.hpp>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <array>
#include <set>
#include <string>

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::importer;
namespace endian = llvm::support::endian;

constexpr size_t kHeaderWords = 5;
/// A universal limit of SPIR-V.
constexpr uint32_t kMaxIdBound = 4194303;

bool mlir::shader::isSpirv(StringRef bytes) {
  return bytes.size() >= 4 &&
         (endian::read32le(bytes.data()) == spv::MagicNumber ||
          endian::read32be(bytes.data()) == spv::MagicNumber);
}

StringRef importer::readString(Words words) {
  StringRef bytes(reinterpret_cast<const char *>(words.data()),
                  words.size() * sizeof(uint32_t));
  return bytes.take_front(bytes.find('\0'));
}

static InFlightDiagnostic emitInvalid(Location loc) {
  return emitError(loc, "invalid SPIR-V: ");
}

LogicalResult Binary::read(StringRef bytes, Location loc, bool validate) {
  if (!isSpirv(bytes))
    return emitInvalid(loc) << "the magic number is missing";
  if (bytes.size() % 4 != 0 || bytes.size() < kHeaderWords * 4)
    return emitInvalid(loc)
           << "the file is cut short after " << bytes.size() << " bytes";
  auto order = endian::read32le(bytes.data()) == spv::MagicNumber
                   ? llvm::endianness::little
                   : llvm::endianness::big;
  words.resize(bytes.size() / 4);
  for (auto [index, word] : llvm::enumerate(words))
    word = endian::read32(bytes.data() + index * 4, order);

  constexpr std::array<uint32_t, 7> kFirstVulkan = {0, 1, 1, 1, 2, 2, 3};
  spirv = (words[1] >> 8) & 0xff;
  if (words[1] >> 16 != 1 || spirv >= kFirstVulkan.size())
    return emitInvalid(loc) << "version " << (words[1] >> 16) << "." << spirv
                            << " is not one of 1.0 to 1.6";
  vulkan = kFirstVulkan[spirv];
  if ((validate && failed(runValidator(loc))) || failed(split(loc)))
    return failure();
  collectAnnotations();
  dropOwnLines();
  return success();
}

/// Before 2026.4, spirv-val never ends if a module with descriptor heaps
/// follows a pointer that it has loaded through a typed one.
static bool stallsValidator(Words rest) {
  if (StringRef(spvSoftwareVersionString()).compare_numeric("v2026.4") >= 0)
    return false;
  bool hasHeaps = false;
  // Ids are not yet known to be in range, so they cannot be DenseSet's keys.
  std::set<Id> untypedTypes;
  std::set<Id> untyped;
  std::set<Id> loaded;
  while (!rest.empty()) {
    auto opcode = static_cast<spv::Op>(rest.front() & spv::OpCodeMask);
    size_t count = rest.front() >> spv::WordCountShift;
    if (count == 0 || count > rest.size() ||
        (!hasHeaps && opcode != spv::Op::OpCapability))
      return false;
    Inst inst;
    inst.operands = rest.slice(1, count - 1);
    rest = rest.drop_front(count);
    if (untypedTypes.count(inst[0]))
      untyped.insert(inst[1]);
    switch (opcode) {
    case spv::Op::OpCapability:
      hasHeaps |=
          inst[0] == llvm::to_underlying(spv::Capability::DescriptorHeapEXT);
      break;
    case spv::Op::OpTypeUntypedPointerKHR:
      untypedTypes.insert(inst[0]);
      break;
    case spv::Op::OpLoad:
      if (loaded.count(inst[2]))
        return true;
      if (!untyped.count(inst[2]))
        loaded.insert(inst[1]);
      break;
    case spv::Op::OpUntypedAccessChainKHR:
    case spv::Op::OpUntypedInBoundsAccessChainKHR:
    case spv::Op::OpUntypedPtrAccessChainKHR:
    case spv::Op::OpUntypedInBoundsPtrAccessChainKHR:
      if (loaded.count(inst[3]))
        loaded.insert(inst[1]);
      break;
    default:
      break;
    }
  }
  return false;
}

LogicalResult Binary::runValidator(Location loc) {
  if (stallsValidator(Words(words).drop_front(kHeaderWords)))
    return emitError(loc)
           << "spirv-val " << spvSoftwareVersionString()
           << " would never end on this module, which has descriptor heaps and "
              "follows a loaded pointer; use --no-validate, or build with "
              "SPIRV-Tools 2026.4";
  constexpr std::array kEnvironments = {SPV_ENV_VULKAN_1_0, SPV_ENV_VULKAN_1_1,
                                        SPV_ENV_VULKAN_1_2, SPV_ENV_VULKAN_1_3,
                                        SPV_ENV_VULKAN_1_4};
  // Which features the device has is the host's business, so all are allowed.
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);
  options.SetAllowOffsetTextureOperand(true);
  options.SetAllowVulkan32BitBitwise(true);
  std::string reason;
  auto isValid = [&](uint32_t minor, bool explain) {
    spvtools::SpirvTools tools(kEnvironments[minor]);
    tools.SetMessageConsumer([&](spv_message_level_t level, const char *,
                                 const spv_position_t &, const char *message) {
      if (explain && reason.empty() && level <= SPV_MSG_ERROR)
        reason = message;
    });
    // Naming every id takes a good part of the validator's time.
    options.SetFriendlyNames(explain);
    return tools.Validate(words.data(), words.size(), options);
  };
  if (isValid(vulkan, /*explain=*/false))
    return success();
  // --shader-lower-interface drops a layout where none is allowed. The
  // validator stops at this error, so what it checks later is checked in the
  // output alone.
  auto isAcceptable = [&](uint32_t minor) {
    reason.clear();
    return isValid(minor, /*explain=*/true) ||
           StringRef(reason).contains("VUID-StandaloneSpirv-None-10684");
  };
  // An old version of SPIR-V may use what only a later Vulkan allows.
  constexpr uint32_t kNewest = kEnvironments.size() - 1;
  if (!isAcceptable(kNewest))
    return emitInvalid(loc) << StringRef(reason).rtrim();
  while (vulkan < kNewest && !isAcceptable(vulkan))
    ++vulkan;
  return success();
}

LogicalResult Binary::split(Location loc) {
  if (words[3] > kMaxIdBound)
    return emitInvalid(loc) << "the id bound is past " << kMaxIdBound;
  definitions.resize(words[3]);
  instructions.reserve(words.size() / 4);
  instructions.emplace_back();
  for (Words rest = Words(words).drop_front(kHeaderWords); !rest.empty();) {
    uint32_t opcode = rest.front() & spv::OpCodeMask;
    size_t count = rest.front() >> spv::WordCountShift;
    Inst inst;
    inst.op = static_cast<spv::Op>(opcode);
    inst.info = grammar::findInstruction(opcode);
    if (!inst.info)
      return emitInvalid(loc) << "unknown opcode " << opcode;
    if (count > rest.size() ||
        count < 1U + inst.info->hasType + inst.info->hasResult)
      return emitInvalid(loc) << inst.info->name << " is cut short";
    inst.operands = rest.slice(1, count - 1);
    rest = rest.drop_front(count);
    if (inst.info->hasType)
      inst.type = inst.operands.consume_front();
    if (inst.info->hasResult) {
      inst.result = inst.operands.consume_front();
      if (inst.result == 0 || inst.result >= definitions.size() ||
          definitions[inst.result] != 0)
        return emitInvalid(loc)
               << "id " << inst.result << " is out of range or defined twice";
    }
    if (failed(resolveExtended(inst, loc)))
      return failure();
    if (inst.result)
      definitions[inst.result] = instructions.size();
    instructions.push_back(inst);
  }
  return success();
}

LogicalResult Binary::resolveExtended(Inst &inst, Location loc) const {
  if (inst.op != spv::Op::OpExtInst &&
      inst.op != spv::Op::OpExtInstWithForwardRefsKHR)
    return success();
  const Inst &import = (*this)[inst[0]];
  StringRef set = readString(import.operands);
  if (import.op != spv::Op::OpExtInstImport || set.empty())
    return emitInvalid(loc) << "id " << inst[0] << " is no instruction set";
  inst.op = spv::Op::OpExtInst;
  inst.number = inst[1];
  inst.operands = inst.from(2);
  if (set.starts_with("NonSemantic.Shader.DebugInfo.")) {
    inst.set = ExtendedSet::DebugInfo;
  } else if (const auto *info = grammar::findInstruction(inst.number, set)) {
    inst.info = info;
    inst.set = set == "NonSemantic.DebugPrintf" ? ExtendedSet::Printf
                                                : ExtendedSet::Generic;
  } else if (set.starts_with("NonSemantic.") || set.contains("DebugInfo")) {
    inst.set = ExtendedSet::Ignored;
  } else {
    return emitError(loc) << "cannot import instruction " << inst.number
                          << " of the set '" << set << "'";
  }
  return success();
}

void Binary::offerName(Id id, StringRef name) {
  if ((*this)[id].result && (*this)[id].name.empty())
    instructions[definitions[id]].name = name;
}

void Binary::setDeclaration(Id variable, Id declaration) {
  if ((*this)[variable].op == spv::Op::OpVariable)
    instructions[definitions[variable]].declaration = declaration;
}

void Binary::collectAnnotations() {
  auto annotate = [&](Id id, Annotation annotation) {
    annotations[&(*this)[id]].push_back(annotation);
  };
  auto applyGroup = [&](Id group, Id id, std::optional<uint32_t> member) {
    // A group that could be a target would double with each instruction.
    if ((*this)[group].op != spv::Op::OpDecorationGroup ||
        (*this)[id].op == spv::Op::OpDecorationGroup)
      return;
    for (Annotation shared : llvm::to_vector(getAnnotations((*this)[group])))
      annotate(id, {member, shared.words});
  };
  for (const Inst &inst : getInstructions()) {
    switch (inst.op) {
    case spv::Op::OpName:
      offerName(inst[0], readString(inst.from(1)));
      break;
    case spv::Op::OpMemberName:
      annotate(inst[0], {inst[1], inst.from(2), /*isName=*/true});
      break;
    case spv::Op::OpDecorate:
    case spv::Op::OpDecorateId:
    case spv::Op::OpDecorateString:
      annotate(inst[0], {std::nullopt, inst.from(1)});
      break;
    case spv::Op::OpMemberDecorate:
    case spv::Op::OpMemberDecorateIdEXT:
    case spv::Op::OpMemberDecorateString:
      annotate(inst[0], {inst[1], inst.from(2)});
      break;
    case spv::Op::OpGroupDecorate:
      for (Id target : inst.from(1))
        applyGroup(inst[0], target, std::nullopt);
      break;
    case spv::Op::OpGroupMemberDecorate:
      for (size_t index = 1; index < inst.operands.size(); index += 2)
        applyGroup(inst[0], inst[index], inst[index + 1]);
      break;
    default:
      break;
    }
    if (inst.set != ExtendedSet::DebugInfo)
      continue;
    if (inst.number == NonSemanticShaderDebugInfo100DebugGlobalVariable) {
      offerName(inst[7], getString(inst[0]));
      setDeclaration(inst[7], inst.result);
    }
    if (inst.number == NonSemanticShaderDebugInfo100DebugDeclare)
      setDeclaration(inst[1], inst[0]);
    if (inst.number == NonSemanticShaderDebugInfo100DebugDeclare ||
        inst.number == NonSemanticShaderDebugInfo100DebugFunctionDefinition)
      offerName(inst[1], getString((*this)[inst[0]][0]));
  }
}

void Binary::dropOwnLines() {
  auto getPath = [&](const Inst &inst) -> StringRef {
    if (inst.op == spv::Op::OpLine)
      return getString(inst[0]);
    if (inst.set != ExtendedSet::DebugInfo)
      return {};
    const Inst &first = (*this)[inst[0]];
    if (inst.number == NonSemanticShaderDebugInfo100DebugLine)
      return getString(first[0]);
    if (inst.number != NonSemanticShaderDebugInfo100DebugScope)
      return {};
    bool isFunction =
        first.number == NonSemanticShaderDebugInfo100DebugFunction;
    return getString((*this)[first[isFunction ? 2 : 0]][0]);
  };
  for (Inst &inst : instructions) {
    StringRef path = getPath(inst);
    if (path.consume_back("assert.hlsl") &&
        path.rtrim("/\\").ends_with("shaderdialect")) {
      inst.op = spv::Op::OpNop;
      inst.set = ExtendedSet::None;
    }
  }
}

ArrayRef<Annotation> Binary::getAnnotations(const Inst &target) const {
  auto found = annotations.find(&target);
  if (found == annotations.end())
    return {};
  return found->second;
}

std::optional<Words> Binary::findDecoration(const Inst &target,
                                            spv::Decoration decoration) const {
  for (const Annotation &annotation : getAnnotations(target))
    if (!annotation.member && !annotation.words.empty() &&
        annotation.words.front() == static_cast<uint32_t>(decoration))
      return annotation.words.drop_front();
  return std::nullopt;
}

std::optional<uint64_t> Binary::getInteger(Id id) const {
  const Inst &inst = (*this)[id];
  if ((*this)[inst.type].op != spv::Op::OpTypeInt ||
      (inst.op != spv::Op::OpConstant && inst.op != spv::Op::OpConstantNull))
    return std::nullopt;
  return llvm::Make_64(inst[1], inst[0]);
}

StringRef Binary::getString(Id id) const {
  const Inst &inst = (*this)[id];
  return inst.op == spv::Op::OpString ? readString(inst.operands) : StringRef();
}
