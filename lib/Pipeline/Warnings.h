// What -Werror does.

#ifndef SHADERDIALECT_LIB_PIPELINE_WARNINGS_H
#define SHADERDIALECT_LIB_PIPELINE_WARNINGS_H

#include "ShaderDialect/Pipeline/Compiler.h"
#include "mlir/IR/Diagnostics.h"

namespace mlir::shader {

/// While it lives, the context's handlers get each warning as an error, if the
/// options say so. The work goes on, so that one run shows them all.
class WarningGuard : ScopedDiagnosticHandler {
public:
  WarningGuard(MLIRContext *context, const CompileOptions &options)
      : ScopedDiagnosticHandler(context) {
    if (options.warningsAreErrors)
      setHandler(
          [this](Diagnostic &diagnostic) { return promote(diagnostic); });
  }

  /// Whether a warning has become an error.
  bool hasFailed() const { return promoted; }

private:
  LogicalResult promote(Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Warning)
      return failure();
    promoted = true;
    InFlightDiagnostic error = emitError(diagnostic.getLocation())
                               << diagnostic.str() << " [-Werror]";
    for (Diagnostic &note : diagnostic.getNotes())
      error.attachNote(note.getLocation()) << note.str();
    return success();
  }

  bool promoted = false;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_PIPELINE_WARNINGS_H
