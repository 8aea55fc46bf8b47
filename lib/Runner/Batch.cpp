#include "Batch.h"

#include <algorithm>
#include <cstring>

namespace shaderdialect::runner {
namespace {

constexpr uint64_t kLeastBlockBytes = uint64_t{64} << 10;
/// Vulkan lets no device ask for more, of any kind of buffer.
constexpr uint64_t kAlignment = 256;
/// A stock keeps this much, or what its last batch used if that is more.
constexpr uint64_t kStockBytes = uint64_t{32} << 20;
constexpr uint32_t kQueriesPerPool = 64;

uint64_t getSize(const Block &block) { return block.memory.buffer.size(); }

} // namespace

Status Span::upload(const Commands &commands) const {
  if (memory.buffer.data())
    return Success{};
  return commands.copy(memory.host, offset, memory.buffer, offset, size);
}

Status Span::download(const Commands &commands) const {
  if (memory.buffer.data())
    return Success{};
  return commands.copy(memory.buffer, offset, memory.host, offset, size);
}

Result<Block> Stock::takeBlock(Use use, uint64_t size) {
  size = std::max(size, kLeastBlockBytes);
  // One large launch must not hold its memory for ever.
  auto found = std::find_if(blocks.rbegin(), blocks.rend(), [&](auto &block) {
    return block.use == use && getSize(block) >= size &&
           getSize(block) / 4 <= size;
  });
  if (found != blocks.rend()) {
    Block block{use, found->memory, 0, found->isZero};
    blocks.erase(std::next(found).base());
    bytes -= getSize(block);
    return block;
  }
  if (use == Use::Staging) {
    SHADER_TRY_LET(host, Buffer::create(device, size, Memory::Host));
    return Block{use, {host, host}};
  }
  SHADER_TRY_LET(memory, Mirror::create(device, size, size));
  return Block{use, memory};
}

Result<Query> Stock::takeQuery() {
  if (queries.empty()) {
    Device::State &vk = *device.state;
    if (vk.queueProperties.timestampValidBits == 0)
      return Error{vk.info.name + " has no timestamps"};
    auto info = describe<VkQueryPoolCreateInfo>(
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
    info.queryType = VK_QUERY_TYPE_TIMESTAMP;
    info.queryCount = kQueriesPerPool;
    auto pool = std::make_shared<Owned<VkQueryPool>>();
    SHADER_CREATE(vk, QueryPool, info, *pool);
    for (uint32_t i = 0; i < kQueriesPerPool; ++i)
      queries.push_back({pool, i});
  }
  Query query = std::move(queries.back());
  queries.pop_back();
  return query;
}

void Stock::giveBack(std::vector<Block> &used,
                     std::vector<Query> &usedQueries) {
  uint64_t given = 0;
  for (Block &block : used) {
    given += getSize(block);
    blocks.push_back(std::move(block));
  }
  for (bytes += given; bytes > std::max(given, kStockBytes); blocks.pop_front())
    bytes -= getSize(blocks.front());
  queries.insert(queries.end(), usedQueries.begin(), usedQueries.end());
  used.clear();
  usedQueries.clear();
}

Result<std::unique_ptr<Batch>> Batch::create(std::shared_ptr<Stock> stock) {
  SHADER_TRY_LET(commands, Commands::create(stock->device));
  auto batch = std::make_unique<Batch>();
  batch->stock = std::move(stock);
  batch->commands = commands;
  // A draw has a batch to itself.
  commands.state->drawsNoMore = true;
  return batch;
}

Result<Span> Batch::take(Use use, uint64_t size) {
  auto last =
      std::find_if(blocks.rbegin(), blocks.rend(),
                   [&](const Block &block) { return block.use == use; });
  if (last == blocks.rend() || last->used + size > getSize(*last)) {
    SHADER_TRY_LET(block, stock->takeBlock(use, size));
    blocks.push_back(block);
    last = blocks.rbegin();
    if (use == Use::Report && !block.isZero)
      SHADER_TRY(commands.fill(block.memory.buffer, 0));
  }
  Span span{last->memory, last->used, size};
  last->used += (size + kAlignment - 1) / kAlignment * kAlignment;
  return span;
}

uint64_t Batch::countBytes() const {
  uint64_t bytes = 0;
  for (const Block &block : blocks)
    bytes += getSize(block);
  return bytes;
}

Status Batch::recordTimestamp(uint64_t tag) {
  const Device::State &vk = *getDevice().state;
  SHADER_TRY_LET(query, stock->takeQuery());
  queries.push_back(query);
  VkQueryPool pool = *query.pool;
  uint32_t index = query.index;
  vk.CmdResetQueryPool(commands.state->handle, pool, index, 1);
  vk.CmdWriteTimestamp(commands.state->handle,
                       VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, index);
  // The next step must not start before the time is taken.
  commands.state->barrier();
  endings.emplace_back([=, &vk](std::vector<Outcome> &outcomes) {
    uint64_t &ticks = outcomes.emplace_back(Outcome{tag}).ticks;
    return check(vk.GetQueryPoolResults(vk.handle, pool, index, 1, 8, &ticks, 8,
                                        VK_QUERY_RESULT_64_BIT),
                 "read a timestamp");
  });
  return Success{};
}

Status Batch::submit() {
  if (commands.state->isRecording)
    for (const Block &block : blocks)
      if (block.use == Use::Report)
        SHADER_TRY(Span{block.memory, 0, std::min(block.used, getSize(block))}
                       .download(commands));
  for (char *word : stamps) {
    uint32_t stamp = takeStamp(*getDevice().state);
    std::memcpy(word, &stamp, sizeof(stamp));
  }
  return commands.submit();
}

Status Batch::finish(std::vector<Outcome> &outcomes) {
  size_t known = outcomes.size();
  for (const Ending &ending : endings)
    SHADER_TRY(ending(outcomes));
  for (Block &block : blocks)
    block.isZero = outcomes.size() == known;
  return Success{};
}

void Batch::release() {
  commands.state->generations.clear();
  commands.state->kept.clear();
  endings.clear();
  stamps.clear();
  addressGeneration.reset();
  stock->giveBack(blocks, queries);
}

} // namespace shaderdialect::runner
