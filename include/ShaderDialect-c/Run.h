// Runs a shader on Vulkan and decodes its report. Link ShaderDialect::Launcher,
// which needs nothing of MLIR and opens the Vulkan loader at run time.
//
// A function that can fail returns NULL, or an error that the caller destroys.
// Handles may be destroyed in any order.

#ifndef SHADERDIALECT_C_RUN_H
#define SHADERDIALECT_C_RUN_H

#include "ShaderDialect-c/Report.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SdError SdError;
typedef struct SdDevice SdDevice;
/// Memory that stays on the device.
typedef struct SdBuffer SdBuffer;
/// A pipeline, with all that its last launch can lend to the next.
typedef struct SdKernel SdKernel;

SdString sdErrorGetMessage(const SdError *error);
void sdErrorDestroy(SdError *error);

/// `selector` is an index, or a part of a name or type such as "discrete". NULL
/// or "" takes the best device. Without a driver, the error says what to
/// install.
SdError *sdDeviceOpen(const char *selector, SdDevice **device);
void sdDeviceDestroy(SdDevice *device);
SdString sdDeviceGetName(const SdDevice *device);
/// In bytes, for the option "workgroup-memory-limit".
uint32_t sdDeviceGetWorkgroupMemoryLimit(const SdDevice *device);

/// The buffer starts as zeros.
SdError *sdBufferCreate(const SdDevice *device, size_t size, SdBuffer **buffer);
void sdBufferDestroy(SdBuffer *buffer);

/// These copy the first `size` bytes, and return when that is done.
SdError *sdBufferWrite(const SdBuffer *buffer, const void *data, size_t size);
SdError *sdBufferRead(const SdBuffer *buffer, void *data, size_t size);

/// From the first call on, the check "address" knows the buffer, by that call's
/// `name`, which may be NULL. Keep the buffer while a shader may use the
/// address.
SdError *sdBufferGetAddress(const SdBuffer *buffer, const char *name,
                            uint64_t *address);

/// `words` is a valid binary with one entry point, of the compute or fragment
/// stage. If it reports, it gets a buffer of `reportSize` bytes, at least 64.
SdError *sdKernelCreate(const SdDevice *device, const uint32_t *words,
                        size_t count, size_t reportSize, SdKernel **kernel);
void sdKernelDestroy(SdKernel *kernel);

/// What to bind to a storage or uniform buffer of the shader.
typedef struct SdArgument {
  uint32_t set;
  uint32_t binding;
  /// If this is NULL, `size` bytes at `data` are copied to the device and,
  /// given `copyBack`, back again.
  const SdBuffer *buffer;
  void *data;
  size_t size;
  bool copyBack;
} SdArgument;

typedef struct SdLaunch {
  /// One for each binding but that of the report, and none smaller than the
  /// part of its block that has a fixed size. Without one for `shader_tables`,
  /// the kernel makes the host's tables itself.
  const SdArgument *arguments;
  size_t argumentCount;
  const void *pushConstants;
  size_t pushConstantsSize;
  /// The numbers of workgroups, or a picture's width and height. Past the
  /// device's limit, the workgroups run in parts and see the ids of the whole.
  uint32_t size[3];
  /// For a fragment shader, which must write four floats to location 0 alone:
  /// room for those of each pixel, top row first. It covers the picture, and
  /// its float inputs are (x / width, y / height, 0, 1). A discarded pixel is
  /// zeros.
  float *pixels;
} SdLaunch;

/// Runs the kernel and waits for it. Sets `report` to NULL if nothing aborted
/// or printed; otherwise the caller destroys it. Results are copied back either
/// way. Launches of one kernel from several threads take turns.
SdError *sdKernelLaunch(const SdKernel *kernel, const SdLaunch *launch,
                        SdReport **report);

/// NULL if the check "race" has judged all of the launches so far. Otherwise
/// the error says what it may have missed.
SdError *sdKernelCheckCoverage(const SdKernel *kernel);

#ifdef __cplusplus
}
#endif

#endif // SHADERDIALECT_C_RUN_H
