#include "ShaderDialect/Runner/Pipeline.h"
#include "ShaderDialect/Support/Scalar.h"

#include "spirv-tools/libspirv.hpp"

#include <algorithm>
#include <sstream>

namespace shaderdialect::runner {
namespace {

using reflection::Type;
using report::ValueType;

constexpr const char *kFullScreenTypes = R"(
%void = OpTypeVoid
%signature = OpTypeFunction %void
%f32 = OpTypeFloat 32
%i32 = OpTypeInt 32 1
%u32 = OpTypeInt 32 0
%zero = OpConstant %f32 0
%one = OpConstant %f32 1
%two = OpConstant %f32 2
%bit = OpConstant %u32 1
%indexPointer = OpTypePointer Input %u32
%index = OpVariable %indexPointer Input
)";

/// The vertices have the coordinates (0, 0), (2, 0) and (0, 2).
constexpr const char *kFullScreenCode = R"(
%positionPointer = OpTypePointer Output %f32x4
%position = OpVariable %positionPointer Output
%main = OpFunction %void None %signature
%entry = OpLabel
%i = OpLoad %u32 %index
%column = OpBitwiseAnd %u32 %i %bit
%row = OpShiftRightLogical %u32 %i %bit
%columnAsFloat = OpConvertUToF %f32 %column
%rowAsFloat = OpConvertUToF %f32 %row
%u = OpFMul %f32 %columnAsFloat %two
%v = OpFMul %f32 %rowAsFloat %two
%twiceU = OpFMul %f32 %u %two
%twiceV = OpFMul %f32 %v %two
%x = OpFSub %f32 %twiceU %one
%y = OpFSub %f32 %twiceV %one
%clip = OpCompositeConstruct %f32x4 %x %y %zero %one
OpStore %position %clip
%f32Value = OpCopyObject %f32 %u
%f32x2Value = OpCompositeConstruct %f32x2 %u %v
%f32x3Value = OpCompositeConstruct %f32x3 %u %v %zero
%f32x4Value = OpCompositeConstruct %f32x4 %u %v %zero %one
)";

} // namespace

Result<Shader> Shader::create(std::vector<uint32_t> binary,
                              reflection::Specialization specialization) {
  SHADER_TRY_LET(reflected, reflection::reflect(binary, specialization));
  return Shader{std::move(binary), std::move(specialization),
                std::move(reflected)};
}

Status validate(const std::vector<uint32_t> &binary) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  std::string reason;
  tools.SetMessageConsumer([&](spv_message_level_t, const char *,
                               const spv_position_t &,
                               const char *message) { reason = message; });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  if (tools.Validate(binary.data(), binary.size(), options))
    return Success{};
  return Error{"invalid SPIR-V: " + reason};
}

Result<Shader> makeFullScreenShader(const Stage &fragment) {
  std::ostringstream interface, decorations, globals, stores;
  for (const char *scalar : {"f32", "i32", "u32"})
    for (int count = 2; count <= 4; ++count)
      globals << '%' << scalar << 'x' << count << " = OpTypeVector %" << scalar
              << ' ' << count << '\n';
  for (const reflection::InterfaceVariable &input : fragment.entry->inputs) {
    if (input.builtin)
      continue;
    const Type &type = fragment.shader->reflection.types[input.type];
    if ((type.kind != Type::Kind::Scalar && type.kind != Type::Kind::Vector) ||
        type.scalar.bits != 32)
      return Error{"the input '" + input.name +
                   "' needs a vertex shader: only scalars and vectors of 32 "
                   "bits get a value without one"};
    std::string typeId =
        '%' + formatType({type.scalar.kind, 32, std::max(type.count, 1U)});
    std::string id = "%out" + std::to_string(input.location) + '_' +
                     std::to_string(input.component);
    bool isFloat = type.scalar.kind == ValueType::Kind::Float;
    interface << ' ' << id;
    decorations << "OpDecorate " << id << " Location " << input.location
                << "\nOpDecorate " << id << " Component " << input.component
                << '\n';
    globals << id << "Pointer = OpTypePointer Output " << typeId << '\n'
            << id << " = OpVariable " << id << "Pointer Output\n"
            << id << "Value = OpConstantNull " << typeId << '\n';
    stores << "OpStore " << id << ' ' << (isFloat ? typeId : id) << "Value\n";
  }
  std::string text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n"
                     "OpEntryPoint Vertex %main \"main\" %index %position" +
                     interface.str() +
                     "\nOpDecorate %index BuiltIn VertexIndex"
                     "\nOpDecorate %position BuiltIn Position\n" +
                     decorations.str() + kFullScreenTypes + globals.str() +
                     kFullScreenCode + stores.str() +
                     "OpReturn\nOpFunctionEnd\n";
  std::vector<uint32_t> binary;
  if (!spvtools::SpirvTools(SPV_ENV_VULKAN_1_0).Assemble(text, &binary))
    return Error{"the fragment shader's inputs overlap"};
  return Shader::create(std::move(binary));
}

} // namespace shaderdialect::runner
