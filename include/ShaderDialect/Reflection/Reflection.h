// What a host must know to run a SPIR-V binary, computed from the binary alone.

#ifndef SHADERDIALECT_REFLECTION_REFLECTION_H
#define SHADERDIALECT_REFLECTION_REFLECTION_H

#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Support/Result.h"

#include "spirv/unified1/spirv.hpp11"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::reflection {

/// An index into Reflection::types. A type comes after those that it contains.
using TypeIndex = uint32_t;

struct MatrixLayout {
  /// Bytes from one column to the next or, if `rowMajor`, one row to the next.
  uint32_t stride = 0;
  bool rowMajor = false;
};

struct Member {
  /// Empty for the array that a memref's buffer consists of.
  std::string name;
  TypeIndex type = 0;
  uint32_t offset = 0;
  /// For a matrix, or an array of them.
  MatrixLayout matrix;
};

struct ImageType {
  spv::Dim dim = spv::Dim::Dim2D;
  spv::ImageFormat format = spv::ImageFormat::Unknown;
  bool depth = false;
  bool arrayed = false;
  bool multisampled = false;
  bool storage = false;
};

struct Type {
  enum class Kind : uint8_t {
    Scalar,
    Vector,
    Matrix,
    Array,
    RuntimeArray,
    Struct,
    Image,
    SampledImage,
    Sampler,
    AccelerationStructure,
    Opaque,
  };
  Kind kind = Kind::Opaque;
  /// Of a scalar, of the components of a vector or matrix, or of an image's
  /// texels. A device address is an unsigned scalar of 64 bits.
  report::ValueType scalar;
  /// The components, columns or elements of a vector, matrix or array.
  TypeIndex element = 0;
  uint32_t count = 0;
  /// Bytes from one element of an array to the next; 0 without a layout.
  uint32_t stride = 0;
  /// A struct's name, and its bytes up to the end of the last member. A runtime
  /// array adds none.
  std::string name;
  uint64_t size = 0;
  std::vector<Member> members;
  ImageType image;
};

enum class DescriptorType : uint8_t {
  Sampler,
  CombinedImageSampler,
  SampledImage,
  StorageImage,
  UniformTexelBuffer,
  StorageTexelBuffer,
  UniformBuffer,
  StorageBuffer,
  InputAttachment,
  AccelerationStructure,
  Unknown,
};

struct Binding {
  std::string name;
  uint32_t set = 0;
  uint32_t binding = 0;
  DescriptorType descriptorType = DescriptorType::Unknown;
  /// The length of a descriptor array, 0 if it is a runtime array, or else 1.
  uint32_t count = 1;
  bool readonly = false;
  /// Whether a site table states that this is the report buffer.
  bool isReport = false;
  /// Of one descriptor.
  TypeIndex type = 0;
  /// Whether the host's tables go here; see Reflection::tables.
  bool isTables = false;
};

/// A push constant that describes a memref, in elements.
struct MemrefParameter {
  enum class Kind : uint8_t { Size, Stride, Offset };
  Kind kind = Kind::Size;
  /// The name of the buffer.
  std::string buffer;
  uint32_t dimension = 0;
  /// The index of the member of the push constants' struct.
  uint32_t member = 0;
};

struct PushConstants {
  std::string name;
  TypeIndex type = 0;
  std::vector<MemrefParameter> memrefParameters;
};

struct SpecializationConstant {
  std::string name;
  uint32_t id = 0;
  report::ValueType type;
  uint64_t defaultBits = 0;
};

/// An input or output. A block's members are listed one by one if they are
/// builtins or have locations of their own.
struct InterfaceVariable {
  std::string name;
  TypeIndex type = 0;
  std::optional<spv::BuiltIn> builtin;
  uint32_t location = 0;
  uint32_t component = 0;
  bool flat = false;
};

struct EntryPoint {
  std::string name;
  spv::ExecutionModel stage = spv::ExecutionModel::GLCompute;
  /// Zeros in a stage without workgroups.
  std::array<uint32_t, 3> workgroupSize{};
  /// The specialization constant, if any, that sets each dimension.
  std::array<std::optional<uint32_t>, 3> workgroupSizeIds;
  /// With the std430 rules, which bound what a driver may use.
  uint64_t workgroupMemoryBytes = 0;
  std::vector<InterfaceVariable> inputs;
  std::vector<InterfaceVariable> outputs;
  /// Indices of the bindings and push constants that it uses or lists.
  std::vector<uint32_t> bindings;
  std::optional<uint32_t> pushConstants;
  /// Whether an execution mode makes its primitives points.
  bool emitsPoints = false;
  bool writesPointSize = false;
};

/// What the device must offer, by the names of the Vulkan specification.
struct Requirements {
  /// The x of Vulkan 1.x.
  uint32_t vulkanMinorVersion = 0;
  std::set<std::string> features;
  /// Those that are not part of that version of Vulkan.
  std::set<std::string> extensions;
  /// "basic", "vote", "arithmetic" and so on.
  std::set<std::string> subgroupOperations;

  /// Each property with a value that it must have or, if it is a mask, include:
  /// VK_TRUE, VK_SHADER_STAGE_VERTEX_BIT and so on.
  std::set<std::pair<std::string, std::string>> properties{};
  /// Those that Vulkan's registry did not know when this library was built.
  std::set<std::string> unknownSpirvExtensions{};
  /// If so, a device that enables vulkanMemoryModel, for whichever shader, must
  /// enable vulkanMemoryModelDeviceScope too.
  bool usesDeviceScope = false;

  /// Adds what `other` needs, and what the two need only together.
  void merge(const Requirements &other);
  /// Adds a feature, and any extensions that it takes in this version.
  void addFeature(const std::string &name);
};

/// "shuffle_relative" for VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT, and so on.
std::string subgroupOperationName(std::string_view bit);

/// "VK_SHADER_STAGE_VERTEX_BIT" and so on; empty for a stage without a bit.
std::string_view stageBitName(spv::ExecutionModel stage);

struct Reflection {
  /// The x of SPIR-V 1.x.
  uint32_t spirvMinorVersion = 0;
  Requirements requirements;
  std::vector<Type> types;
  std::vector<EntryPoint> entryPoints;
  /// Ordered by set and binding.
  std::vector<Binding> bindings;
  std::vector<PushConstants> pushConstants;
  std::vector<SpecializationConstant> specializationConstants;
  std::vector<report::SiteTable> siteTables;
  /// The numbers of the host's tables that it reads, as in Report/Tables.h.
  std::set<uint32_t> tables{};
};

/// Bit patterns by specialization id.
using Specialization = std::map<uint32_t, uint64_t>;

/// Reflects a binary in this machine's byte order. Workgroup sizes and array
/// lengths are those that result from `specialization`. An invalid binary gives
/// an error or a meaningless result, never a crash.
Result<Reflection> reflect(const std::vector<uint32_t> &binary,
                           const Specialization &specialization = {});

/// "storage_buffer", "combined_image_sampler" and so on.
std::string_view descriptorTypeName(DescriptorType type);

/// The JSON that docs/hosts.md describes.
std::string formatJson(const Reflection &reflection);

} // namespace shaderdialect::reflection

#endif // SHADERDIALECT_REFLECTION_REFLECTION_H
