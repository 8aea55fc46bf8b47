// A checked process's way to its collector. Any thread may use it.

#ifndef SHADERDIALECT_LIB_LAYER_FINDINGS_SESSION_H
#define SHADERDIALECT_LIB_LAYER_FINDINGS_SESSION_H

#include "Findings/Collector.h"
#include "Wire.h"

#include <memory>
#include <mutex>

namespace shaderdialect::layer {

class Session {
public:
  /// Instances that name the same files share a session, which is never freed.
  static Session &get(const Settings &settings);

  /// Ends each session whose collector is in this process with its summary.
  static void finishAll();

  /// Whether this process has not asked about the finding's key before.
  bool isFirst(const Entry &finding);

  void send(const Entry &entry);
  void note(const std::string &message);
  /// Has the summary say that some work ran without some check.
  void fallShort(const std::string &message);

  /// Returns once everything that was sent is printed.
  void flush();

private:
  explicit Session(Settings settings);
  void connect();
  void collectHere();

  std::mutex mutex;
  const Settings settings;
  /// A child of fork() must not write to its parent's stream.
  int process = 0;
  /// One of these two is in use.
  Descriptor socket;
  std::unique_ptr<Collector> collector;
  std::set<Entry::Key> seen;
  std::set<std::string> shortfalls;
  bool needsFlush = false;
  bool needsJson = false;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_FINDINGS_SESSION_H
