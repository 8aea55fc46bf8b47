// One submission of a stream, with the memory that it borrows.

#ifndef SHADERDIALECT_LIB_RUNNER_BATCH_H
#define SHADERDIALECT_LIB_RUNNER_BATCH_H

#include "ShaderDialect/Runner/Stream.h"
#include "Vulkan.h"

#include <functional>

namespace shaderdialect::runner {

enum class Use : uint8_t {
  /// The host's end of a copy.
  Staging,
  /// What a shader reads or writes, and the host too.
  Argument,
  /// The same, but zeroed before each run and downloaded after it.
  Report,
};

struct Block {
  Use use = Use::Staging;
  Mirror memory;
  uint64_t used = 0;
  /// For reports: whether no shader has written to it since it was zeroed.
  bool isZero = false;
};

/// A part of a block.
struct Span {
  char *data() const { return memory.host.data() + offset; }
  Status upload(const Commands &commands) const;
  Status download(const Commands &commands) const;

  Mirror memory;
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct Query {
  std::shared_ptr<Owned<VkQueryPool>> pool;
  uint32_t index = 0;
};

/// What finished batches leave to later ones, since allocating is slow.
class Stock {
public:
  explicit Stock(Device device) : device(std::move(device)) {}

  Result<Block> takeBlock(Use use, uint64_t size);
  Result<Query> takeQuery();
  void giveBack(std::vector<Block> &used, std::vector<Query> &usedQueries);

  const Device device;

private:
  /// The least recently used first.
  std::deque<Block> blocks;
  uint64_t bytes = 0;
  std::vector<Query> queries;
};

class Batch : Pinned {
public:
  /// Runs on the host after each run of the batch.
  using Ending = std::function<Status(std::vector<Outcome> &)>;

  static Result<std::unique_ptr<Batch>> create(std::shared_ptr<Stock> stock);

  const Device &getDevice() const { return stock->device; }
  Result<Span> take(Use use, uint64_t size);
  uint64_t countBytes() const;
  Status recordTimestamp(uint64_t tag);

  /// A batch may be submitted again once it has finished.
  Status submit();
  /// Call this when the commands have run.
  Status finish(std::vector<Outcome> &outcomes);
  /// Gives up all that a finished batch uses. Once its commands are reset, it
  /// is empty.
  void release();

private:
  // These go after `commands`, whose destructor waits for the run.
  std::shared_ptr<Stock> stock;
  std::vector<Block> blocks;
  std::vector<Query> queries;

public:
  std::vector<Ending> endings;
  /// The words of staging memory that get a new stamp for each run.
  std::vector<char *> stamps;
  /// That of the list of addresses, if a launch has a copy of the list.
  std::optional<uint64_t> addressGeneration;
  Commands commands;
};

Status recordLaunch(Batch &batch, const Kernel &kernel, const Launch &launch,
                    uint64_t tag);

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_LIB_RUNNER_BATCH_H
