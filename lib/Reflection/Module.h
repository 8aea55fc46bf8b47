// The facts about a binary that reflection is computed from.

#ifndef SHADERDIALECT_LIB_REFLECTION_MODULE_H
#define SHADERDIALECT_LIB_REFLECTION_MODULE_H

#include "ShaderDialect/Reflection/Reflection.h"

#include <bitset>
#include <tuple>
#include <unordered_map>

namespace shaderdialect::reflection {

using Id = uint32_t;

/// Stands for the id itself where a member's index is expected.
constexpr uint32_t kWhole = ~0U;

/// How a type lies in memory under Vulkan's rules for blocks.
struct Layout {
  /// The rules of storage buffers, and the stricter ones of uniform buffers.
  enum Rules : uint8_t { kBase, kExtended };
  std::array<uint32_t, 2> alignment{1, 1};
  /// Bit i is set if the type obeys the rules at offsets of i modulo 32.
  std::array<uint32_t, 2> validOffsets{~0U, ~0U};
  /// Whether a vector is aligned only as its components are.
  bool isRelaxed = false;
  /// With the declared offsets and strides, and with those of std430.
  uint64_t size = 0;
  uint64_t naturalSize = 0;
};

/// Lays out `type`, given the layouts of the structs within it.
Layout computeLayout(const Type &type, MatrixLayout matrix,
                     const std::vector<Type> &types,
                     const std::vector<Layout> &layouts);

struct Constant {
  uint64_t bits = 0;
  uint32_t width = 32;
  std::optional<uint32_t> specializationId;
  std::vector<Id> parts;
};

struct Variable {
  Id id = 0;
  spv::StorageClass storageClass = spv::StorageClass::Private;
  TypeIndex type = 0;
};

struct Entry {
  spv::ExecutionModel stage = spv::ExecutionModel::GLCompute;
  Id function = 0;
  std::string name;
  std::vector<Id> interface;
};

struct WorkgroupSize {
  std::array<uint32_t, 3> operands{};
  bool areIds = false;
};

struct Mode {
  spv::ExecutionMode kind = spv::ExecutionMode::Max;
  std::array<uint32_t, 2> operands{};
};

struct Pointer {
  spv::StorageClass storageClass = spv::StorageClass::Function;
  TypeIndex pointee = 0;
};

/// What code does that matters only in some stages.
enum Use : uint8_t {
  kSubgroupOperation,
  kQuadOperation,
  kCooperativeMatrix,
  kWritesPointSize,
  kUseCount,
};
using Usage = std::bitset<kUseCount>;

struct Module {
  /// The first operand of a decoration, or 0 if it has none.
  std::optional<uint32_t> decoration(Id id, spv::Decoration kind,
                                     uint32_t member = kWhole) const {
    auto found = decorations.find({id, member, kind});
    return found == decorations.end() ? std::nullopt
                                      : std::optional(found->second);
  }

  std::string name(Id id, uint32_t member = kWhole) const {
    auto found = names.find({id, member});
    return found == names.end() ? std::string() : found->second;
  }

  TypeIndex typeOf(Id id) const {
    auto found = typeIndices.find(id);
    return found == typeIndices.end() ? 0 : found->second;
  }

  /// Zero for an id that is no constant.
  uint64_t constantBits(Id id) const {
    auto found = constants.find(id);
    return found == constants.end() ? 0 : found->second.bits;
  }

  const std::vector<Mode> &modesOf(const Entry &entry) const {
    return modes.at(entry.function);
  }

  std::set<spv::Capability> capabilities;
  std::vector<std::string> extensions;
  std::set<uint32_t> tables;
  /// What single instructions need, beyond their capabilities.
  Requirements needs;
  std::map<std::pair<Id, uint32_t>, std::string> names;
  std::map<std::tuple<Id, uint32_t, spv::Decoration>, uint32_t> decorations;
  std::vector<Entry> entries;
  std::unordered_map<Id, std::vector<Mode>> modes;
  std::unordered_map<Id, WorkgroupSize> workgroupSizes;
  /// The constant decorated as the WorkgroupSize builtin, which overrides them.
  Id workgroupSizeBuiltin = 0;

  /// These three are indexed by TypeIndex.
  std::vector<Type> types;
  std::vector<Id> typeIds;
  std::vector<Layout> layouts;
  /// What device addresses point to.
  std::vector<TypeIndex> addressedTypes;
  /// These two are by the id of a type.
  std::unordered_map<Id, TypeIndex> typeIndices;
  std::unordered_map<Id, Pointer> pointers;
  /// The id of each value's type.
  std::unordered_map<Id, Id> valueTypes;

  std::unordered_map<Id, Constant> constants;
  std::vector<SpecializationConstant> specializationConstants;
  std::map<Id, Variable> variables;
  /// The global variables and functions that each function names.
  std::unordered_map<Id, std::vector<Id>> references;
  /// Of each function, without those that it calls.
  std::unordered_map<Id, Usage> usages;
};

Result<Module> parseModule(const std::vector<uint32_t> &binary,
                           const Specialization &specialization);

/// Needs all of `reflection` but its requirements, and the usage of each of its
/// entry points.
Requirements deduceRequirements(const Module &module,
                                const Reflection &reflection,
                                const std::vector<Usage> &usages);

} // namespace shaderdialect::reflection

#endif // SHADERDIALECT_LIB_REFLECTION_MODULE_H
