#include "Supervisor.h"
#include "ShaderDialect/Support/File.h"
#include "Wire.h"

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <list>
#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

namespace shaderdialect::layer {

namespace {
/// A socket with a name of the kernel's choice, and the processes behind it.
class Server {
public:
  explicit Server(Collector &collector) : collector(collector) {}

  Result<std::string> listen() {
    socket = Descriptor(
        ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    auto *generic = reinterpret_cast<sockaddr *>(&address);
    socklen_t size = sizeof(address);
    if (!socket || bind(*socket, generic, sizeof(sa_family_t)) != 0 ||
        getsockname(*socket, generic, &size) != 0 ||
        ::listen(*socket, SOMAXCONN) != 0)
      return systemError("open a socket for the findings");
    return std::string(address.sun_path + 1);
  }

  /// Waits up to `milliseconds` for a process or for `other`, and serves the
  /// processes. Returns whether there was anything to do.
  bool serve(int other, int milliseconds) {
    std::vector<pollfd> all{{other, POLLIN, 0}, {*socket, POLLIN, 0}};
    for (const Client &client : clients)
      all.push_back({*client.socket, POLLIN, 0});
    if (poll(all.data(), all.size(), milliseconds) <= 0)
      return false;
    size_t index = 2;
    clients.remove_if(
        [&](Client &client) { return all[index++].revents && !read(client); });
    if (all[1].revents)
      accept();
    return true;
  }

private:
  struct Client {
    Descriptor socket;
    std::string bytes;
  };

  /// Any user can reach an abstract socket. Another's process prints its own
  /// findings.
  void accept() {
    Descriptor client(accept4(*socket, nullptr, nullptr, SOCK_CLOEXEC));
    ucred peer{};
    socklen_t size = sizeof(peer);
    if (client &&
        getsockopt(*client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        (peer.uid == geteuid() || peer.uid == 0))
      clients.push_back({std::move(client), {}});
  }

  /// Returns whether the process is still there.
  bool read(Client &client) {
    if (!receiveSome(*client.socket, client.bytes))
      return false;
    std::string_view rest = client.bytes;
    while (auto size = decode<uint64_t>(rest.substr(0, sizeof(uint64_t)))) {
      if (*size > rest.size() - sizeof(uint64_t))
        break;
      std::optional<Entry> entry =
          decode<Entry>(rest.substr(sizeof(uint64_t), *size));
      rest.remove_prefix(sizeof(uint64_t) + *size);
      if (!entry)
        return false;
      if (entry->type == Entry::Type::Flush)
        sendAll(*client.socket, "\n");
      else
        collector.add(std::move(*entry));
    }
    client.bytes.erase(0, client.bytes.size() - rest.size());
    return true;
  }

  Collector &collector;
  Descriptor socket;
  std::list<Client> clients;
};
} // namespace

/// The file that the name of a program stands for, if it starts with a line of
/// text; otherwise nothing. A shell must not be given another machine's binary.
static std::string findScript(const std::string &name) {
  const char *folders = std::getenv("PATH");
  if (name.find('/') != std::string::npos)
    folders = "";
  for (const std::string &folder :
       splitList(folders ? folders : "/bin:/usr/bin", ':')) {
    std::filesystem::path path = std::filesystem::path(".") / folder / name;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) ||
        access(path.c_str(), X_OK) != 0)
      continue;
    std::string line;
    std::getline(std::ifstream(path), line);
    return line.find('\0') == std::string::npos ? path.string() : "";
  }
  return {};
}

static Result<pid_t> start(char **command, const sigset_t &mask) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  int error =
      posix_spawnp(&child, command[0], nullptr, &attributes, command, environ);
  // Unlike execvp, posix_spawnp does not give a script without #! to the shell.
  if (std::string script = error == ENOEXEC ? findScript(command[0]) : "";
      !script.empty()) {
    std::string shell = "/bin/sh";
    std::vector<char *> arguments{shell.data(), script.data()};
    while (arguments.back())
      arguments.push_back(command[arguments.size() - 1]);
    error = posix_spawn(&child, shell.c_str(), nullptr, &attributes,
                        arguments.data(), environ);
  }
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    return systemError(std::string("start '") + command[0] + "'", error);
  return child;
}

Result<int> supervise(char **command, Collector &collector) {
  Server server(collector);
  SHADER_TRY_LET(name, server.listen());
  setenv(kCollectorVariable, name.c_str(), /*overwrite=*/1);

  // Signals are for the program. This process stays, to write the summary.
  sigset_t caught, before;
  sigemptyset(&caught);
  for (int number :
       {SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaddset(&caught, number);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &caught, &before);
  Descriptor signals(signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals)
    return systemError("wait for signals");
  SHADER_TRY_LET(child, start(command, before));

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    server.serve(*signals, -1);
    // The terminal has sent its signals to the program as well.
    for (signalfd_siginfo info{}; read(*signals, &info, sizeof(info)) > 0;)
      if (info.ssi_signo != SIGCHLD && info.ssi_signo != SIGPIPE &&
          info.ssi_code != SI_KERNEL)
        kill(child, static_cast<int>(info.ssi_signo));
  }
  // A child that outlives the program may never fall silent.
  constexpr int kLastReads = 1000;
  for (int reads = 0; reads < kLastReads && server.serve(-1, 0);)
    ++reads;
  if (!WIFSIGNALED(status))
    return WEXITSTATUS(status);
  collector.add(Entry(Entry::Type::Note, {},
                      std::string("the program was ended by a signal: ") +
                          strsignal(WTERMSIG(status))));
  return 128 + WTERMSIG(status);
}

} // namespace shaderdialect::layer
