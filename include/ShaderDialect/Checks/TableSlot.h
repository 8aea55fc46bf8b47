// Where the host's tables describe the descriptor of a variable.

#ifndef SHADERDIALECT_CHECKS_TABLESLOT_H
#define SHADERDIALECT_CHECKS_TABLESLOT_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

struct TableSlot {
  uint32_t table, slot;
};

/// The check of descriptors leaves this for the check of indices.
void noteSlot(GlobalOp global, TableSlot slot);

/// Nothing if none was noted, or if `global` is null.
std::optional<TableSlot> findSlot(GlobalOp global);

} // namespace mlir::shader

#endif // SHADERDIALECT_CHECKS_TABLESLOT_H
