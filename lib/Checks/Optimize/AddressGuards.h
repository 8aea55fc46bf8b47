// What the check `address` writes for one access, as the optimizer sees it:
//
//   %test = expect silent %index < %count
//   %good = if %test { true } else { judge the access in full, and report }
//   if %good { the access }

#ifndef SHADERDIALECT_LIB_CHECKS_OPTIMIZE_ADDRESSGUARDS_H
#define SHADERDIALECT_LIB_CHECKS_OPTIMIZE_ADDRESSGUARDS_H

#include "CheckOps.h"
#include "ShaderDialect/Analysis/AddressLoads.h"

namespace mlir::shader {

inline bool isAddressTest(Operation *op) {
  auto test = dyn_cast_if_present<ExpectOp>(op);
  return test && test.getSilent() && getFindingKind(test) == "address";
}

/// The test that `op` branches on, if it is the second of those three.
inline Operation *getTestOfJudgement(Operation *op) {
  auto branch = dyn_cast_if_present<scf::IfOp>(op);
  Operation *test = branch ? branch.getCondition().getDefiningOp() : nullptr;
  return isAddressTest(test) ? test : nullptr;
}

inline bool isAddressGuard(Operation *op) {
  return isa<scf::IfOp>(op) && getFindingKind(op) == "address";
}

/// Whether `check` is the report of a judgement that no longer runs once the
/// tests in `loop` are gone.
bool followsAddressTest(Operation *check, Operation *loop);

/// What an access through a device address needs to be safe.
struct AddressLimit {
  /// Nothing if `access` has no test, or if it has several indices.
  static std::optional<AddressLimit> find(Operation *access, Value pointer);

  /// The test's condition. It says that `index` is below `count`, if the
  /// pointer has an index.
  Value holds;
  OpOperand *index = nullptr;
  Value count = {};
};

/// Lets a load through a device address give its value to later loads of the
/// same place, and takes one out of a loop's condition. Each keeps its check.
void shareAddressLoads(FunctionOpInterface function,
                       const SymbolTable &symbols);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_OPTIMIZE_ADDRESSGUARDS_H
