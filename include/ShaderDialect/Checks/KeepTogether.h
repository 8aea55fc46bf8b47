// The check of barriers, without its findings, for a pass that adds barriers.

#ifndef SHADERDIALECT_CHECKS_KEEPTOGETHER_H
#define SHADERDIALECT_CHECKS_KEEPTOGETHER_H

#include "ShaderDialect/Analysis/Uniformity.h"
#include "ShaderDialect/Transforms/Globals.h"

namespace mlir::shader {

/// A correct program's invocations may part around a barrier that none of them
/// then reaches. If they may be apart at one of the ops that `findMeetings`
/// gives, this makes the whole workgroup take the same way to each barrier.
/// A barrier that only some really reach stays divergent, and is not reported.
void keepWorkgroupsTogether(
    Globals &globals,
    function_ref<SmallVector<Operation *>(const CallGraph &)> findMeetings);

} // namespace mlir::shader

#endif // SHADERDIALECT_CHECKS_KEEPTOGETHER_H
