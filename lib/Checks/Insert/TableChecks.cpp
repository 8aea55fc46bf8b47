#include "TableChecks.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Addresses.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;

Value mlir::shader::testSilently(Emitter &emit, Value condition,
                                 StringRef kind) {
  auto test = ExpectOp::create(emit, condition, "", ValueRange(),
                               /*warning=*/false, /*silent=*/true);
  setFindingKind(test, kind);
  return test;
}

/// SPIR-V has no constant for a null device address.
static Value makeZero(Emitter &emit, Type type) {
  if (!type.walk([](PointerType) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return emit.zero(type);
  if (isa<PointerType>(type)) {
    allowAddressPairs(
        emit.getBlock()->getParentOp()->getParentOfType<ModuleOp>());
    return emit.instr(type, Opcode::Bitcast,
                      emit.constant(VectorType::get(2, emit.getI32Type()), 0));
  }
  std::optional<uint32_t> count = getPartCount(type);
  if (!count)
    return emit.zero(type);
  Emitter::Values parts;
  for (uint32_t index = 0; index < *count; ++index)
    parts.push_back(index != 0 && isa<ArrayType>(type)
                        ? parts.front()
                        : makeZero(emit, getPartType(type, index)));
  return ConstructOp::create(emit, type, parts);
}

void mlir::shader::skipUnless(Operation *op, Value condition) {
  Emitter emit(op);
  emit.setInsertionPointAfter(op);
  emit.runOnlyIf(op, condition, [&] {
    return llvm::map_to_vector(op->getResultTypes(),
                               [&](Type type) { return makeZero(emit, type); });
  });
}

bool mlir::shader::hasZeroResults(Operation *op) {
  return llvm::all_of(op->getResultTypes(), isStorable);
}

std::string mlir::shader::describeAccess(const MemoryAccess &access,
                                         uint64_t bytes) {
  StringRef noun = access.coherence == Coherence::Atomic ? "atomic access"
                   : access.writes                       ? "write"
                                                         : "read";
  return llvm::formatv("{0} of {1} byte{2}", noun, bytes,
                       bytes == 1 ? "" : "s");
}

bool mlir::shader::lacksChecks(Globals &globals, StringRef kind) {
  return !globals.hasString(getCheckedMark(kind)) &&
         !hasSiteTable(globals.getModule());
}

void mlir::shader::remarkOnGaps(ArrayRef<Location> places, StringRef reason) {
  if (!places.empty())
    emitRemark(places.front())
        << places.size()
        << (places.size() == 1 ? " access is" : " accesses are")
        << " not checked " << reason;
}
