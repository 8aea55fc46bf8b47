// The table of the buffers that have a device address.
//
// Roots are written long before they run, so the table never moves. Its word 0
// is the index of the current list, and the rest is room for lists. A list
// never changes, and stays until no shader can have read its index.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_ADDRESSES_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_ADDRESSES_H

#include "ShaderDialect/Report/Tables.h"
#include "Vulkan/Memory.h"

#include <atomic>
#include <deque>
#include <optional>

namespace shaderdialect::layer {

class Tracker;

/// What a command buffer has pushed that may be addresses.
struct PushedPointers {
  struct Pointer {
    VkDeviceAddress address;
    /// The word from which shaders read its room, and a copy, since the
    /// device's memory is slow to read.
    uint32_t *word;
    uint32_t room = 0;
  };
  std::vector<Pointer> list;
  /// The count of changes to the buffers at which the rooms were right.
  uint64_t asOf = 0;
};

/// Any thread may use it.
class AddressTable {
public:
  AddressTable(BlockPool &pool, Session &session)
      : pool(pool), session(session) {}

  /// Returns the number of a new buffer, which has no address yet.
  uint32_t add();
  void place(uint32_t number, VkDeviceAddress address, VkDeviceSize size);
  void remove(uint32_t number);

  void setName(uint32_t number, const char *name);
  /// Empty for a buffer without a name, or one that was destroyed long ago.
  std::string getName(uint32_t number);

  /// Takes the memory on the first call. It is null if there was none.
  Block getTable();

  /// Brings the pointers' rooms up to date. Shaders may be reading them.
  void writeRooms(PushedPointers &pointers);

  /// Shows shaders the buffers as they are now. It must come before any call
  /// that lets work start or go on, and after `tracker` knows of that work.
  void publish(Tracker &tracker);

private:
  struct Buffer {
    /// Its index in `ranges`, once it has an address.
    std::optional<size_t> place;
    std::string name;
  };
  /// The first and the last key of some entries.
  using Window = std::pair<uint64_t, uint64_t>;
  struct Published {
    uint32_t end = 0;
    /// The last submission that may read it.
    uint64_t lastReader = UINT64_MAX;
  };

  void touch(const report::AddressRange &range);
  void updateList();
  uint32_t findRoom() const;

  BlockPool &pool;
  Session &session;
  std::once_flag once;
  Block table;

  std::mutex mutex;
  std::unordered_map<uint32_t, Buffer> buffers;
  /// Apart from `buffers`, since each new list reads them all.
  std::vector<report::AddressRange> ranges;
  uint32_t lastNumber = 0;
  uint64_t changes = 0;
  /// The numbers of the destroyed buffers, oldest first.
  std::deque<uint32_t> history;
  /// A copy of the newest list, and where it no longer matches `buffers`.
  std::vector<uint32_t> list = report::makeAddressList({});
  std::vector<Window> outdated{{0, UINT64_MAX}};
  /// The list before it, whose memory the next will take.
  std::vector<uint32_t> old;
  /// Whether shaders do not see `buffers` as they are.
  std::atomic<bool> isStale = true;
  /// The lists in the table, by their start, and the start of the current one.
  std::map<uint32_t, Published> published;
  uint32_t current = 0;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_ADDRESSES_H
