// Finds a place in workgroup memory for the *status words*, through which the
// invocations of a workgroup tell each other of failures.

#ifndef SHADERDIALECT_LIB_ABORTS_ROOM_H
#define SHADERDIALECT_LIB_ABORTS_ROOM_H

#include "ShaderDialect/Analysis/CallGraph.h"

namespace mlir::shader {

struct Room {
  /// More than are needed. A driver may put the status words ahead of the
  /// program's own arrays, which lose their wide loads unless they stay aligned
  /// to 16 bytes.
  static constexpr uint32_t kWords = 8;
  static constexpr uint32_t kBytes = 4 * kWords;

  enum class Kind : uint8_t {
    /// In a new variable, beside the program's own.
    Beside,
    /// In a new block, at `offset` behind the program's largest block. Blocks
    /// with an explicit layout all start at the same address.
    Behind,
    /// The host sets the size of the program's memory, so no place is sure to
    /// be free. Each poll or vote borrows a scalar of the program's.
    Unknown,
    /// The memory is full. Barriers do not stop the workgroup, and a scalar is
    /// borrowed only where a poll or vote cannot be avoided.
    Full,
  };

  bool isBorrowed() const {
    return kind == Kind::Unknown || kind == Kind::Full;
  }

  Kind kind = Kind::Beside;
  /// The entry point's own variables of workgroup memory, and their total size.
  SmallVector<GlobalOp> variables;
  uint64_t bytes = 0;
  uint32_t offset = 0;
  /// The scalar to borrow: a variable, and the indices into it.
  GlobalOp lender;
  SmallVector<int64_t> path;
};

/// The rooms that are not `Beside`, by entry point. `limit` is the device's, in
/// bytes.
FailureOr<DenseMap<Operation *, Room>> findRooms(const CallGraph &graph,
                                                 const SymbolTable &symbols,
                                                 std::optional<uint64_t> limit);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_ROOM_H
