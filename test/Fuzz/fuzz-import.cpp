// Fuzzes the importer and every pass behind it. The generator's word in the
// module's header chooses the options.

#include "ShaderDialect/Import/Import.h"
#include "ShaderDialect/Pipeline/Compiler.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <cstdlib>

using namespace mlir;
using namespace mlir::shader;

static CompileOptions chooseOptions(uint32_t bits) {
  auto take = [&](uint32_t choices) {
    uint32_t choice = bits % choices;
    bits /= choices;
    return choice;
  };
  CompileOptions options;
  options.abort.mode = static_cast<AbortMode>(take(5));
  options.bounds = static_cast<BoundsMode>(take(3));
  options.debugInfo = take(2);
  options.optimize = take(4) != 0;
  if (take(4) == 0)
    options.loopLimit = 100;
  if (take(4) == 0)
    options.checks = {CheckKind::DivZero, CheckKind::Overflow, CheckKind::Shift,
                      CheckKind::Nan};
  return options;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef bytes(reinterpret_cast<const char *>(data), size);
  CompileOptions options =
      chooseOptions(size < 12 ? 0 : llvm::support::endian::read32le(data + 8));
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  std::string errors;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += diagnostic.str() + "\n";
  });

  // What spirv-val refuses goes on as it would under --no-validate.
  OwningOpRef<ModuleOp> module = importBinary(bytes, "in.spv", context);
  if (!module) {
    options.validate = false;
    module = importBinary(bytes, "in.spv", context, /*validate=*/false);
  } else {
    errors.clear();
  }
  if (module && succeeded(compile(*module, options)))
    return 0;
  // A refusal says why, and a valid input never ends as an invalid binary.
  if (errors.empty() ||
      (options.validate && StringRef(errors).contains("spirv-val"))) {
    llvm::errs() << "bad refusal: " << errors << "\n";
    std::abort();
  }
  return 0;
}
