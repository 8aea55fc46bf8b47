#include "Findings/Session.h"

#include <cstdlib>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace shaderdialect::layer {

namespace {
struct Sessions {
  std::mutex mutex;
  std::map<std::pair<std::string, std::string>, Session *> byFiles;
};
} // namespace

/// Programs use Vulkan from their own static destructors, so this has none.
static Sessions &getSessions() {
  static auto *sessions = new Sessions;
  return *sessions;
}

Session &Session::get(const Settings &settings) {
  Sessions &sessions = getSessions();
  std::lock_guard lock(sessions.mutex);
  Session *&session = sessions.byFiles[{settings.log, settings.json}];
  if (!session)
    session = new Session(settings);
  return *session;
}

void Session::finishAll() {
  Sessions &sessions = getSessions();
  std::lock_guard lock(sessions.mutex);
  for (auto &[files, session] : sessions.byFiles) {
    std::lock_guard inner(session->mutex);
    if (!session->collector || session->process != getpid())
      continue;
    if (Status status = session->collector->finish(); !status)
      session->collector->add(
          Entry(Entry::Type::Note, {}, status.error().message));
  }
}

Session::Session(Settings settings) : settings(std::move(settings)) {
  connect();
}

void Session::connect() {
  process = getpid();
  const char *name = std::getenv(kCollectorVariable);
  if (!name)
    return collectHere();
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  size_t length = std::string_view(name).copy(address.sun_path + 1,
                                              sizeof(address.sun_path) - 1);
  socket = Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (::connect(*socket, reinterpret_cast<sockaddr *>(&address),
                offsetof(sockaddr_un, sun_path) + 1 + length) != 0)
    collectHere();
}

/// This also serves a process that outlives shader-sanitize.
void Session::collectHere() {
  socket = Descriptor();
  seen.clear();
  collector = std::make_unique<Collector>();
  if (Status status = collector->open(settings); !status)
    collector->add(Entry(Entry::Type::Note, {}, status.error().message));
}

bool Session::isFirst(const Entry &finding) {
  std::lock_guard lock(mutex);
  return seen.insert(finding.getKey()).second;
}

static bool sendEntry(int socket, const Entry &entry) {
  return sendAll(socket, encode(encode(entry)));
}

void Session::send(const Entry &entry) {
  std::lock_guard lock(mutex);
  if (process != getpid())
    connect();
  bool isFinding = entry.type == Entry::Type::Finding;
  needsFlush |= !entry.text.empty() || entry.type == Entry::Type::Note;
  needsJson |= isFinding && !entry.text.empty();
  if (socket && !sendEntry(*socket, entry))
    collectHere();
  // A collector that is new has no use for a count without its finding.
  if (collector &&
      (!isFinding || seen.count(entry.getKey()) != 0 || !entry.text.empty()))
    collector->add(entry);
}

void Session::note(const std::string &message) {
  send(Entry(Entry::Type::Note, {}, message));
  flush();
}

void Session::fallShort(const std::string &message) {
  if (std::lock_guard lock(mutex); !shortfalls.insert(message).second)
    return;
  send(Entry(Entry::Type::Shortfall, {}, message));
}

void Session::flush() {
  std::lock_guard lock(mutex);
  std::string reply;
  if (socket && needsFlush && sendEntry(*socket, Entry(Entry::Type::Flush)))
    receiveSome(*socket, reply);
  // The program may crash before the summary, which tells of a failure here.
  if (collector && needsJson)
    (void)collector->updateJson();
  needsFlush = needsJson = false;
}

} // namespace shaderdialect::layer
