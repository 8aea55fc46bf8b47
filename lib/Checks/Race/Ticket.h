// A number that tells a workgroup from all others that use the shadow memory,
// in any dispatch.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_TICKET_H
#define SHADERDIALECT_LIB_CHECKS_RACE_TICKET_H

#include "ShaderDialect/Transforms/Globals.h"

namespace mlir::shader::race {

/// Writes code, with barriers, that the whole workgroup must run before
/// anything else. If `isAlone` holds, it is counted in kShadowAlone.
Value drawTicket(Emitter &emit, Globals &globals, EntryOp entry, Value isAlone);

/// An atomic on a word of the shadow memory.
Value shadowAtomic(Emitter &emit, StringRef opcode, Value index,
                   ValueRange values = {});

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_TICKET_H
