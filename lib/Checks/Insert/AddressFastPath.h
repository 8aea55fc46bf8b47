// A cheap test that an access through a device address is good.
//
// It needs one search for each pointer, which the check optimizer takes out of
// loops, and then compares an index. It may fail for an access that is good.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_ADDRESSFASTPATH_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_ADDRESSFASTPATH_H

#include "ShaderDialect/Analysis/ByteLayout.h"
#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader {

/// A pointer, or an integer of 64 bits, as a vector<2xi32>.
Value getAddressWords(Emitter &emit, Value address);

/// Null if there is no test that is cheaper than judging the access in full.
Value writeFastTest(Emitter &emit, const BytePlace &place, uint32_t alignment);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_ADDRESSFASTPATH_H
