// test-c-launch FILE.spv SIZES...: one launch for each SIZES, a list with
// commas of the bytes to bind at 0:0, 0:1 and so on. After a slash comes the
// number of workgroups in y.

#include "ReadFile.h"
#include "ShaderDialect-c/Run.h"

#include <string.h>

enum { kMostArguments = 4, kMostWords = 64 };

static bool failed(SdError *error) {
  if (!error)
    return false;
  printf("refused: %s\n", sdErrorGetMessage(error).data);
  sdErrorDestroy(error);
  return true;
}

static void launch(const SdKernel *kernel, char *sizes) {
  uint32_t words[kMostArguments][kMostWords] = {{0}};
  SdArgument arguments[kMostArguments];
  SdLaunch job = {.arguments = arguments, .size = {1, 1, 1}};
  char *slash = strchr(sizes, '/');
  if (slash)
    job.size[1] = (uint32_t)strtoul(slash + 1, NULL, 10);
  for (char *size = strtok(sizes, ","); size; size = strtok(NULL, ",")) {
    uint32_t index = (uint32_t)job.argumentCount++;
    arguments[index] = (SdArgument){.binding = index,
                                    .data = words[index],
                                    .size = strtoul(size, NULL, 10),
                                    .copyBack = true};
  }
  SdReport *report = NULL;
  if (failed(sdKernelLaunch(kernel, &job, &report)))
    return;
  printf("%s: %u\n", report ? "aborted" : "ran", words[1][0]);
  sdReportDestroy(report);
}

int main(int argc, char **argv) {
  size_t size = 0;
  uint32_t *binary = readFile(argv[1], &size);
  SdDevice *device = NULL;
  SdKernel *kernel = NULL;
  if (failed(sdDeviceOpen(NULL, &device)) ||
      failed(sdKernelCreate(device, binary, size / 4, 1024, &kernel)))
    return 1;
  for (int index = 2; index < argc; ++index)
    launch(kernel, argv[index]);
  sdKernelDestroy(kernel);
  sdDeviceDestroy(device);
  free(binary);
  return 0;
}
