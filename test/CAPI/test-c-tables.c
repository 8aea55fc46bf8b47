// test-c-tables FILE.spv INDEX...: reads each INDEX of "weights", the first of
// two arrays in one buffer. The host's own tables say where the second starts.

#include "ReadFile.h"
#include "ShaderDialect-c/Run.h"
#include "ShaderDialect-c/Tables.h"

enum { kTableBinding = 5 };

static void require(SdError *error) {
  if (!error)
    return;
  puts(sdErrorGetMessage(error).data);
  exit(1);
}

static void launch(const SdKernel *kernel, SdTables *tables, uint64_t weights,
                   uint32_t index) {
  uint32_t result = 0;
  size_t count = 0;
  const uint32_t *words = sdTablesGetWords(tables, &count);
  SdArgument arguments[] = {
      {.binding = 0, .data = &result, .size = 4, .copyBack = true},
      {.binding = kTableBinding, .data = (void *)words, .size = count * 4}};
  uint64_t push[] = {weights, index};
  SdLaunch job = {arguments, 2, push, sizeof(push), {1, 1, 1}, NULL};
  SdReport *report = NULL;
  require(sdKernelLaunch(kernel, &job, &report));
  printf("index %u: %u\n", index, result);
  if (!report)
    return;
  SdReport *named = sdTablesNameBuffers(tables, report);
  puts(sdReportFormat(named, SdFormatText).data);
  sdReportDestroy(named);
  sdReportDestroy(report);
}

int main(int argc, char **argv) {
  size_t size = 0;
  uint32_t *binary = readFile(argv[1], &size);
  SdDevice *device = NULL;
  SdKernel *kernel = NULL;
  require(sdDeviceOpen(NULL, &device));
  require(sdKernelCreate(device, binary, size / 4, 4096, &kernel));

  const uint32_t values[] = {10, 11, 12, 13, 20, 21, 22, 23};
  SdBuffer *pool = NULL;
  uint64_t address = 0;
  require(sdBufferCreate(device, sizeof(values), &pool));
  require(sdBufferWrite(pool, values, sizeof(values)));
  require(sdBufferGetAddress(pool, "pool", &address));
  SdTables *tables = sdTablesCreate();
  sdTablesAddBuffer(tables, address, 16, "weights");
  sdTablesAddBuffer(tables, address + 16, 16, "biases");

  for (int next = 2; next < argc; ++next)
    launch(kernel, tables, address, (uint32_t)strtoul(argv[next], NULL, 10));

  // The same tables say what is wrong with the result's descriptor.
  const SdDescriptor states[] = {{SdDescriptorUsable, 2},
                                 {SdDescriptorNeverWritten, 0},
                                 {SdDescriptorDestroyed, 0},
                                 {SdDescriptorNull, 0}};
  for (size_t i = 0; i < sizeof(states) / sizeof(states[0]); ++i)
    if (sdTablesSetDescriptors(tables, 0, 0, &states[i], 1))
      launch(kernel, tables, address, 0);

  sdTablesDestroy(tables);
  sdBufferDestroy(pool);
  sdKernelDestroy(kernel);
  sdDeviceDestroy(device);
  free(binary);
  return 0;
}
