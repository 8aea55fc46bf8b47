// The layer's own threads. They take none of the program's signals.

#ifndef SHADERDIALECT_LIB_LAYER_THREADS_H
#define SHADERDIALECT_LIB_LAYER_THREADS_H

#include <functional>
#include <optional>
#include <pthread.h>

namespace shaderdialect::layer {

/// Nothing if the system has no thread to spare.
std::optional<pthread_t> startThread(void *(*run)(void *), void *argument);

/// Calls `body` with each number below `count`, on up to one thread for each
/// core. The caller's is among them, so no other needs to start.
void forEachInParallel(size_t count, const std::function<void(size_t)> &body);

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_THREADS_H
