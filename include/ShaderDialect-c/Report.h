// Decodes a report buffer. Link ShaderDialect::Decoder, which needs nothing but
// the C++ standard library.

#ifndef SHADERDIALECT_C_REPORT_H
#define SHADERDIALECT_C_REPORT_H

#include "ShaderDialect-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The site tables of the shaders that may write to one buffer.
typedef struct SdDecoder SdDecoder;
typedef struct SdReport SdReport;

/// A place in the source. What is not known is empty or 0.
typedef struct SdFrame {
  SdString function;
  SdString file;
  uint32_t line;
  uint32_t column;
} SdFrame;

typedef enum SdValueKind {
  SdValueBool,
  SdValueSigned,
  SdValueUnsigned,
  SdValueFloat,
} SdValueKind;

/// The member that the value's kind names; `u` for a boolean.
typedef union SdScalar {
  int64_t i;
  uint64_t u;
  double f;
} SdScalar;

typedef struct SdValue {
  /// An integer's kind is the one that its placeholder printed it as.
  SdValueKind kind;
  /// The width of a component in the shader.
  uint32_t bits;
  /// More than one for a vector.
  size_t componentCount;
  const SdScalar *components;
} SdValue;

/// The second place of a finding: a race's other access, or the declaration of
/// a variable that was never written.
typedef struct SdOther {
  /// Says what happened there.
  SdString label;
  /// Innermost first; there may be none.
  size_t frameCount;
  const SdFrame *const *frames;
  /// Zeros and an empty text, unless it was in a known invocation.
  uint32_t invocation[3];
  SdString invocationText;
} SdOther;

/// One print, or the first abort at one site through one path of calls.
typedef struct SdEvent {
  /// With the values in place of the placeholders.
  SdString message;
  size_t valueCount;
  const SdValue *const *values;
  /// Innermost first.
  size_t frameCount;
  const SdFrame *const *frames;
  /// "compute", "fragment" and so on, which gives `invocation` its meaning.
  SdString stage;
  uint32_t invocation[3];
  /// "invocation (3, 0, 0)", "pixel (12, 40)" and so on.
  SdString invocationText;
  /// The invocations that failed here, this one included; 1 for a print.
  uint32_t count;
  /// Those that failed at this site through paths that have no record.
  uint32_t otherPathCount;
  /// Together these name the site, for a host that reports each only once.
  uint32_t moduleHash;
  uint32_t site;
  /// The root's word, if the shader reports through a device address.
  uint32_t command;
  /// That of the program's own SPIR-V; 0 if the shader was compiled from none.
  uint64_t shaderHash;
  /// The disassembled instruction, for a site without a line; otherwise empty.
  SdString instruction;
  /// "assert", "bounds" and so on; empty for a print, or if it is not known.
  SdString kind;
  /// Whether the access is one that robustness defines.
  bool isWarning;
  /// Whether the failure stopped its invocations.
  bool stopped;
  /// NULL if it has no second place.
  const SdOther *other;
} SdEvent;

typedef struct SdCounts {
  /// Every invocation with a failure, whether or not it was recorded.
  uint32_t abortedInvocations;
  /// What did not fit in the buffer.
  uint32_t unrecordedAborts;
  uint32_t unrecordedPrints;
  /// Whether there was a failure that is not known to be a warning.
  bool hasErrors;
} SdCounts;

typedef enum SdFormat {
  /// The prints, then each abort with its backtrace.
  SdFormatText,
  /// The same with each abort's line of source, read from its file.
  SdFormatTextWithSource,
  /// What `shader-report --json` prints.
  SdFormatJson,
} SdFormat;

SdDecoder *sdDecoderCreate(void);
void sdDecoderDestroy(SdDecoder *decoder);

/// Copies the tables from a binary, or from what `--sites` wrote for it. A
/// binary that cannot abort has none. Returns NULL, or else says what is wrong
/// in a string that lives until the next call with `decoder`.
const char *sdDecoderAddShader(SdDecoder *decoder, const void *bytes,
                               size_t size);

/// Where the shaders expect the report buffer. False if none of them reports,
/// if they disagree, or if one reports through a device address.
bool sdDecoderGetBinding(const SdDecoder *decoder, uint32_t *set,
                         uint32_t *binding);

/// Decodes the bytes of a report buffer, which need not be sound. The result is
/// never NULL, and may outlive `decoder` and `dump`.
SdReport *sdDecode(const SdDecoder *decoder, const void *dump, size_t size);
void sdReportDestroy(SdReport *report);

/// NULL, or why the dump could not be decoded; then the report is empty.
const char *sdReportGetError(const SdReport *report);

const SdCounts *sdReportGetCounts(const SdReport *report);

/// In the order in which they were recorded. NULL if `index` is past the last.
const SdEvent *sdReportGetAbort(const SdReport *report, size_t index);
const SdEvent *sdReportGetPrint(const SdReport *report, size_t index);

SdString sdReportFormat(SdReport *report, SdFormat format);

#ifdef __cplusplus
}
#endif

#endif // SHADERDIALECT_C_REPORT_H
