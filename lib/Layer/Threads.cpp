#include "Threads.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

namespace shaderdialect::layer {

std::optional<pthread_t> startThread(void *(*run)(void *), void *argument) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  int error = pthread_create(&thread, nullptr, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error == 0 ? std::optional(thread) : std::nullopt;
}

void forEachInParallel(size_t count, const std::function<void(size_t)> &body) {
  static const size_t cores = std::thread::hardware_concurrency();
  std::atomic<size_t> next = 0;
  auto work = [&] {
    for (size_t index = next++; index < count; index = next++)
      body(index);
  };
  auto run = [](void *argument) -> void * {
    (*static_cast<decltype(work) *>(argument))();
    return nullptr;
  };
  std::vector<pthread_t> threads;
  for (size_t more = 1; more < std::min(count, cores); ++more)
    if (std::optional<pthread_t> thread = startThread(run, &work))
      threads.push_back(*thread);
  work();
  for (pthread_t thread : threads)
    pthread_join(thread, nullptr);
}

} // namespace shaderdialect::layer
