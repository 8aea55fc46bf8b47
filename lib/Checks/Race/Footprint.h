// Which granules an access touches, and what it writes to them.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_FOOTPRINT_H
#define SHADERDIALECT_LIB_CHECKS_RACE_FOOTPRINT_H

#include "Shadow.h"

namespace mlir::shader::race {

/// The widest granule, in the bytes of its layout, that `access` covers whole.
uint32_t getWidestGranule(const Access &access);

/// The stretches of an access's scalars that have no gap.
SmallVector<ArrayRef<Leaf>> findRuns(const Access &access);

struct Position {
  /// Tells apart the buffers of an array, or the high words of addresses. Null
  /// where there is only one.
  Value buffer;
  /// The first byte.
  Value offset;
};

Position locate(Emitter &emit, Layout &layout, const Access &access);

/// Fills in the granules and the values of `visit`, for one of the runs.
void describeRun(Emitter &emit, const Access &access, ArrayRef<Leaf> run,
                 Value offset, uint32_t granuleBytes, Visit &visit);

/// The same, with the lines, for a cooperative access.
void describeMatrix(Emitter &emit, Layout &layout, const Access &access,
                    Value offset, uint32_t granuleBytes, Visit &visit);

/// Whether the program means `access`, and it reaches the memory that its
/// indices name; null if that always holds. With `mayOverrun`, nothing keeps it
/// within a runtime array.
Value isReal(Emitter &emit, Layout &layout, const Access &access,
             bool mayOverrun);

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_FOOTPRINT_H
