#include "Compile/Verdicts.h"
#include "Proof/Prover.h"
#include "Wire.h"

#include <algorithm>

namespace shaderdialect::layer {

// Proofs take the host's time, and a program may give each dispatch new inputs.
// So a pipeline starts with fuel worth about one compilation, and each dispatch
// adds fuel worth a few microseconds. Without fuel, nothing new is proven.
constexpr int64_t kMostFuel = 2000000;
constexpr int64_t kFuelPerDispatch = 20;
constexpr size_t kMostKnown = 4096;
/// A proof that takes less is quicker than writing a file.
constexpr int64_t kFuelWorthStoring = 1000;
constexpr size_t kMostStored = 64;

Verdicts::Verdicts(const proof::Plan &plan, uint32_t leastLanes,
                   uint32_t mostLanes, Cache *cache)
    : plan(plan), leastLanes(leastLanes), mostLanes(mostLanes), cache(cache),
      fuel(kMostFuel) {}

std::string Verdicts::getKey() const {
  return "verdicts " + std::to_string(leastLanes) + ' ' +
         std::to_string(mostLanes) + ' ' + encode(plan);
}

void Verdicts::load() {
  std::optional<std::string> bytes =
      cache ? cache->load(getKey()) : std::nullopt;
  if (auto list = bytes ? decode<std::vector<Verdict>>(*bytes) : std::nullopt)
    stored = std::move(*list);
  for (const Verdict &verdict : stored)
    known.emplace(verdict.inputs, verdict.holds);
}

bool Verdicts::prove(Inputs inputs) {
  auto size = std::find_if(
      plan.inputs.begin(), plan.inputs.end(), [](const proof::Input &input) {
        return input.source == proof::Input::Source::SubgroupSize;
      });
  if (size == plan.inputs.end())
    return proof::prove(plan, inputs, fuel);
  uint32_t &lanes = inputs[size - plan.inputs.begin()];
  for (lanes = leastLanes; lanes <= mostLanes; lanes *= 2)
    if (!proof::prove(plan, inputs, fuel))
      return false;
  return true;
}

bool Verdicts::proves(const Inputs &inputs) {
  std::lock_guard lock(mutex);
  fuel = std::min(fuel + kFuelPerDispatch, kMostFuel);
  if (known.empty())
    load();
  if (auto found = known.find(inputs); found != known.end())
    return found->second;
  // A proof that starts on little fuel would only waste it.
  if (fuel < kMostFuel / 4)
    return false;
  if (known.size() == kMostKnown)
    known.clear();
  int64_t before = fuel;
  bool holds = known[inputs] = prove(inputs);
  // A proof that ran out of fuel may succeed in another run.
  if (cache && fuel > 0 && before - fuel >= kFuelWorthStoring &&
      stored.size() < kMostStored) {
    stored.push_back({inputs, holds});
    cache->store(getKey(), encode(stored));
  }
  return holds;
}

} // namespace shaderdialect::layer
