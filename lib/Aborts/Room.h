// Where an entry point has room for the words that its workgroup shares about
// failures.

#ifndef SHADERDIALECT_LIB_ABORTS_ROOM_H
#define SHADERDIALECT_LIB_ABORTS_ROOM_H

#include "ShaderDialect/Analysis/CallGraph.h"

namespace mlir::shader {

struct Room {
  /// More than are used: drivers may put the words ahead of the program's own
  /// arrays, which lose their wide loads unless they stay aligned to 16 bytes.
  static constexpr uint32_t kWords = 8;
  static constexpr uint32_t kBytes = 4 * kWords;

  enum class Kind : uint8_t {
    /// In a variable like the program's own.
    Beside,
    /// In a block at `offset`, since blocks with an explicit layout overlap.
    Behind,
    /// The host sets the size of the program's memory, so no place is sure to
    /// be free. The workgroup borrows a cell whenever it must agree.
    Unknown,
    /// There is none. It borrows a cell only where it has no other way.
    Full,
  };

  bool isBorrowed() const {
    return kind == Kind::Unknown || kind == Kind::Full;
  }

  Kind kind = Kind::Beside;
  /// The entry point's own variables of workgroup memory, and what they take.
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
