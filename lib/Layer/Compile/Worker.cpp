#include "Compile/Worker.h"
#include "ShaderDialect/Support/File.h"
#include "Wire.h"

#include <chrono>
#include <csignal>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace shaderdialect::layer {

const Worker &Worker::get() {
  static const auto *worker = new Worker;
  return *worker;
}

Worker::Worker() {
  Dl_info self{};
  dladdr(reinterpret_cast<void *>(&Worker::get), &self);
  std::error_code ignored;
  path = std::filesystem::canonical(self.dli_fname, ignored)
             .replace_filename("shader-sanitize-worker");

  // The linker's build ID is in the first page. The time covers a worker that
  // was linked again only because its shared libraries changed.
  // The layer's own file counts too, since it has the prover.
  for (const char *program : {path.c_str(), self.dli_fname}) {
    Descriptor file(open(program, O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (file && fstat(*file, &status) == 0 && receiveSome(*file, build))
      build += std::to_string(status.st_mtime);
  }
}

/// The worker gets nothing of the program's: no library path, no preloaded
/// library, no open file, and no signal from its terminal.
static Result<pid_t> spawn(std::string path, uint32_t seconds, int input,
                           int output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY,
                                   0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP |
                                            POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF);
  std::string limit = std::to_string(seconds);
  std::array<char *, 3> arguments{path.data(), limit.data(), nullptr};
  pid_t child = 0;
  int error = posix_spawn(&child, path.c_str(), &files, &attributes,
                          arguments.data(), &arguments.back());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    return systemError("start " + path, error);
  return child;
}

/// Reads to the end of the stream, unless that takes more than `seconds`.
static bool receiveWithin(int stream, uint32_t seconds, std::string &bytes) {
  using namespace std::chrono;
  auto deadline = steady_clock::now() + std::chrono::seconds(seconds);
  while (steady_clock::now() < deadline) {
    pollfd readable{stream, POLLIN, 0};
    if (poll(&readable, 1, /*timeout=*/100) > 0 && !receiveSome(stream, bytes))
      return true;
  }
  return false;
}

Result<std::string> Worker::run(const std::string &request,
                                uint32_t seconds) const {
  // Through a file in memory, the request cannot block on a stuck worker.
  Descriptor input(memfd_create("request", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!input ||
      pwrite(*input, request.data(), request.size(), 0) !=
          static_cast<ssize_t>(request.size()) ||
      pipe2(ends.data(), O_CLOEXEC) != 0)
    return systemError("reach the compiler");
  Descriptor output(ends[0]);
  SHADER_TRY_LET(child, spawn(path, seconds, *input, *Descriptor(ends[1])));

  std::string reply;
  bool isInTime = receiveWithin(*output, seconds, reply);
  // A program that reaps every child may have left this one no status.
  int status = 0;
  if (!isInTime && waitpid(child, &status, WNOHANG) == 0)
    kill(child, SIGKILL);
  while (waitpid(child, &status, 0) < 0 && errno == EINTR)
    continue;
  if (!isInTime)
    return Error{"the compiler took more than " + std::to_string(seconds) +
                 " s; --compile-timeout gives it longer"};
  if (WIFSIGNALED(status))
    return Error{std::string("the compiler crashed: ") +
                 strsignal(WTERMSIG(status))};
  if (WEXITSTATUS(status) != 0)
    return Error{path + " ended with status " +
                 std::to_string(WEXITSTATUS(status))};
  return reply;
}

} // namespace shaderdialect::layer
