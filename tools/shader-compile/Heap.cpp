// Page faults are a large part of a small compilation, and misses of the cache
// and the TLB are a large part of a big one.

#include "Heap.h"

#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int kGrowthBytes = 1 << 30;
constexpr int kLargestChunkBytes = 32 << 20;
constexpr uintptr_t kHugePageBytes = 2 << 20;

void prepareHeap(unsigned threads) {
  // Address space is taken in one step and kept; only touched pages cost
  // memory.
  mallopt(M_TOP_PAD, threads > 1 ? kLargestChunkBytes : kGrowthBytes);
  mallopt(M_TRIM_THRESHOLD, kGrowthBytes);
  mallopt(M_MMAP_THRESHOLD, kLargestChunkBytes);
  // Fast bins hand out freed ops in reverse and never merge them, which
  // scatters the neighbours of a block.
  mallopt(M_MXFAST, 0);
  if (threads > 1)
    return;

  // The one worker shares the main heap, whose rest goes on huge pages. The
  // filler is never touched, and takes the heap up to the first of them.
  mallopt(M_ARENA_MAX, 1);
  static void *volatile filler = std::malloc(kHugePageBytes);
  char *start = static_cast<char *>(filler) + kHugePageBytes;
  start -= reinterpret_cast<uintptr_t>(start) % kHugePageBytes;
  char *end = static_cast<char *>(sbrk(0));
  if (filler && start < end)
    madvise(start, end - start, MADV_HUGEPAGE);
}
#else
void prepareHeap(unsigned) {}
#endif
