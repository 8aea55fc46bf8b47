#ifndef SHADERDIALECT_TOOLS_SHADER_COMPILE_HEAP_H
#define SHADERDIALECT_TOOLS_SHADER_COMPILE_HEAP_H

/// Sets up the C library's allocator for a process that builds IR and exits.
/// Call it before any thread starts.
void prepareHeap(unsigned threads);

#endif // SHADERDIALECT_TOOLS_SHADER_COMPILE_HEAP_H
