// Writes the code that keeps an invocation's clock, and shadows its accesses.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_INSTRUMENT_H
#define SHADERDIALECT_LIB_CHECKS_RACE_INSTRUMENT_H

#include "Order.h"
#include "Shadow.h"

namespace mlir::shader::race {

struct Policy {
  /// Whether an invocation goes on after an error.
  bool goesOn;
  /// Whether an access past the end of a buffer may run.
  bool mayOverrun;
  bool namesBindings;
};

/// `accesses` are at most kMostPlaces, and each has a rival.
void instrument(EntryOp entry, Globals &globals, Layout &layout, Shadow &shadow,
                const Order &order, const Accesses &accesses, Policy policy);

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_INSTRUMENT_H
