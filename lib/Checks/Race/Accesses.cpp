#include "Accesses.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;
using spv::StorageClass;

bool race::conflict(Kind a, Kind b) {
  auto is = [&](Kind first, Kind second) {
    return (a == first && b == second) || (a == second && b == first);
  };
  return a == Kind::Write || b == Kind::Write ||
         is(Kind::Read, Kind::AtomicWrite);
}

OpFoldResult race::getIdOperand(InstrOp op, size_t position) {
  ArrayAttr list = op.getLayoutAttr();
  if (position >= (list ? list.size() : op->getNumOperands()))
    return {};
  if (!list)
    return op->getOperand(position);
  if (!isa<UnitAttr>(list[position]))
    return list[position];
  return op->getOperand(llvm::count_if(list.getValue().take_front(position),
                                       llvm::IsaPred<UnitAttr>));
}

std::optional<uint64_t> race::getNumber(OpFoldResult value) {
  auto attribute = dyn_cast_if_present<Attribute>(value);
  if (auto dynamic = dyn_cast_if_present<Value>(value)) {
    while (auto cast = dynamic.getDefiningOp<CastOp>())
      dynamic = cast.getSource();
    matchPattern(dynamic, m_Constant(&attribute));
  }
  if (auto number = dyn_cast_if_present<IntegerAttr>(attribute))
    return number.getValue().getLimitedValue();
  return std::nullopt;
}

/// Whether another check has added `global` for its own use.
static bool isOurs(GlobalOp global) {
  return global.getDisplayName().starts_with("shader_") &&
         isa<UnknownLoc>(global.getLoc());
}

static std::optional<Space> getSpace(Value pointer,
                                     const SymbolTable &symbols) {
  auto type = dyn_cast<PointerType>(pointer.getType());
  if (!type)
    return std::nullopt;
  if (GlobalOp global = getRootGlobal(pointer, symbols)) {
    // A binding may have a second, writable declaration.
    auto isAliased = [&] {
      return global.getDecoration("Binding") &&
             llvm::any_of(global->getBlock()->getOps<GlobalOp>(),
                          [&](GlobalOp other) {
                            return getBinding(other) == getBinding(global) &&
                                   !isDeclaredReadOnly(other);
                          });
    };
    if (isOurs(global) || (isDeclaredReadOnly(global) && !isAliased()))
      return std::nullopt;
  }
  switch (type.getStorage()) {
  case StorageClass::Workgroup:
    return Space::Workgroup;
  case StorageClass::Uniform:
  case StorageClass::StorageBuffer:
  case StorageClass::PhysicalStorageBuffer:
    return Space::Buffer;
  default:
    return std::nullopt;
  }
}

bool race::touchesSharedMemory(Operation *op, const SymbolTable &symbols,
                               bool onlyWrites) {
  return llvm::any_of(getSemantics(op).accesses, [&](MemoryAccess access) {
    return (access.writes || !onlyWrites) &&
           getSpace(op->getOperand(access.operand), symbols);
  });
}

static bool isCoherent(DictionaryAttr decorations) {
  return decorations &&
         (decorations.contains("Coherent") || decorations.contains("Volatile"));
}

static bool isCoherent(const Access &access, Coherence own) {
  GlobalOp global = access.global;
  auto whole = dyn_cast<StructType>(access.part.type);
  auto matches = [](DictionaryAttr one) { return isCoherent(one); };
  return own != Coherence::Plain || isCoherent(access.part.member) ||
         (global && isCoherent(global.getDecorationsAttr())) ||
         (whole && llvm::any_of(whole.getMemberDecorations(), matches)) ||
         llvm::any_of(access.steps, [](const Descent &step) {
           return isCoherent(step.holder.member);
         });
}

/// A bit for each component of the vector `value` that is used. A front end
/// loads a whole vector for a swizzle.
static uint64_t findUsedComponents(Value value) {
  constexpr uint64_t kAll = UINT64_MAX;
  uint64_t used = 0;
  auto note = [&](uint64_t index) { used |= index < 64 ? 1ULL << index : 0; };
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    if (auto extract = dyn_cast<ExtractOp>(user);
        extract && !extract.getPosition().empty()) {
      note(extract.getPosition().front());
    } else if (getOpcode(user) == Opcode::VectorShuffle &&
               user->getNumOperands() == 2) {
      int64_t first = use.getOperandNumber() *
                      getPartCount(user->getOperand(0).getType()).value_or(0);
      for (Attribute entry : cast<InstrOp>(user).getLayoutAttr())
        if (auto index = dyn_cast<IntegerAttr>(entry))
          note(index.getValue().getZExtValue() - first);
    } else if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()) &&
               value.hasOneUse()) {
      // The guard of another check.
      return findUsedComponents(
          user->getParentOp()->getResult(use.getOperandNumber()));
    } else {
      return kAll;
    }
  }
  return used == 0 ? kAll : used;
}

static bool entersRowMajorMatrix(const Descent &step) {
  return isa<MatrixType>(step.holder.type) && step.holder.member &&
         step.holder.member.contains("RowMajor");
}

namespace {
class Collector {
public:
  Collector(Accesses &result, const SymbolTable &symbols, Layout &layout)
      : result(result), symbols(symbols), layout(layout) {}

  void visit(Operation *op) {
    for (MemoryAccess given : getSemantics(op).accesses) {
      Value pointer = op->getOperand(given.operand);
      std::optional<Space> space = getSpace(pointer, symbols);
      Access access;
      access.op = op;
      access.pointer = pointer;
      access.global = getRootGlobal(pointer, symbols);
      bool isAtomic = given.coherence == Coherence::Atomic;
      if (isAtomic && !(access.global && isOurs(access.global)))
        noteSignal(op, given);
      if (!space)
        continue;
      if (isAtomic)
        access.kind = given.writes ? Kind::AtomicWrite : Kind::AtomicRead;
      else
        access.kind = given.writes ? Kind::Write : Kind::Read;
      if (std::optional<Gap> gap = describe(access, *space, given))
        result.gaps[*gap].insert(op);
      else
        result.all.push_back(std::move(access));
    }
  }

private:
  void noteSignal(Operation *op, MemoryAccess given) {
    if (given.writes)
      result.signals.push_back(op);
    if (given.reads && !op->use_empty())
      result.observers.push_back(op);
  }

  std::optional<Gap> describe(Access &access, Space space, MemoryAccess given) {
    bool isAtomic = given.coherence == Coherence::Atomic;
    bool isAddress = cast<PointerType>(access.pointer.getType()).getStorage() ==
                     StorageClass::PhysicalStorageBuffer;
    bool isKnown = access.global || isAddress;
    if (isKnown) {
      access.memory = &getMemory(space, access.global);
      isKnown = findSteps(access);
    }
    if (space == Space::Buffer && !isAtomic &&
        (!isKnown || isCoherent(access, given.coherence))) {
      noteSignal(access.op, given);
      return isKnown ? Gap::Coherent : Gap::Pointer;
    }
    if (!isKnown)
      return Gap::Pointer;
    if (isOneOf(getOpcode(access.op), Opcode::CooperativeMatrixLoadKHR,
                Opcode::CooperativeMatrixStoreKHR))
      return describeMatrix(access);
    if (!isAtomic && !isa<LoadOp, StoreOp>(access.op))
      return Gap::Instruction;
    // The address of a part of a row-major matrix is not that of its bytes.
    if (isAddress && llvm::any_of(access.steps, entersRowMajorMatrix))
      return std::nullopt;
    layout.findLeaves(access.part, access.leaves);
    if (isa<LoadOp>(access.op) && isa<VectorType>(access.part.type)) {
      uint64_t used = findUsedComponents(access.op->getResult(0));
      llvm::erase_if(access.leaves, [&](const Leaf &leaf) {
        return (used >> leaf.path.front() & 1) == 0;
      });
    }
    return std::nullopt;
  }

  std::optional<Gap> describeMatrix(Access &access) {
    auto op = cast<InstrOp>(access.op);
    bool stores = access.kind == Kind::Write;
    access.matrix = cast<GenericType>(stores ? op->getOperand(1).getType()
                                             : op.getResult().getType());
    ArrayAttr shape = access.matrix.getOperands();
    std::optional<uint64_t> order = getNumber(getIdOperand(op, stores ? 2 : 1));
    if (getNumber(shape[1]) != static_cast<uint64_t>(spv::Scope::Subgroup) ||
        order.value_or(2) > 1 || !getIdOperand(op, stores ? 3 : 2) ||
        !cast<TypeAttr>(shape[0]).getValue().isIntOrFloat() ||
        !getElementTypeOrSelf(access.part.type).isIntOrFloat())
      return Gap::Instruction;
    access.isColumnMajor = order == 1U;
    return std::nullopt;
  }

  const Memory &getMemory(Space space, GlobalOp global) {
    Type type = global ? global.getType().getPointee() : Type();
    auto block = dyn_cast_if_present<StructType>(type);
    bool isExplicit = space == Space::Buffer ||
                      (block && block.getDecorations().contains("Block"));
    Key key{space, isExplicit ? nullptr : global.getOperation(),
            global ? getBinding(global) : std::nullopt};
    Memory *&memory = known[key];
    if (!memory) {
      auto number = static_cast<uint32_t>(result.memories.size());
      memory = &result.memories.emplace_back(Memory{space, number, isExplicit});
    }
    if (global && !llvm::is_contained(memory->variables, global))
      memory->variables.push_back(global);
    return *memory;
  }

  static bool findSteps(Access &access) {
    Value root = getRootPointer(access.pointer);
    SmallVector<AccessOp> chain;
    for (Value pointer = access.pointer; pointer != root;
         pointer = pointer.getDefiningOp()->getOperand(0))
      if (auto step = pointer.getDefiningOp<AccessOp>())
        chain.push_back(step);
    access.part = {cast<PointerType>(root.getType()).getPointee(),
                   access.memory->isExplicit};
    for (AccessOp step : llvm::reverse(chain)) {
      for (OpFoldResult index : step.getIndices()) {
        access.steps.push_back({access.part, index});
        access.part = access.part.enter(getNumber(index).value_or(0));
        if (!access.part.type)
          return false;
      }
    }
    return true;
  }

  using Key = std::tuple<Space, Operation *,
                         std::optional<std::pair<uint32_t, uint32_t>>>;

  Accesses &result;
  const SymbolTable &symbols;
  Layout &layout;
  std::map<Key, Memory *> known;
};
} // namespace

Accesses::Accesses(EntryOp entry, const SymbolTable &symbols, Layout &layout) {
  Collector collector(*this, symbols, layout);
  entry.walk([&](Operation *op) { collector.visit(op); });
}
