// The accesses of an entry point that may take part in a race.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_ACCESSES_H
#define SHADERDIALECT_LIB_CHECKS_RACE_ACCESSES_H

#include "Layout.h"

#include <deque>
#include <map>

namespace mlir::shader::race {

/// What a memory barrier orders as a whole.
enum class Space : uint8_t { Workgroup, Buffer };
constexpr std::array<Space, 2> kSpaces{Space::Workgroup, Space::Buffer};

template <typename T>
struct BySpace {
  T &operator[](Space space) { return items[static_cast<size_t>(space)]; }
  const T &operator[](Space space) const {
    return items[static_cast<size_t>(space)];
  }
  std::array<T, 2> items{};
};

enum class Kind : uint8_t { Write, Read, AtomicWrite, AtomicRead };
constexpr std::array<Kind, 4> kKinds{Kind::Write, Kind::Read, Kind::AtomicWrite,
                                     Kind::AtomicRead};

constexpr uint32_t getBit(Kind kind) {
  return 1U << static_cast<uint32_t>(kind);
}

/// Whether at least one writes, and not both are atomic.
bool conflict(Kind a, Kind b);

/// Bytes that no other memory is known to overlap: a workgroup variable, all
/// workgroup blocks with an explicit layout, a binding, or all that device
/// addresses reach.
struct Memory {
  Space space = Space::Workgroup;
  uint32_t number = 0;
  bool isExplicit = true;
  /// Empty for device addresses.
  SmallVector<GlobalOp, 1> variables = {};
};

/// A way down from a variable, or from a device address.
struct Descent {
  Part holder;
  OpFoldResult index;
};

/// Whether atomics may order an access with one of its own workgroup, or of
/// another.
struct Reach {
  bool near = false, far = false;
};

struct Access {
  Operation *op = nullptr;
  Value pointer;
  Kind kind = Kind::Read;
  const Memory *memory = nullptr;
  /// Null for a device address.
  GlobalOp global;
  SmallVector<Descent> steps;
  Part part;
  /// The scalars that it touches, by offset; none if they are not known, and
  /// for a cooperative access.
  SmallVector<Leaf, 4> leaves;
  /// The matrix of a cooperative load or store.
  GenericType matrix;
  bool isColumnMajor = false;

  /// The kinds of the accesses that it may race with, as bits.
  uint32_t rivals = 0;
  /// Whether it has them only in a dispatch of several rows or layers.
  bool isSafeInOneRow = true;
  /// Whether it may come before a release, and after an acquire.
  Reach released, acquired;
  /// A loop around it, such that two accesses that have it here can only meet
  /// in one iteration. May be null.
  Operation *loop = nullptr;
};

/// Why an access is not checked, or not in full.
enum class Gap : uint8_t {
  Coherent,
  Atomics,
  Pointer,
  Shape,
  Instruction,
  Callback,
  TooMany,
};

struct Accesses {
  /// Takes an entry point that calls nothing for which `isRelevant` holds.
  Accesses(EntryOp entry, const SymbolTable &symbols, Layout &layout);

  std::deque<Memory> memories;
  std::vector<Access> all;
  std::map<Gap, SetVector<Operation *>> gaps;
  /// Atomics, and coherent accesses of buffers: by these an invocation may tell
  /// another of its progress, or learn of another's.
  SmallVector<Operation *> signals, observers;
};

/// Whether `op` touches memory that invocations share and may write.
bool touchesSharedMemory(Operation *op, const SymbolTable &symbols,
                         bool onlyWrites = false);

/// The operand at `position` of a generic instruction, where the grammar has an
/// id, as a value or as a constant of its list. Null if there is none.
OpFoldResult getIdOperand(InstrOp op, size_t position);

/// The value of a constant integer, of any signedness.
std::optional<uint64_t> getNumber(OpFoldResult value);

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_ACCESSES_H
