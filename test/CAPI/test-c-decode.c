// test-c-decode fields|text|source|json SHADER DUMP

#include "ReadFile.h"
#include "ShaderDialect-c/Report.h"

#include <inttypes.h>
#include <string.h>

static void printValue(const SdValue *value) {
  printf("  value %c%u", "biuf"[value->kind], value->bits);
  for (size_t i = 0; i < value->componentCount; ++i) {
    SdScalar scalar = value->components[i];
    if (value->kind == SdValueFloat)
      printf(" %g", scalar.f);
    else if (value->kind == SdValueSigned)
      printf(" %" PRId64, scalar.i);
    else
      printf(" %" PRIu64, scalar.u);
  }
  puts("");
}

static void printEvent(const char *kind, const SdEvent *event) {
  printf("%s '%s' %s %u,%u,%u '%s' count %u\n", kind, event->message.data,
         event->stage.data, event->invocation[0], event->invocation[1],
         event->invocation[2], event->invocationText.data, event->count);
  for (size_t i = 0; i < event->valueCount; ++i)
    printValue(event->values[i]);
  for (size_t i = 0; i < event->frameCount; ++i) {
    const SdFrame *frame = event->frames[i];
    printf("  frame %s %s %u %u\n", frame->function.data, frame->file.data,
           frame->line, frame->column);
  }
}

static void printFields(const SdReport *report) {
  const SdCounts *counts = sdReportGetCounts(report);
  printf("counts %u %u %u\n", counts->abortedInvocations,
         counts->unrecordedAborts, counts->unrecordedPrints);
  for (size_t i = 0; sdReportGetPrint(report, i); ++i)
    printEvent("print", sdReportGetPrint(report, i));
  for (size_t i = 0; sdReportGetAbort(report, i); ++i)
    printEvent("abort", sdReportGetAbort(report, i));
}

int main(int argc, char **argv) {
  size_t size = 0;
  SdDecoder *decoder = sdDecoderCreate();
  void *bytes = readFile(argv[2], &size);
  const char *error = sdDecoderAddShader(decoder, bytes, size);
  free(bytes);
  if (error)
    printf("shader refused: %s\n", error);
  uint32_t set = 0, binding = 0;
  if (strcmp(argv[1], "fields") == 0 &&
      sdDecoderGetBinding(decoder, &set, &binding))
    printf("binding %u:%u\n", set, binding);

  bytes = readFile(argv[3], &size);
  SdReport *report = sdDecode(decoder, bytes, size);
  free(bytes);
  sdDecoderDestroy(decoder);
  if (sdReportGetError(report)) {
    printf("dump refused: %s\n", sdReportGetError(report));
  } else if (strcmp(argv[1], "fields") == 0) {
    printFields(report);
  } else {
    SdFormat format = strcmp(argv[1], "json") == 0   ? SdFormatJson
                      : strcmp(argv[1], "text") == 0 ? SdFormatText
                                                     : SdFormatTextWithSource;
    fputs(sdReportFormat(report, format).data, stdout);
  }
  sdReportDestroy(report);
  return 0;
}
