// Runs one workgroup when compiling, to see which of its accesses can race.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_REHEARSAL_H
#define SHADERDIALECT_LIB_CHECKS_RACE_REHEARSAL_H

#include "Evaluator.h"
#include "Order.h"

namespace mlir::shader::race {

/// Has each pair in both orders.
using Collisions = DenseSet<std::pair<const Access *, const Access *>>;

/// All pairs of accesses of workgroup memory that may race, whatever the data
/// and the workgroup. Gives nothing if finding them takes too long.
std::optional<Collisions> rehearse(EntryOp entry, Evaluator evaluator,
                                   Layout &layout, const Order &order,
                                   const Accesses &accesses);

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_REHEARSAL_H
