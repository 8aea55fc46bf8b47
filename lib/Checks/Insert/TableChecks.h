// What the checks that read the host's tables share.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_TABLECHECKS_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_TABLECHECKS_H

#include "ShaderDialect/Transforms/Globals.h"

namespace mlir::shader {

/// A condition that the check optimizer may prove, and that is never reported.
Value testSilently(Emitter &emit, Value condition, StringRef kind);

/// Skips `op` unless `condition` holds. Its results are then zero.
void skipUnless(Operation *op, Value condition);

/// Whether `op` can be skipped, since each of its results has a zero.
bool hasZeroResults(Operation *op);

/// Such as "read of 4 bytes".
std::string describeAccess(const MemoryAccess &access, uint64_t bytes);

/// Whether checks of `kind` may be added: the module has none yet, and is not
/// our own output with reports.
bool lacksChecks(Globals &globals, StringRef kind);

/// Says that the accesses at `places` are not checked, and why.
void remarkOnGaps(ArrayRef<Location> places, StringRef reason);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_TABLECHECKS_H
