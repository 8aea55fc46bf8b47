// Writes the tables in which a host tells a shader of its buffers and
// descriptors. Link ShaderDialect::Decoder. What the tables are not told stays
// unknown, and causes no report.

#ifndef SHADERDIALECT_C_TABLES_H
#define SHADERDIALECT_C_TABLES_H

#include "ShaderDialect-c/Report.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SdTables SdTables;

typedef enum SdDescriptorState {
  SdDescriptorUsable,
  SdDescriptorNeverWritten,
  SdDescriptorDestroyed,
  /// VK_NULL_HANDLE, on a device that enables nullDescriptor.
  SdDescriptorNull,
} SdDescriptorState;

typedef struct SdDescriptor {
  SdDescriptorState state;
  /// The bytes that are bound of a usable buffer; 0 for any other descriptor.
  uint64_t range;
} SdDescriptor;

SdTables *sdTablesCreate(void);
void sdTablesDestroy(SdTables *tables);

/// Once there is one, an address outside all of them is a finding. `name` may
/// be NULL.
void sdTablesAddBuffer(SdTables *tables, uint64_t address, uint64_t size,
                       const char *name);

/// Describes each element of a binding. False if `set` is past 255 or `binding`
/// past 65,535.
bool sdTablesSetDescriptors(SdTables *tables, uint32_t set, uint32_t binding,
                            const SdDescriptor *elements, size_t count);

/// Says that up to `bytes` of shadow memory, for the check "race", follow the
/// tables in their buffer. Zero them once, and give each dispatch a stamp of
/// its own, from 1 to 2^31 - 1. Less than 64 KiB counts as none.
void sdTablesSetShadow(SdTables *tables, uint64_t bytes, uint32_t stamp);

/// What the buffer `shader_tables` starts with. It lives until the next call
/// with `tables`. Sets `count` to its length in words.
const uint32_t *sdTablesGetWords(SdTables *tables, size_t *count);

/// A copy of `report` whose messages have the buffers' names in place of their
/// numbers. The caller destroys it.
SdReport *sdTablesNameBuffers(const SdTables *tables, const SdReport *report);

#ifdef __cplusplus
}
#endif

#endif // SHADERDIALECT_C_TABLES_H
