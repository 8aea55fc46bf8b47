// Whether the invocations of a workgroup are together where they fail, and
// where they vote.

#ifndef SHADERDIALECT_LIB_ABORTS_TOGETHER_H
#define SHADERDIALECT_LIB_ABORTS_TOGETHER_H

#include "Room.h"
#include "ShaderDialect/Transforms/Globals.h"

namespace mlir::shader {

/// Whether every failure is that of a whole workgroup at one place. Then nobody
/// is left waiting, and an abort can simply return.
bool failsTogether(const CallGraph &graph, const SymbolTable &symbols);

/// A vote has a barrier, which the program has not. If only a part of a
/// workgroup may come to one, this rewrites the module so that all do.
void keepVotersTogether(Globals &globals,
                        const DenseMap<Operation *, Room> &rooms);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_TOGETHER_H
