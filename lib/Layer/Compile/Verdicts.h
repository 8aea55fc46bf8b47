// Remembers which dispatches of one pipeline are proven safe, in memory and in
// the cache on disk.

#ifndef SHADERDIALECT_LIB_LAYER_COMPILE_VERDICTS_H
#define SHADERDIALECT_LIB_LAYER_COMPILE_VERDICTS_H

#include "Compile/Cache.h"
#include "Proof/Plan.h"

#include <map>
#include <mutex>

namespace shaderdialect::layer {

/// Any thread may use it.
class Verdicts {
public:
  /// Subgroups may have each power of two from `leastLanes` to `mostLanes`.
  /// `cache` may be null.
  Verdicts(const proof::Plan &plan, uint32_t leastLanes, uint32_t mostLanes,
           Cache *cache);

  /// Whether a dispatch with these inputs of the plan cannot fail. The size of
  /// subgroups is left zero among them.
  bool proves(const std::vector<uint32_t> &inputs);

private:
  using Inputs = std::vector<uint32_t>;
  struct Verdict {
    Inputs inputs;
    bool holds = false;

    template <typename Archive>
    friend void fields(Archive &archive, Verdict &verdict) {
      archive(verdict.inputs, verdict.holds);
    }
  };

  bool prove(Inputs inputs);
  std::string getKey() const;
  void load();

  const proof::Plan &plan;
  const uint32_t leastLanes, mostLanes;
  Cache *const cache;

  std::mutex mutex;
  std::map<Inputs, bool> known;
  /// What the cache holds. It is read at the first dispatch.
  std::vector<Verdict> stored;
  int64_t fuel;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_COMPILE_VERDICTS_H
