// Adds words to the push constants of a program.

#ifndef SHADERDIALECT_LIB_ABORTS_CHANNEL_PUSHCONSTANTS_H
#define SHADERDIALECT_LIB_ABORTS_CHANNEL_PUSHCONSTANTS_H

#include "ShaderDialect/Transforms/Globals.h"

namespace mlir::shader {

/// Returns for each of `entries` a block whose last members are words called
/// `names`, from byte `offset` on. Vulkan lets an entry point use only one
/// block, so that is its own if it has one.
FailureOr<SmallVector<GlobalOp>> addPushedWords(Globals &globals,
                                                ArrayRef<EntryOp> entries,
                                                uint32_t offset,
                                                ArrayRef<StringRef> names);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_CHANNEL_PUSHCONSTANTS_H
