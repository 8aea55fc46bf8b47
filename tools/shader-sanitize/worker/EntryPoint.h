// Makes a module what one pipeline sees of it.

#ifndef SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_ENTRYPOINT_H
#define SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_ENTRYPOINT_H

#include "Compile/Job.h"
#include "ShaderDialect/Support/Result.h"

namespace shaderdialect::layer {

/// The request's code with only its entry point. Functions keep their
/// instructions.
Result<std::vector<uint32_t>> selectEntryPoint(const Request &request);

/// The instructions before the first function of a selection.
uint32_t countDeclarations(const std::vector<uint32_t> &code);

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_ENTRYPOINT_H
