// Where a pointer leads.

#ifndef SHADERDIALECT_ANALYSIS_POINTERS_H
#define SHADERDIALECT_ANALYSIS_POINTERS_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// The pointer that `pointer` is a part of, through accesses and copies.
Value getRootPointer(Value pointer);

/// The global that `pointer` leads into; null if that is not known.
GlobalOp getRootGlobal(Value pointer, const SymbolTable &symbols);

/// The stronger of what the operands of `access`, one of those of `op`, and the
/// decorations of its variable say.
Coherence getCoherence(Operation *op, const MemoryAccess &access,
                       const SymbolTable &symbols);

/// Whether that is Coherence::Plain for `load`.
bool isPlain(LoadOp load, const SymbolTable &symbols);

/// Whether the shader cannot write through `global`.
bool isDeclaredReadOnly(GlobalOp global);

/// Whether what `load` reads stays the same while the invocation runs.
bool readsImmutableMemory(LoadOp load, const SymbolTable &symbols);

/// Whether `pointer` is in bounds whatever the program has checked.
bool isAlwaysInBounds(Value pointer);

/// The variable whose descriptor `op` needs; null if it needs none, or if that
/// is not known.
GlobalOp getUsedDescriptor(Operation *op, const SymbolTable &symbols);

/// Whether `op` may run where the program would not have run it, and gives the
/// same result there: it is pure, or reads a fixed place that never changes and
/// needs no descriptor. A host may leave a descriptor unbound unless the
/// program uses it.
bool isHarmlessAnywhere(Operation *op, const SymbolTable &symbols);

/// The same, where the descriptor that `op` needs is known to be bound.
bool isHarmlessIfBound(Operation *op, const SymbolTable &symbols);

/// Whether other invocations or the host can see a write through `pointer`.
bool isShared(PointerType pointer);

/// The NonUniform decoration, of an index or of what it chooses.
bool isNonUniform(Value value);
void markNonUniform(Operation *op);

/// The builtin that `global` is; empty if it is none.
StringRef getBuiltinName(GlobalOp global);

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_POINTERS_H
