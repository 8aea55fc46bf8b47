// Notes on what the compiler chose because no flag did.

#ifndef SHADERDIALECT_TOOLS_SHADER_COMPILE_NOTES_H
#define SHADERDIALECT_TOOLS_SHADER_COMPILE_NOTES_H

#include "ShaderDialect/Pipeline/Compiler.h"

namespace mlir::shader {

/// The notes for `inputs`, each said once however many it concerns.
/// `summaries` has one element for each input.
std::string formatNotes(ArrayRef<std::string> inputs,
                        ArrayRef<CompileSummary> summaries,
                        const CompileOptions &options, bool hasAbortFlag);

} // namespace mlir::shader

#endif // SHADERDIALECT_TOOLS_SHADER_COMPILE_NOTES_H
