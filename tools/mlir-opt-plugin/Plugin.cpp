// The dialect and its passes, for the stock mlir-opt.

#include "ShaderDialect/Pipeline/Compiler.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {
      MLIR_PLUGIN_API_VERSION, "ShaderDialect", SHADER_VERSION,
      [](DialectRegistry *registry) { shader::registerDialects(*registry); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ShaderDialect", SHADER_VERSION,
          shader::registerPasses};
}
