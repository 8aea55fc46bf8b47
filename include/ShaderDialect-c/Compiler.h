// Compiles a shader from memory. Link ShaderDialect::CAPI.

#ifndef SHADERDIALECT_C_COMPILER_H
#define SHADERDIALECT_C_COMPILER_H

#include "ShaderDialect-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SdOptions SdOptions;
typedef struct SdCompilation SdCompilation;

typedef enum SdSeverity {
  SdSeverityError,
  SdSeverityWarning,
  SdSeverityRemark,
  /// Belongs to the last diagnostic before it that is not a note.
  SdSeverityNote,
} SdSeverity;

typedef struct SdDiagnostic {
  SdSeverity severity;
  SdString message;
  /// The innermost place in the source. What is not known is empty or 0.
  SdString file;
  uint32_t line;
  uint32_t column;
} SdDiagnostic;

/// "MAJOR.MINOR.PATCH".
const char *sdGetVersion(void);

/// The defaults are those of shader-compile.
SdOptions *sdOptionsCreate(void);
void sdOptionsDestroy(SdOptions *options);

/// Does what shader-compile's `--name=value` does. docs/reference/options.md
/// lists the names. A flag without a value takes "true" or "false", and one
/// that may repeat adds to its list.
///
/// Returns NULL, or else changes nothing and says what is wrong in a string
/// that lives until the next call with `options`.
const char *sdOptionsSet(SdOptions *options, const char *name,
                         const char *value);

/// Compiles MLIR text, MLIR bytecode or SPIR-V, told apart by content. `name`
/// is the file name in locations. `name` and `options` may be NULL; the result
/// never is. The work runs on a thread of its own, so the caller's stack may be
/// small, and any number of threads may call this at once.
SdCompilation *sdCompile(const void *input, size_t size, const char *name,
                         const SdOptions *options);
void sdCompilationDestroy(SdCompilation *compilation);

/// After a failure there are diagnostics, and every other result is empty.
bool sdCompilationSucceeded(const SdCompilation *compilation);

/// The binary, if `emit` is spv or spvasm. Sets `count` to its length in words.
const uint32_t *sdCompilationGetWords(const SdCompilation *compilation,
                                      size_t *count);

/// The stage that `emit` names, unless that is spv.
SdString sdCompilationGetText(const SdCompilation *compilation);

/// What `--reflect` and `--sites` write, if there is a binary.
SdString sdCompilationGetReflection(const SdCompilation *compilation);
SdString sdCompilationGetSites(const SdCompilation *compilation);

/// NULL if `index` is past the last diagnostic.
const SdDiagnostic *sdCompilationGetDiagnostic(const SdCompilation *compilation,
                                               size_t index);

/// All diagnostics as shader-compile prints them, with their lines of source.
SdString sdCompilationGetLog(const SdCompilation *compilation);

#ifdef __cplusplus
}
#endif

#endif // SHADERDIALECT_C_COMPILER_H
