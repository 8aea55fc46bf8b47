// What the C headers share.
//
// Each handle has one function that makes it and one that destroys it, and the
// latter accepts NULL. Whatever a handle returns lives as long as the handle.
// Threads may share a handle through pointers to const. Structs that the
// library returns by pointer may gain members at their end.

#ifndef SHADERDIALECT_C_SUPPORT_H
#define SHADERDIALECT_C_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// `data` is never NULL, and a NUL follows its `size` bytes. Text that comes
/// from the user's source is passed on as it is, so it need not be UTF-8.
typedef struct SdString {
  const char *data;
  size_t size;
} SdString;

#endif // SHADERDIALECT_C_SUPPORT_H
