#ifndef SHADERDIALECT_TEST_CAPI_READFILE_H
#define SHADERDIALECT_TEST_CAPI_READFILE_H

#include <stdio.h>
#include <stdlib.h>

/// The bytes have no NUL after them.
static inline void *readFile(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0)
    abort();
  *size = (size_t)ftell(file);
  void *bytes = malloc(*size);
  if (fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, *size, file) != *size)
    abort();
  fclose(file);
  return bytes;
}

#endif // SHADERDIALECT_TEST_CAPI_READFILE_H
