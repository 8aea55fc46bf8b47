// Proves that accesses cannot race, so that they need no shadow.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_RIVALS_H
#define SHADERDIALECT_LIB_CHECKS_RACE_RIVALS_H

#include "Order.h"

namespace mlir::shader::race {

/// Fills in `rivals` and `isSafeInOneRow`, and erases each access that has no
/// rival. Notes a gap for those that atomics may order.
void findRivals(EntryOp entry, const SymbolTable &symbols, Layout &layout,
                const Order &order, Accesses &accesses);

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_RIVALS_H
