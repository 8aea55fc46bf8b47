// An mlir-opt with the shader dialect and its passes.

#include "ShaderDialect/Import/Import.h"
#include "ShaderDialect/Pipeline/Compiler.h"
#include "ShaderDialect/Support/File.h"
#include "ShaderDialect/Support/SourceLanguage.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

static int refuse(const std::string &message) {
  llvm::WithColor::error() << message << '\n';
  return 1;
}

int main(int argc, char **argv) {
  llvm::cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << "shader-opt " SHADER_VERSION "\n"; });
  mlir::DialectRegistry registry;
  mlir::shader::registerDialects(registry);
  mlir::shader::registerPasses();
  mlir::registerTransformsPasses();
  auto [inputPath, outputPath] = mlir::registerAndParseCLIOptions(
      argc, argv, "The shader optimizer\n", registry);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, inputPath, outputPath, registry));

  // Upstream's main empties the output before it reads the input, and deletes
  // it after a failure, even if it is a link.
  llvm::InitLLVM init(argc, argv);
  // A limit on the size of files then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  std::string problem;
  auto input = mlir::openInputFile(inputPath, &problem);
  if (!input)
    return refuse(problem);
  std::string name = input->getBufferIdentifier().str();
  const std::string toMlir =
      "shader-compile --emit=shader makes MLIR of a SPIR-V binary";
  if (mlir::shader::isSpirv(input->getBuffer()))
    return refuse(name + ": not MLIR; " + toMlir);
  if (std::string source =
          shaderdialect::describeSource(name, input->getBuffer());
      !source.empty())
    return refuse(name + ": not MLIR, but " + source + "\nnote: " + toMlir);
  std::string text;
  llvm::raw_string_ostream stream(text);
  bool isDone =
      succeeded(mlir::MlirOptMain(stream, std::move(input), registry, config));
  // Standard output also gets the parts of a split input that did not fail.
  if (isDone || outputPath == "-")
    if (auto written = shaderdialect::writeOutput(outputPath, text); !written)
      return refuse(written.error().message);
  return isDone ? 0 : 1;
}
