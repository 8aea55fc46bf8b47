#include "Vulkan/Reader.h"
#include "ShaderDialect/Report/Format.h"
#include "ShaderDialect/Report/Sources.h"
#include "ShaderDialect/Report/TableWriter.h"

#include <algorithm>
#include <unordered_set>

namespace shaderdialect::layer {

/// A program that never waits must not make the list grow without end.
constexpr size_t kMaximumUntold = 1 << 16;

Reader::Reader(Instance &instance, AddressTable &addresses)
    : instance(instance), addresses(addresses), readSource(makeSourceReader()) {
}

uint64_t readCounts(const ReportBuffer &buffer) {
  const volatile uint32_t *words = buffer.block.words;
  if (!words)
    return 0;
  uint64_t prints = buffer.takesPrints ? words[report::kPrintCount] : 0;
  return prints << 32 | words[report::kAbortCount];
}

void Reader::findTables(const Recording &recording,
                        const std::vector<uint32_t> &dump, size_t heap,
                        size_t end) {
  std::unordered_set<uint32_t> missing;
  for (size_t at = heap, size = 1; at + report::kModuleHash < end && size != 0;
       at += size) {
    size = dump[at] >> report::kTagSizeShift & report::kMaximumRecordWords;
    if (size != 0 && shaders.count(dump[at + report::kModuleHash]) == 0)
      missing.insert(dump[at + report::kModuleHash]);
  }
  for (const Command &command : recording.commands) {
    if (missing.empty())
      return;
    for (const auto &set : *command.bound)
      for (const auto &shader : set->shaders)
        for (const report::SiteTable &table : shader->tables)
          if (missing.erase(table.hash) != 0) {
            tables.push_back(table);
            shaders[table.hash] = shader;
          }
  }
}

void Reader::read(Recording &recording, ReportBuffer &buffer,
                  uint64_t submission, bool isIdle) {
  buffer.countsRead = readCounts(buffer);
  if (buffer.countsRead == 0)
    return;

  // The device's memory is slow to read, so only what is in use is copied. A
  // shader counts in the header, then in each table, and then writes its
  // record. Copying in the other order finds no record without its counts.
  const Block &block = buffer.block;
  size_t table =
      size_t{block.wordCount >> report::kSlotShift} * report::kSlotWords;
  size_t heap = report::kHeaderWords + 2 * table;
  size_t end =
      std::min<size_t>(heap + block.words[report::kHeapUsed], block.wordCount);
  std::vector<uint32_t> dump(block.wordCount);
  auto copy = [&](size_t start, size_t count) {
    std::memcpy(dump.data() + start, block.words + start, 4 * count);
    std::atomic_thread_fence(std::memory_order_acquire);
  };
  copy(heap, end - heap);
  if (block.words[report::kAbortCount] != 0) {
    copy(report::kHeaderWords + table, table);
    copy(report::kHeaderWords, table);
  }
  copy(block.wordCount - 1, 1);
  copy(0, report::kHeaderWords);

  findTables(recording, dump, heap, end);
  Result<report::Report> decoded = report::decode(
      {reinterpret_cast<const char *>(dump.data()), 4 * dump.size()}, tables);
  if (!decoded) {
    buffer.countsRead = 0;
    if (isIdle)
      addLoss("a report cannot be read; a shader that is not checked may have "
              "written over it: " +
                  decoded.error().message,
              1);
    return;
  }

  for (; buffer.prints < decoded->prints.size(); ++buffer.prints) {
    report::Report single;
    single.prints = {decoded->prints[buffer.prints]};
    Entry entry =
        describe(Entry::Type::Print, single.prints[0], recording, submission);
    entry.text = report::formatPrints(single);
    send(std::move(entry));
  }

  report::nameBuffers(
      *decoded, [&](uint32_t number) { return addresses.getName(number); });
  readFailures(*decoded, recording, buffer, submission, isIdle);
  if (!isIdle)
    return;
  if (decoded->unrecordedAborts != 0)
    addLoss("invocations failed, but their command buffer's report had no room "
            "to say where",
            decoded->unrecordedAborts);
  if (decoded->unrecordedPrints != 0)
    instance.session.note(
        "some prints are lost: one run of a command buffer has room for " +
        std::to_string((block.wordCount - heap + 511) / 512) + " KiB of them");
}

static std::string quote(const std::string &name) { return '"' + name + '"'; }

/// `dispatch 3 of "simulate" in "frame"`.
static std::string formatPosition(Position position, const Position &usedAt) {
  constexpr std::array<const char *, kActionCount> kNouns{
      "draw", "dispatch", "trace", "generated command"};
  std::shared_ptr<const Scope> outer = usedAt.scope;
  // A fixed root has no position of its own.
  if (!position.scope) {
    position = usedAt;
    outer = nullptr;
  }
  std::string noun = kNouns[static_cast<size_t>(position.action)];
  std::string text = position.number == 0
                         ? "a " + noun
                         : noun + ' ' + std::to_string(position.number);
  if (position.sharers != 0)
    text = "one of " + noun + "s " + std::to_string(position.number) + " to " +
           std::to_string(position.number + position.sharers);
  const char *link = " of ";
  for (const Scope *scope : {position.scope.get(), outer.get()})
    for (; scope; scope = scope->parent.get())
      if (std::string name = scope->name.get(); !name.empty())
        text += std::exchange(link, " in ") + quote(name);
  return text;
}

Entry Reader::describe(Entry::Type type, const report::Event &event,
                       const Recording &recording, uint64_t submission) const {
  const Binary &binary = *shaders.at(event.moduleHash)->original;
  Entry entry(type, binary.hash, event.message);
  entry.frames = event.frames;
  entry.stage = report::stageName(event.invocation.executionModel);
  entry.invocation.assign(event.invocation.id.begin(),
                          event.invocation.id.end());
  entry.submission = submission;
  std::optional<Command> command = recording.findCommand(event.command);
  if (!command)
    return entry;
  entry.command = formatPosition(command->position, recording.usedAt);
  for (const auto &set : *command->bound)
    for (const auto &shader : set->shaders)
      for (const report::SiteTable &table : shader->tables)
        if (table.hash == event.moduleHash)
          entry.pipeline = set->name->get();
  if (recording.usedAt.pipeline)
    entry.pipeline = recording.usedAt.pipeline->name->get();
  return entry;
}

const report::Site &Reader::getSite(const report::Event &event) const {
  const Shader &shader = *shaders.at(event.moduleHash);
  auto table = std::find_if(
      shader.tables.begin(), shader.tables.end(),
      [&](const auto &table) { return table.hash == event.moduleHash; });
  return table->sites[event.site];
}

/// Names the site's instruction in a way that all specializations share.
static std::string identify(const Shader &shader, const report::Site &site) {
  if (site.instruction != 0)
    return std::to_string(site.instruction - shader.declarations);
  // A site with a line has no number, but its message names what it accesses.
  // The numbers around that name tell only the dimension or the length.
  std::string place =
      encode(site.frames.empty() ? report::Frame() : site.frames.front());
  bool isInName = false;
  for (char letter : site.message) {
    isInName ^= letter == '`';
    if (isInName || letter < '0' || letter > '9' || site.kind == "assert")
      place += letter;
  }
  return place;
}

/// Each chain of calls meets the suppressions alone. Only then do those with
/// the same verdict at one instruction become one finding.
void Reader::readFailures(const report::Report &report,
                          const Recording &recording, ReportBuffer &buffer,
                          uint64_t submission, bool isIdle) {
  struct Finding {
    Entry entry;
    report::Abort first;
    bool isChainKnown;
  };
  std::vector<Finding> findings;
  std::map<Entry::Key, size_t> indices;
  auto add = [&](const report::Abort &abort, bool isChainKnown) {
    if (instance.settings.ignoredKinds.count(abort.kind) != 0) {
      if (abort.stopped && abort.kind != "assert")
        instance.session.note("failures of the kind '" + abort.kind +
                              "' are hidden, but they stopped invocations");
      return;
    }
    Entry entry = describe(Entry::Type::Finding, abort, recording, submission);
    entry.kind = abort.kind;
    entry.isError = abort.severity == report::Severity::Error;
    entry.place = identify(*shaders.at(abort.moduleHash), getSite(abort));
    entry.isSuppressed = instance.suppressions.covers(entry);
    // While shaders run, the chain's record may yet come, and be suppressed.
    if (!isChainKnown && !isIdle && indices.count(entry.getKey()) == 0)
      return;
    auto [at, isNew] = indices.emplace(entry.getKey(), findings.size());
    if (isNew)
      findings.push_back({std::move(entry), abort, isChainKnown});
    findings[at->second].entry.count +=
        isChainKnown ? abort.count : abort.otherPathCount;
  };
  for (const report::Abort &abort : report.aborts)
    add(abort, /*isChainKnown=*/true);
  for (const report::Abort &abort : report.aborts) {
    if (abort.otherPathCount == 0)
      continue;
    report::Abort withoutCallers = abort;
    withoutCallers.frames = getSite(abort).frames;
    add(withoutCallers, /*isChainKnown=*/false);
  }

  for (auto &[entry, first, isChainKnown] : findings) {
    // An invocation counts once for each chain through which it failed, and the
    // report does not say which those were.
    auto total = static_cast<uint32_t>(
        std::min<uint64_t>(entry.count, report.abortCount));
    uint64_t &told = buffer.failures[entry.getKey()];
    if (total <= told)
      continue;
    entry.count = total - std::exchange(told, total);
    first.count = isChainKnown ? total : 1;
    first.otherPathCount = isChainKnown ? 0 : total;
    addFinding(std::move(entry), first);
  }
}

static std::string formatContext(const Entry &entry) {
  std::string context = "  in " + entry.command;
  if (!entry.pipeline.empty())
    context += ", pipeline " + quote(entry.pipeline);
  return context + ", submission " + std::to_string(entry.submission) + '\n';
}

void Reader::addFinding(Entry entry, const report::Abort &abort) {
  if (instance.session.isFirst(entry)) {
    entry.instruction = abort.instruction;
    if (const std::optional<report::Other> &other = abort.other) {
      entry.other = {other->label, other->frames, {}};
      if (other->invocation)
        entry.other.invocation.assign(other->invocation->id.begin(),
                                      other->invocation->id.end());
    }
    std::string context = formatContext(entry);
    if (!entry.isSuppressed) {
      Instrumenter::Copy copy =
          instance.instrumenter.keep(*shaders.at(abort.moduleHash)->original);
      entry.binary = std::move(copy.path);
      entry.isBinaryTemporary = copy.isTemporary;
    }
    if (!entry.binary.empty() && !abort.instruction.empty())
      context += "  in the binary " + entry.binary + '\n';
    entry.text = report::formatAbort(abort, readSource, context);
  }
  send(std::move(entry));
}

void Reader::addDestroyed(const Shader &shader, const proof::Input &input,
                          const Position &position, const std::string &pipeline,
                          uint64_t submission) {
  Entry entry(Entry::Type::Finding, shader.original->hash, input.message);
  entry.kind = "descriptor";
  entry.isError = true;
  entry.place = input.message;
  entry.count = 1;
  entry.frames = {input.frame};
  entry.stage = "compute";
  entry.pipeline = pipeline;
  entry.command = formatPosition(position, {});
  entry.submission = submission;
  entry.isSuppressed = instance.suppressions.covers(entry);
  if (instance.session.isFirst(entry))
    entry.text = "error: " + entry.message + '\n' +
                 report::formatFrames(entry.frames) + formatContext(entry);
  send(std::move(entry));
}

/// What cannot be read may have been an error, so it counts as one.
void Reader::addLoss(const std::string &message, uint32_t count) {
  Entry entry(Entry::Type::Finding, {}, message);
  entry.kind = kUnrecordedKind;
  entry.isError = true;
  entry.count = count;
  if (instance.session.isFirst(entry))
    entry.text = "error: " + message + '\n';
  send(std::move(entry));
}

void Reader::send(Entry entry) {
  instance.session.send(entry);
  bool isPrint = entry.type == Entry::Type::Print;
  if (!entry.text.empty() && !entry.isSuppressed &&
      (!isPrint || untold.size() < kMaximumUntold))
    untold.push_back(std::move(entry));
}

} // namespace shaderdialect::layer
