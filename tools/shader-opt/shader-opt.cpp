// An mlir-opt with the shader dialect and its passes.

#include "ShaderDialect/Pipeline/Compiler.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::shader::registerDialects(registry);
  mlir::shader::registerPasses();
  mlir::registerTransformsPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "The shader optimizer\n", registry));
}
