// Searches the host's list of buffers, which Report/AddressList.h lays out.

#ifndef SHADERDIALECT_LIB_ABORTS_CHANNEL_ADDRESSLOOKUP_H
#define SHADERDIALECT_LIB_ABORTS_CHANNEL_ADDRESSLOOKUP_H

#include "HostChannel.h"

namespace mlir::shader {

/// Each op becomes a call of a function that the module has once.
class AddressLookup {
public:
  AddressLookup(Globals &globals, HostChannel &channel)
      : globals(globals), channel(channel) {}

  /// A pointer in the push constants is the same at each use. So an entry point
  /// starts by finding the rooms of all those. Says whether there were any.
  bool findPushedRoomsOnce();

  Value lower(Emitter &emit, RoomAtOp op);
  Value lower(Emitter &emit, JudgeAccessOp op);

private:
  /// For several addresses, whose loads can then be under way together.
  Emitter::Values findRooms(Emitter &emit, ValueRange addresses);

  using Body = function_ref<Value(Emitter &, ValueRange arguments)>;
  Value call(Emitter &emit, func::FuncOp &function, StringRef name,
             ValueRange arguments, Type result, Body body);

  Globals &globals;
  HostChannel &channel;
  func::FuncOp roomAt, search, judge;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_CHANNEL_ADDRESSLOOKUP_H
