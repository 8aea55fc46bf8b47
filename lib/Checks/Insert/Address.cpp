// Checks each access through a device address against the host's buffers.

#include "AddressFastPath.h"
#include "Copies.h"
#include "MatrixExtents.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Report/AddressList.h"
#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Transforms/Addresses.h"
#include "ShaderDialect/Transforms/RequireSteps.h"
#include "Subjects.h"
#include "TableChecks.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTADDRESSCHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using namespace shaderdialect::report;
using Values = Emitter::Values;

constexpr StringLiteral kKind = "address";

static bool isAddress(Type type) {
  if (auto pointer = dyn_cast<PointerType>(type))
    return pointer.getStorage() == spv::StorageClass::PhysicalStorageBuffer;
  return getOpcode(type) == Opcode::TypeUntypedPointerKHR &&
         cast<GenericType>(type).getOperands()[0] ==
             StringAttr::get(type.getContext(), "PhysicalStorageBuffer");
}

/// What the op promises of its access number `position`. A copy may make one
/// promise for each of its two.
static uint32_t getAlignment(Operation *op, size_t position,
                             const MemoryAccess &access, uint64_t size) {
  if (access.coherence == Coherence::Atomic)
    return llvm::bit_floor(size);
  ArrayAttr list = isa<LoadOp>(op)    ? cast<LoadOp>(op).getMemoryAttr()
                   : isa<StoreOp>(op) ? cast<StoreOp>(op).getMemoryAttr()
                                      : cast<InstrOp>(op).getLayoutAttr();
  uint64_t alignment = 1;
  size_t masks = 0;
  for (size_t at = 0; list && at + 1 < list.size() && masks <= position; ++at) {
    auto mask = dyn_cast<StringAttr>(list[at]);
    auto number = dyn_cast<IntegerAttr>(list[at + 1]);
    masks += static_cast<bool>(mask);
    if (mask && number &&
        llvm::is_contained(llvm::split(mask.getValue(), '|'), "Aligned"))
      alignment = number.getValue().getLimitedValue(1 << 30);
  }
  return llvm::isPowerOf2_64(alignment) ? alignment : 1;
}

namespace {
struct InsertAddressChecks
    : shader::impl::InsertAddressChecksBase<InsertAddressChecks> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    // A copy from a bad address must write zero, so each half needs a guard.
    checks::splitCopies(module, [](InstrOp copy) {
      return llvm::any_of(copy->getOperandTypes(), isAddress);
    });
    SmallVector<Operation *> users;
    module.walk([&](Operation *op) {
      if (llvm::any_of(op->getOperandTypes(), isAddress) &&
          isa<LoadOp, StoreOp, InstrOp>(op) && !getSemantics(op).isPure())
        users.push_back(op);
    });
    Globals globals(module);
    if (users.empty() || !lacksChecks(globals, kKind))
      return;
    if (failed(requireSteps(module, {Step::Structurize, Step::LowerGraphicsOps,
                                     Step::LowerMemRefs})))
      return signalPassFailure();

    DenseSet<Operation *> callbacks = shader::CallGraph(module).getCallbacks();
    SmallVector<Location> inCallbacks;
    SmallVector<Location> unsized;
    bool changed = false;
    for (Operation *op : users) {
      Semantics semantics = getSemantics(op);
      SmallVector<std::pair<size_t, MemoryAccess>, 2> accesses;
      for (auto [position, access] : llvm::enumerate(semantics.accesses))
        if (isAddress(op->getOperand(access.operand).getType()))
          accesses.emplace_back(position, access);
      if (accesses.empty() && !semantics.hasOtherEffects)
        continue;
      if (callbacks.contains(op->getParentOfType<FunctionOpInterface>())) {
        inCallbacks.push_back(op->getLoc());
      } else if (checkMatrix(op, accesses, globals.getSymbols())) {
        changed = true;
      } else if (!hasKnownBytes(op, semantics)) {
        unsized.push_back(op->getLoc());
      } else {
        check(op, accesses, globals.getSymbols());
        changed = true;
      }
    }
    if (changed) {
      allowAddressPairs(module);
      globals.addString(getCheckedMark(kKind));
    }
    remarkOnGaps(
        inCallbacks,
        "for a bad address: a callback of a cooperative matrix cannot report");
    remarkOnGaps(unsized, "for a bad address: the pointer's type does not say "
                          "which bytes the instruction touches");
  }

  /// Whether `op` touches exactly what its pointers point to.
  static bool hasKnownBytes(Operation *op, const Semantics &semantics) {
    return !semantics.hasOtherEffects && !semantics.needsWholeScope &&
           hasZeroResults(op) &&
           !isOneOf(getOpcode(op), Opcode::CopyMemorySized,
                    Opcode::CooperativeVectorLoadNV,
                    Opcode::CooperativeVectorStoreNV) &&
           llvm::all_of(semantics.accesses, [&](MemoryAccess access) {
             return isa<PointerType>(op->getOperand(access.operand).getType());
           });
  }

  void check(Operation *op, ArrayRef<std::pair<size_t, MemoryAccess>> accesses,
             const SymbolTable &symbols) {
    Emitter emit(getAccessLocation(op), op);
    Value all;
    for (auto [position, access] : accesses) {
      Value isGood = checkAccess(emit, op, position, access, symbols);
      all = all ? emit.bitAnd(all, isGood) : isGood;
    }
    skipUnless(op, all);
    // --shader-lower-aborts hardens the guards that the optimizer leaves.
    setFindingKind(op->getParentOp(), kKind);
  }

  /// The first and the last element of a cooperative matrix must lie in the
  /// buffer of its pointer. Says whether `op` moves one whose extent is known.
  bool checkMatrix(Operation *op,
                   ArrayRef<std::pair<size_t, MemoryAccess>> accesses,
                   const SymbolTable &symbols) {
    Emitter emit(getAccessLocation(op), op);
    std::optional<MatrixExtent> extent =
        loadsOrStoresMatrix(op) && !accesses.empty()
            ? measureMatrix(emit, op, symbols)
            : std::nullopt;
    if (!extent)
      return false;
    Value pointer = op->getOperand(0);
    Value base = getAddressWords(emit, BytePlace::find(pointer).base);
    Value first = getAddressWords(emit, pointer);
    Value lastLine =
        emit.mul(emit.sub(extent->lines, emit.i32(1)), extent->stride);
    Value elements = emit.add(lastLine, emit.sub(extent->width, emit.i32(1)));
    Value bytes = emit.mul(elements, emit.i32(extent->elementBytes));
    Value last = WordPair::split(emit, first).plus(emit, bytes).join(emit);
    auto judgeEnd = [&](Value address, StringRef end) {
      return Values{judge(emit, base, address, extent->elementBytes, 1,
                          ("the " + end + " element of a cooperative matrix" +
                           describePlace(pointer, symbols))
                              .str())};
    };
    skipUnless(op, emit.ifElse(
                       judgeEnd(first, "first")[0],
                       [&] { return judgeEnd(last, "last"); },
                       [&] { return Values{emit.boolean(false)}; })[0]);
    return true;
  }

  static std::string describePlace(Value pointer, const SymbolTable &symbols) {
    std::string name = Place(pointer, symbols).getName().str();
    return name.empty() ? "" : " at `" + escapeMessage(name) + "`";
  }

  /// Reports unless the access is good, and gives whether it is.
  Value judge(Emitter &emit, Value base, Value address, uint32_t size,
              uint32_t alignment, const std::string &subject) {
    Value verdict = JudgeAccessOp::create(emit, base, address, size, alignment);
    Value isGood =
        emit.equal(ExtractOp::create(emit, verdict, int64_t{kVerdictFault}),
                   emit.i32(kNoFault));
    classify(AssertOp::create(emit, isGood,
                              subject + std::string(kVerdictLead) + "{:u}",
                              verdict),
             kKind, goesOn);
    return isGood;
  }

  Value checkAccess(Emitter &emit, Operation *op, size_t position,
                    const MemoryAccess &access, const SymbolTable &symbols) {
    Value pointer = op->getOperand(access.operand);
    BytePlace place = BytePlace::find(pointer);
    uint32_t size =
        std::clamp<uint64_t>(place.pointee.getExtent(), 1, INT32_MAX);
    uint32_t alignment = getAlignment(op, position, access, size);
    // glslang promises the alignment of the whole for a part that it picks from
    // a row-major matrix or, by a value, from a vector.
    if (place.pointee.isInRows() ||
        (!place.terms.empty() &&
         isa_and_present<VectorType>(place.terms.back().indexed)))
      alignment = std::min<uint32_t>(
          alignment, LaidOutType(getElementTypeOrSelf(place.pointee.getType()))
                         .getExtent());
    auto judgeInFull = [&] {
      Value base = getAddressWords(emit, place.base);
      return Values{judge(emit, base, getAddressWords(emit, pointer), size,
                          alignment,
                          "the " + describeAccess(access, size) +
                              describePlace(pointer, symbols))};
    };
    Value fits = writeFastTest(emit, place, alignment);
    if (!fits)
      return judgeInFull().front();
    return emit.ifElse(
        testSilently(emit, fits, kKind),
        [&] { return Values{emit.boolean(true)}; }, judgeInFull)[0];
  }
};
} // namespace

static std::unique_ptr<Pass> createAddressPass(const CheckOptions &options) {
  if (!llvm::is_contained(options.kinds, CheckKind::Address))
    return nullptr;
  return createInsertAddressChecks({options.onFailure == OnFailure::Continue});
}

const Check checks::kAddress{
    "address",
    "An access through a device address that is null or misaligned, or that "
    "leaves the live buffer of its pointer. It reads [the host's "
    "tables](../host-tables.md).",
    CheckPlace::Indices,
    /*isInAll=*/true,
    nullptr,
    createAddressPass};
