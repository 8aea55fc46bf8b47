// The size of the workgroups that code runs in.

#ifndef SHADERDIALECT_ANALYSIS_WORKGROUPSIZE_H
#define SHADERDIALECT_ANALYSIS_WORKGROUPSIZE_H

#include "ShaderDialect/Analysis/CallGraph.h"

namespace mlir::shader {

/// Three numbers; empty if the size is not known when we compile.
using WorkgroupSize = SmallVector<uint32_t, 3>;

WorkgroupSize getWorkgroupSize(EntryOp entry);

/// For each function, the size of all the entry points that reach it.
DenseMap<Operation *, WorkgroupSize> findWorkgroupSizes(const CallGraph &graph);

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_WORKGROUPSIZE_H
