// The shadow memory, and the code that compares an access with it.
//
// A memory is cut into *granules* as small as its smallest scalar. A granule
// has a *slot* for its last write. For each other kind of access it has one for
// a recent one, and one for an access by another invocation, by another
// subgroup and by another workgroup. So whoever writes finds a reader that is
// not itself, if there was one.
//
// A slot holds a *record* of five words:
//
//   tag     the workgroup's ticket; for a buffer, the dispatch and the memory
//   who     the invocation, the place in the program, and flags
//   clock   counts of barriers, and a hash of the value that was written
//   check   a hash of the other words and of the granule
//   group   for a buffer, the workgroup
//
// The table is a cache: nothing clears it, slots of different granules may
// coincide, and two invocations may each write a part of a record. In every
// such case the tag or the check disagrees, and the record counts as none. That
// can lose a race, but makes none up.
//
// Many invocations may read a granule at once, and must not tear each other's
// records. So an access that is no plain write has another hash in its clock:
// of the granule, and of its workgroup, subgroup and flags. *Peers* agree in
// all of the clock. They exchange that word first, and only the one that
// changes it writes the rest. The others try the next slot in the same way.
//
// Two writers may tear each other's records too. But whoever is second on the
// tag, which is exchanged last, can rebuild the other's: each of its words has
// either been displaced, or is in the table now. To tell which, the two must
// differ in every word, so a write *blends* its invocation into them all. The
// check is of the blended words, and confirms the rebuilt record like any
// other.
//
// An access first exchanges its own record, and then reads the slots of its
// rivals. So of two that run at once, at least one sees the other.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_SHADOW_H
#define SHADERDIALECT_LIB_CHECKS_RACE_SHADOW_H

#include "Accesses.h"
#include "ShaderDialect/Transforms/Globals.h"

namespace mlir::shader::race {

/// The word `who`. Its low bits are the invocation's index in the workgroup.
constexpr uint32_t kInvocationMask = 0xfff;
constexpr uint32_t kPlaceShift = 12;
constexpr uint32_t kMostPlaces = 1 << 12;
constexpr uint32_t kReleasedNear = 1 << 24;
constexpr uint32_t kReleasedFar = 1 << 25;
constexpr uint32_t kCooperative = 1 << 26;
/// Subgroups whose numbers agree in these bits pass for one.
constexpr uint32_t kSubgroupShift = 27;

/// The word `clock`: from the lowest bit, the value's hash, the subgroup's
/// barriers since the workgroup's last, if there are any, and the workgroup's.
constexpr uint32_t kValueBits = 12;
constexpr uint32_t kSubgroupClockBits = 8;
/// There the count stops, and the subgroup is no longer compared with itself.
constexpr uint32_t kLastSubgroupClock = (1 << kSubgroupClockBits) - 1;

/// The slots of this many granules in a row lie together.
constexpr uint32_t kGranulesPerBlock = 32;

/// A greater one hides a lesser.
enum Verdict : uint8_t { kNoRace, kSameValue, kNoMemoryBarrier, kRace };

/// What all records of one memory have in common.
struct Format {
  uint32_t getFirstSlot(Kind kind) const;
  uint32_t getSlotCount(Kind kind) const;
  uint32_t getSlotCount() const;
  uint32_t getClockShift() const {
    return kValueBits + (hasSubgroupBarriers ? kSubgroupClockBits : 0);
  }

  Space space = Space::Workgroup;
  /// The kinds of access that it has, as bits.
  uint32_t kinds = 0;
  /// Whether `who` has the subgroup, and whether `clock` has its barriers.
  bool hasSubgroups = false, hasSubgroupBarriers = false;
  bool hasWeakBarriers = false;
};

/// What one access tells the shadow; each is an i32.
struct Visit {
  /// One less than the records in each half of the table.
  Value mask;
  /// The position of the memory's first slot, before it is masked.
  Value start;
  Value tag, who, group;
  /// Without the value. The era has the barriers that do not fit.
  Value clock, era;
  /// The barriers since the last that ordered this memory.
  Value weakBarriers;
  /// It touches `count` granules from `granule`.
  Value granule, count;
  /// What it writes to them, in turn; any further granules start over.
  std::array<Value, 4> values;
  /// A cooperative access has lines of `lineLength` granules, each `stride`
  /// after the last. An invocation takes every `lanes`th, from `lane`.
  Value lineLength, stride, lane, lanes;
};

/// The worst that an access has met.
struct Outcome {
  Value verdict;
  /// Of the other access.
  Value who, group;
  /// Not zero if a record that was still of use has been displaced.
  Value crowded;
};

class Shadow {
public:
  explicit Shadow(Globals &globals) : globals(globals) {}

  /// Records `access`, and compares it with its rivals.
  /// `isSingle` promises that it touches one granule.
  Outcome visit(Emitter &emit, const Format &format, const Access &access,
                bool isSingle, Visit visit);

private:
  Globals &globals;
  std::map<std::array<uint32_t, 8>, func::FuncOp> functions;
};

/// 2^32 divided by the golden ratio.
constexpr uint32_t kMultiplier = 0x9E3779B1;

/// A bijection that spreads each bit of `word` over the others.
Value mix(Emitter &emit, Value word);

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_SHADOW_H
