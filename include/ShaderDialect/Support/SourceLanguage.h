// Tells the source of a shading language from the inputs that we read.

#ifndef SHADERDIALECT_SUPPORT_SOURCELANGUAGE_H
#define SHADERDIALECT_SUPPORT_SOURCELANGUAGE_H

#include "ShaderDialect/Support/Result.h"

#include <string>
#include <string_view>

namespace shaderdialect {

/// If `bytes`, read from `path`, are GLSL, HLSL, Slang, WGSL, Metal or SPIR-V
/// assembly: which, and what to run, as in "GLSL source; compile it first:
/// glslang ...". Empty for anything else, and so for all valid MLIR.
std::string describeSource(std::string_view path, std::string_view bytes);

/// Fails with that description, for a tool that reads only binaries.
Status refuseSource(const std::string &path, std::string_view bytes);

} // namespace shaderdialect

#endif // SHADERDIALECT_SUPPORT_SOURCELANGUAGE_H
