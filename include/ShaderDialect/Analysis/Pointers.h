// Where a pointer leads.

#ifndef SHADERDIALECT_ANALYSIS_POINTERS_H
#define SHADERDIALECT_ANALYSIS_POINTERS_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// The pointer that `pointer` is a part of, through accesses and copies.
Value getRootPointer(Value pointer);

/// The global that `pointer` leads into; null if that is not known.
GlobalOp getRootGlobal(Value pointer, const SymbolTable &symbols);

/// Whether what `load` reads stays the same while the invocation runs.
bool readsImmutableMemory(LoadOp load, const SymbolTable &symbols);

/// Whether `pointer` is in bounds whatever the program has checked.
bool isAlwaysInBounds(Value pointer);

/// Whether `op` may run where the program would not have run it, and gives the
/// same result there: it is pure, or reads a fixed place that never changes.
bool isHarmlessAnywhere(Operation *op, const SymbolTable &symbols);

/// Whether other invocations or the host can see a write through `pointer`.
bool isShared(PointerType pointer);

/// The builtin that `global` is; empty if it is none.
StringRef getBuiltinName(GlobalOp global);

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_POINTERS_H
