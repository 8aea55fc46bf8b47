// Uses the headers and names of the first release that have moved since.

#include "ShaderDialect/Legalize/Passes.h"
#include "ShaderDialect/Report/File.h"
#include "ShaderDialect/Report/JsonWriter.h"
#include "ShaderDialect/Report/Result.h"
#include "ShaderDialect/Report/Scalar.h"
#include "ShaderDialect/Run/Run.h"
#include "ShaderDialect/Transforms/AbortStrategy.h"
#include "ShaderDialect/Transforms/Passes.h"

using namespace mlir::shader;

int main() {
  registerTransforms();
  registerShaderLegalizePasses();
  llvm::outs()
      << createInsertArithmeticChecks({{CheckKind::Nan}})->getArgument() << " "
      << createExpandOps()->getArgument() << " "
      << createLowerAborts(AbortOptions())->getArgument() << " "
      << createExitStrategy()->needsDetails() << " "
      << static_cast<bool>(shaderdialect::readFile("/no/such/file", 1)) << "\n";
}
