// Where the shaders of one recorded command buffer report, and what is needed
// to tell which command a report came from.
//
// Each command has a root of a few words, whose address its shaders are given.
// The root holds the command's index, and the addresses of a report buffer and
// of the tables that those shaders read.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_RECORDING_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_RECORDING_H

#include "Findings/Entry.h"
#include "ShaderDialect/Report/Tables.h"
#include "Vulkan/Addresses.h"

#include <atomic>
#include <optional>

namespace shaderdialect::layer {

/// A debug name, which the program may change while reports are read.
class Name {
public:
  std::string get() const;
  void set(const char *name);

private:
  std::string text;
};

/// A debug label or, at the top, a command buffer.
struct Scope {
  Name name;
  std::shared_ptr<const Scope> parent;
};

/// The instrumented shaders of a pipeline or a shader object.
struct ShaderSet {
  /// A twin shares its pipeline's.
  std::shared_ptr<Name> name = std::make_shared<Name>();
  std::vector<std::shared_ptr<const Shader>> shaders;
  bool prints = false;
};

/// The host's tables, by number. A null block is an empty table.
using HostTables = std::vector<Block>;

/// The first three each have a bind point.
enum class Action : uint8_t { Draw, Dispatch, Trace, Generated };
constexpr size_t kActionCount = 4;

/// Where a command stands in its command buffer.
struct Position {
  Action action = Action::Draw;
  /// Counts such actions in `scope`, from 1. It is 0 where that is not known.
  uint32_t number = 0;
  std::shared_ptr<const Scope> scope;
  /// For a fixed root, which may be a library's: the pipeline that was bound.
  std::shared_ptr<const ShaderSet> pipeline = nullptr;
  /// How many of the next actions have the same root, and so cannot be told
  /// from this one.
  uint32_t sharers = 0;
};

/// A command, and those that repeat it with the next numbers.
struct Command {
  Position position;
  std::shared_ptr<const std::vector<std::shared_ptr<const ShaderSet>>> bound;
  /// What its root holds as the command's index.
  uint32_t index = 0;
};

struct ReportBuffer {
  /// Zeroes the buffer, which no shader may be using.
  void clear();

  Block block;
  bool takesPrints = false;
  /// What earlier readings have passed on since the buffer was cleared.
  std::map<Entry::Key, uint64_t> failures;
  size_t prints = 0;
  /// Its counts when it was last read, and when it was last watched.
  uint64_t countsRead = 0, countsWatched = 0;
  uint32_t timesWatched = 0;
};

/// One thread adds commands. From its first submission on, a recording belongs
/// to the device's Tracker.
class Recording {
public:
  /// That of a fixed root has one command. It takes less memory, since a
  /// program may have many thousands of pipelines.
  Recording(BlockPool &pool, bool isFixed) : pool(pool), isFixed(isFixed) {}
  Recording(const Recording &) = delete;
  ~Recording();

  /// Returns the address of the command's root, or 0 for want of memory.
  ///
  /// A record names only the first command that failed at its site. With
  /// `keepsApart`, two pipelines that have a site in common get two buffers.
  /// With `pushed`, which are the push constants as addresses, the root comes
  /// with words for their rooms.
  VkDeviceAddress
  add(Command command, const HostTables &tables, bool keepsApart = false,
      const std::optional<std::vector<VkDeviceAddress>> &pushed = {});

  /// The same for a command that differs from the last only in its number.
  VkDeviceAddress repeat();

  /// The command whose root has that index, if there is one.
  std::optional<Command> findCommand(uint32_t index) const;

  /// Words that last as long as the recording, or a null block.
  Block takeWords(uint32_t count);

  /// A word that the Tracker fills with a new stamp for each run.
  Block takeStamp();

  /// Points a fixed root at the tables of descriptor sets. While it is in
  /// flight, it can only lose those that differ. Returns whether it has all.
  bool setFixedTables(const HostTables &tables);

  /// Another recording that gets reports when this one runs: that of a
  /// secondary command buffer, or of a pipeline with a fixed root.
  struct Use {
    std::shared_ptr<Recording> recording;
    Position position;
    /// For a fixed root: the tables on which all its commands here agree.
    HostTables tables = {};
    bool hasLostTables = false;
    bool isRepeated = false;
  };
  void use(const Use &use);

  std::vector<Command> commands;
  std::map<Recording *, Use> uses;
  /// Those at odd indices, much larger, are for the commands that print.
  std::vector<ReportBuffer> reports;
  /// Whether it may be submitted while an earlier submission still runs.
  bool isSimultaneous = true;
  bool readsAddresses = false;
  std::vector<uint32_t *> stamps;
  PushedPointers pointers;

  /// The submissions that are not known to be done.
  uint32_t inFlight = 0;
  /// Advances when they all are, which voids the Tracker's notes of them.
  uint64_t epoch = 0;
  uint64_t lastSubmission = 0;
  /// The first of them of which the Tracker has dropped its note, if any.
  uint64_t firstForgotten = UINT64_MAX;
  /// Where the command buffer that uses this recording does so.
  Position usedAt;

private:
  size_t findUnshared(const Command &command, bool prints);
  /// Leaves `lead` words before it.
  Block writeRoot(uint32_t lead = 0);

  BlockPool &pool;
  const bool isFixed;
  /// What `takeWords` has borrowed, and what is left of the last.
  std::vector<Block> borrowed;
  Block rest;
  uint32_t commandCount = 0;
  /// A copy of the last root, since the device's memory is slow to read.
  std::vector<uint32_t> lastRoot;
  /// What the last command was given.
  VkDeviceAddress lastAddress = 0;
  /// A fixed root, and what it holds.
  Block fixedRoot;
  HostTables fixedTables;
  /// Who reports under a module's hash, by that hash and the buffer's index.
  /// `unshared` keeps them alive.
  std::map<std::pair<uint32_t, size_t>, const ShaderSet *> owners;
  /// The answers of `findUnshared`, by what was bound.
  std::map<std::vector<std::shared_ptr<const ShaderSet>>, size_t> unshared;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_RECORDING_H
