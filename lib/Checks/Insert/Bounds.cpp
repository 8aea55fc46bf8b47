#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/Transforms/Callbacks.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTBOUNDSCHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;
using Values = Emitter::Values;

/// Marks a module, and the binary made from it, as checked.
constexpr StringLiteral kMark = "shaderdialect.checked bounds";

namespace {
struct Policy {
  bool checks, clamps;
};

/// What the pass finds out about the module as a whole.
struct Findings {
  bool changed = false;
  SmallVector<Location> unchecked;
  SetVector<GlobalOp> uncounted;
};

/// Makes one op's indices safe.
class Checker {
public:
  Checker(Operation *op, Policy policy, Globals &globals,
          const std::map<Binding, uint32_t> &counts, Findings &findings)
      : op(op), emit(op), policy(policy), symbols(globals.getSymbols()),
        counts(counts), findings(findings) {}

  void run() {
    if (auto subscript = dyn_cast<SubscriptOp>(op)) {
      subscript.replaceAllUsesWith(bound(
          subscript.getIndex(), subscript.getLength(), subscript.getSubject()));
      return subscript.erase();
    }
    if (!policy.checks && !policy.clamps)
      return;
    if (auto extract = dyn_cast<vector::ExtractOp>(op))
      return boundPosition(extract.getDynamicPositionMutable(),
                           extract.getSource());
    if (auto insert = dyn_cast<vector::InsertOp>(op))
      return boundPosition(insert.getDynamicPositionMutable(),
                           insert.getDest());
    if (!isa<LoadOp, StoreOp, InstrOp, ArrayLengthOp, func::CallOp>(op))
      return;
    auto instr = dyn_cast<InstrOp>(op);
    if (instr && getOpcode(instr) == Opcode::CopyObject)
      return;
    for (OpOperand &operand : op->getOpOperands()) {
      auto store = dyn_cast<StoreOp>(op);
      if (isa<PointerType>(operand.get().getType()) &&
          (!store || &operand == &store.getPointerMutable()))
        operand.set(boundPointer(operand.get()));
    }
    if (instr)
      boundInstruction(instr);
    skipIfEmpty();
  }

private:
  /// Returns the index to use.
  Value bound(Value index, Value length, const Twine &subject) {
    APInt knownIndex;
    APInt knownLength;
    if (matchPattern(index, m_ConstantInt(&knownIndex)) &&
        matchPattern(length, m_ConstantInt(&knownLength)) &&
        knownIndex.isNonNegative() &&
        knownIndex.getZExtValue() < knownLength.getZExtValue())
      return index;
    if (!policy.checks && !policy.clamps)
      return index;
    findings.changed = true;
    // SPIR-V takes an index as signed.
    Type type =
        index.getType().isInteger(64) ? index.getType() : emit.getI32Type();
    Value wide = emit.resize(index, type, /*isSigned=*/true);
    length = emit.resize(length, type);
    if (policy.checks)
      CheckIndexOp::create(emit, wide, length, subject.str());
    if (!policy.clamps)
      return index;
    Value one = emit.like(length, 1);
    Value clamped = emit.min(wide, emit.sub(emit.max(length, one), one));
    return emit.resize(clamped, index.getType());
  }

  void boundPosition(MutableOperandRange position, Value vector) {
    for (OpOperand &operand : position) {
      Value index = operand.get();
      auto cast = index.getDefiningOp<arith::IndexCastUIOp>();
      Value safe = bound(cast ? cast.getIn() : index,
                         emit.i32(*getPartCount(vector.getType())), "a vector");
      if (policy.clamps)
        operand.set(emit.resize(safe, index.getType()));
    }
  }

  /// The pointer that is being walked, as far as the walk has come.
  struct Walk {
    Value base;
    GlobalOp global;
    std::string name;
    /// The struct whose member the walk stands at, if it does.
    std::function<Value()> getStruct;
  };

  Value boundPointer(Value pointer) {
    SmallVector<Operation *> steps;
    Value root = getRootPointer(pointer);
    for (Value step = pointer; step != root; step = steps.back()->getOperand(0))
      steps.push_back(step.getDefiningOp());
    StorageClass storage = cast<PointerType>(root.getType()).getStorage();
    bool isKnown =
        root.getDefiningOp<AddressOfOp>() || root.getDefiningOp<VariableOp>() ||
        storage == StorageClass::Image ||
        (isa<BlockArgument>(root) &&
         isa<FunctionOpInterface>(root.getParentBlock()->getParentOp()));
    if (storage == StorageClass::PhysicalStorageBuffer || !isKnown) {
      if (!isa<func::CallOp>(op))
        findings.unchecked.push_back(op->getLoc());
      if (storage == StorageClass::PhysicalStorageBuffer)
        return pointer;
    }

    Walk walk{root, getRootGlobal(root, symbols), "", nullptr};
    walk.name =
        walk.global ? walk.global.getDisplayName() : getNameOf(root.getLoc());
    for (Operation *step : llvm::reverse(steps)) {
      if (auto access = dyn_cast<AccessOp>(step)) {
        boundAccess(access, walk);
      } else if (walk.base == step->getOperand(0)) {
        walk.base = step->getResult(0);
      } else {
        Operation *copy = emit.clone(*step);
        copy->setOperand(0, walk.base);
        walk.base = copy->getResult(0);
      }
    }
    return walk.base;
  }

  Value accessLike(AccessOp original, Value base,
                   ArrayRef<OpFoldResult> indices) {
    if (indices.empty())
      return base;
    auto access = AccessOp::create(emit, base, indices, /*inBounds=*/true);
    access->setDiscardableAttrs(original->getDiscardableAttrDictionary());
    return access;
  }

  void boundAccess(AccessOp access, Walk &walk) {
    SmallVector<OpFoldResult> indices = access.getIndices();
    Type type = access.getBase().getType().getPointee();
    bool changed = walk.base != access.getBase();
    for (auto [position, known] : llvm::enumerate(access.getStaticIndices())) {
      if (auto structType = dyn_cast<StructType>(type)) {
        StringRef member = structType.getMemberNames()[known].getValue();
        if (!member.empty())
          walk.name += ((walk.name.empty() ? "" : ".") + member).str();
        walk.getStruct = [this, access, base = walk.base,
                          prefix = SmallVector<OpFoldResult>(
                              ArrayRef(indices).take_front(position))] {
          return accessLike(access, base, prefix);
        };
      } else {
        changed |=
            boundIndex(indices[position], type, access.getInBounds(), walk);
        walk.name += walk.name.empty() ? "" : "[]";
        walk.getStruct = nullptr;
      }
      type = getPartType(type, known);
    }
    walk.base =
        changed ? accessLike(access, walk.base, indices) : access.getResult();
    // Pointer arithmetic needs the stride that the original had.
    if (!indices.empty())
      walk.base.setType(access.getType());
  }

  /// Returns whether the access must be made anew: `index` has changed, or has
  /// a check, before which even the address would be undefined behaviour.
  bool boundIndex(OpFoldResult &index, Type type, bool inBounds, Walk &walk) {
    // A clamped subscript is still outside a buffer that is empty.
    auto array = dyn_cast<ArrayType>(type);
    bool isRuntime = array && array.isRuntime();
    if (inBounds && !(policy.clamps && isRuntime))
      return false;
    std::optional<int64_t> known = getConstantIntValue(index);
    if (known && *known >= 0 && *known < getPartCount(type).value_or(0))
      return false;
    Value length = getLength(type, walk);
    if (!length)
      return false;
    if (isRuntime && policy.clamps)
      mayBeEmpty.push_back(length);
    Value value = dyn_cast<Value>(index);
    if (!value)
      value = llvm::isInt<32>(*known)
                  ? emit.i32(*known)
                  : emit.constant(emit.getI64Type(), *known);
    std::string subject = "`" + walk.name + "`";
    if (walk.name.empty())
      subject = array                   ? "an array"
                : isa<MatrixType>(type) ? "a matrix"
                                        : "a vector";
    Value safe = bound(value, length, subject);
    if (policy.clamps)
      index = safe;
    return true;
  }

  /// Null if there is no way to know.
  Value getLength(Type type, Walk &walk) {
    if (std::optional<uint32_t> count = getPartCount(type))
      return emit.i32(*count);
    if (auto name = dyn_cast_if_present<FlatSymbolRefAttr>(
            cast<ArrayType>(type).getLength())) {
      auto definition = symbols.lookup<DefineOp>(name.getAttr());
      return definition && definition.getType().isInteger()
                 ? emit.signless(
                       GetOp::create(emit, definition.getType(), name))
                 : Value();
    }
    if (walk.getStruct)
      return ArrayLengthOp::create(emit, walk.getStruct());
    std::optional<Binding> binding =
        walk.global ? getBinding(walk.global) : std::nullopt;
    if (!binding) {
      findings.unchecked.push_back(op->getLoc());
      return {};
    }
    auto count = counts.find(*binding);
    if (count != counts.end())
      return emit.i32(count->second);
    findings.uncounted.insert(walk.global);
    return {};
  }

  void boundInstruction(InstrOp instr) {
    Opcode opcode = getOpcode(instr);
    if (opcode == Opcode::VectorExtractDynamic ||
        opcode == Opcode::VectorInsertDynamic) {
      OpOperand &index = op->getOpOperands().back();
      std::optional<uint32_t> count = getPartCount(op->getOperand(0).getType());
      if (!count)
        return findings.unchecked.push_back(op->getLoc());
      Value safe =
          bound(emit.signless(index.get()), emit.i32(*count), "a vector");
      if (policy.clamps)
        index.set(safe);
    } else if (isOneOf(opcode, Opcode::ImageRead, Opcode::ImageWrite,
                       Opcode::ImageSparseRead, Opcode::ImageTexelPointer) &&
               op->getNumOperands() >= 2) {
      boundCoordinate(op->getOperand(0), op->getOpOperand(1));
    }
  }

  void boundCoordinate(Value image, OpOperand &coordinate) {
    if (isa<PointerType>(image.getType()))
      image = emit.load(image);
    auto type = dyn_cast<GenericType>(image.getType());
    if (getOpcode(type) != Opcode::TypeImage)
      return;
    // The operands of OpTypeImage: type, dim, depth, arrayed, and so on.
    StringRef dim = cast<StringAttr>(type.getOperands()[1]).getValue();
    bool isArrayed =
        !cast<IntegerAttr>(type.getOperands()[3]).getValue().isZero();
    int64_t rank = llvm::StringSwitch<int64_t>(dim)
                       .Cases({"1D", "Buffer"}, 1)
                       .Cases({"2D", "Cube", "Rect"}, 2)
                       .Case("3D", 3)
                       .Default(0);
    if (rank == 0)
      return;
    auto load = image.getDefiningOp<LoadOp>();
    // Nothing may ask for the size of a tile.
    if (load && load.getPointer().getType().getStorage() ==
                    StorageClass::TileAttachmentQCOM)
      return findings.unchecked.push_back(op->getLoc());
    rank += isArrayed;
    Type sizeType = emit.getI32Type();
    if (rank > 1)
      sizeType = VectorType::get(rank, sizeType);
    Values sizes =
        emit.split(emit.instr(sizeType, Opcode::ImageQuerySize, image));
    // The third coordinate of a cube counts faces.
    if (dim == "Cube" && isArrayed)
      sizes.back() = emit.mul(sizes.back(), emit.i32(6));
    else if (dim == "Cube")
      sizes.push_back(emit.i32(6));

    GlobalOp global =
        load ? getRootGlobal(load.getPointer(), symbols) : GlobalOp();
    std::string name = global && !global.getDisplayName().empty()
                           ? ("`" + global.getDisplayName() + "`").str()
                           : "an image";
    Value whole = emit.signless(coordinate.get());
    Values parts = emit.split(whole);
    for (size_t axis = 0; axis < std::min(parts.size(), sizes.size()); ++axis)
      parts[axis] = bound(parts[axis], sizes[axis],
                          llvm::formatv("dimension {0} of {1}", axis, name));
    if (policy.clamps) {
      Value safe = parts.size() == 1
                       ? parts.front()
                       : ConstructOp::create(emit, whole.getType(), parts);
      coordinate.set(emit.reinterpret(safe, coordinate.get().getType()));
    }
  }

  /// No index is safe in an empty buffer: it reads as zero and drops stores.
  void skipIfEmpty() {
    if (mayBeEmpty.empty() || isa<func::CallOp>(op) ||
        !llvm::all_of(op->getResultTypes(), [](Type type) {
          return isStorable(type) && !isa<PointerType>(type);
        }))
      return;
    Value shortest = mayBeEmpty.pop_back_val();
    for (Value length : mayBeEmpty)
      shortest = emit.min(shortest, length);
    op->replaceAllUsesWith(emit.ifElse(
        emit.unequal(shortest, emit.i32(0)),
        [&] { return Values(emit.clone(*op)->getResults()); },
        [&] {
          return llvm::map_to_vector(
              op->getResultTypes(), [&](Type type) { return emit.zero(type); });
        }));
    op->erase();
  }

  Operation *op;
  Emitter emit;
  Policy policy;
  SymbolTable &symbols;
  const std::map<Binding, uint32_t> &counts;
  Findings &findings;
  Values mayBeEmpty;
};

/// Makes the counts that an imported mesh shader sets obey its limits, as
/// shader.set_mesh_outputs does. Returns whether there was anything to check.
bool boundMeshCounts(ModuleOp module, BoundsMode mode) {
  auto entries = module.getOps<EntryOp>();
  if (mode == BoundsMode::Off || !isImported(module) ||
      llvm::none_of(entries, [](EntryOp entry) {
        return entry.getStage() == Stage::Mesh;
      }))
    return false;
  // A function that several entry points share gets the widest limits.
  shader::CallGraph graph(module);
  DenseMap<Operation *, std::array<uint32_t, 2>> limits;
  constexpr std::array<StringLiteral, 2> kModes{"OutputVertices",
                                                "OutputPrimitivesEXT"};
  for (EntryOp entry : entries)
    for (auto [index, name] : llvm::enumerate(kModes))
      if (auto most = entry.getModes()
                          ? entry.getModesAttr().getAs<IntegerAttr>(name)
                          : IntegerAttr())
        for (Operation *function : graph.findReachable(entry))
          limits[function][index] = std::max<uint32_t>(
              limits[function][index], most.getValue().getZExtValue());

  bool changed = false;
  module.walk([&](InstrOp instr) {
    auto found = limits.find(instr->getParentOfType<FunctionOpInterface>());
    if (getOpcode(instr) != Opcode::SetMeshOutputsEXT || found == limits.end())
      return;
    Emitter emit(instr);
    for (auto [count, most, what] :
         llvm::zip(instr->getOpOperands(), found->second,
                   std::array{"vertices", "primitives"})) {
      if (APInt known;
          matchPattern(count.get(), m_ConstantInt(&known)) && known.ule(most))
        continue;
      changed = true;
      Value value = emit.signless(count.get());
      if (mode == BoundsMode::Clamp)
        count.set(emit.min(value, emit.like(value, most)));
      else
        AssertOp::create(emit, emit.atMost(value, emit.like(value, most)),
                         (Twine("{:u} ") + what +
                          " are more than the shader's limit of " + Twine(most))
                             .str(),
                         value);
    }
  });
  return changed;
}

struct InsertBoundsChecks
    : shader::impl::InsertBoundsChecksBase<InsertBoundsChecks> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::map<Binding, uint32_t> counts;
    for (StringRef text : descriptorCounts) {
      std::optional<DescriptorCount> count = parseDescriptorCount(text);
      if (!count) {
        emitError(module.getLoc()) << "'" << text << "' is not SET:BINDING=N";
        return signalPassFailure();
      }
      counts[count->binding] = count->count;
    }

    Globals globals(module);
    BoundsMode chosen = globals.hasString(kMark) ? BoundsMode::Off : mode;
    // Checks in the code that writes reports would need a second buffer.
    if (chosen != BoundsMode::Off && hasSiteTable(module)) {
      emitWarning(module.getLoc(),
                  "this module reports already, so it takes no bounds checks; "
                  "compile its source instead");
      chosen = BoundsMode::Off;
    }
    DenseSet<Operation *> goOn;
    if (chosen == BoundsMode::Abort)
      goOn = findFunctionsThatGoOn(shader::CallGraph(module));
    DenseSet<Operation *> callbacks;
    if (chosen == BoundsMode::Abort)
      callbacks = findCallbacks(module, globals.getSymbols());
    Findings findings;
    findings.changed = boundMeshCounts(module, chosen);
    for (auto function : module.getOps<FunctionOpInterface>()) {
      if (callbacks.contains(function)) {
        function.walk([&](Operation *op) {
          if (auto access = dyn_cast<AccessOp>(op);
              access && !access.getDynamicIndices().empty())
            findings.unchecked.push_back(op->getLoc());
          Checker(op, {false, false}, globals, counts, findings).run();
        });
        continue;
      }
      Policy policy{chosen == BoundsMode::Abort,
                    chosen == BoundsMode::Clamp || goOn.contains(function)};
      function.walk([&](Operation *op) {
        Checker(op, policy, globals, counts, findings).run();
      });
    }
    // A module that may come to report is marked even if it needed no check.
    auto isSite = [](Operation *op) {
      return WalkResult(failure(isa<AbortOp, AssertOp, PrintOp>(op)));
    };
    if (findings.changed ||
        (chosen != BoundsMode::Off && module.walk(isSite).wasInterrupted()))
      globals.addString(kMark);
    remark(findings);
  }

  static void remark(const Findings &findings) {
    if (size_t count = findings.unchecked.size())
      emitRemark(findings.unchecked.front())
          << count << (count == 1 ? " access is" : " accesses are")
          << " not checked: the length behind a device address or a computed "
             "pointer is not known";
    for (GlobalOp global : findings.uncounted) {
      auto [set, binding] = getBinding(global).value_or(Binding());
      emitRemark(global.getLoc())
          << "indices into the descriptor array '" << global.getDisplayName()
          << "' are not checked; give its length with --descriptor-count="
          << set << ":" << binding << "=N";
    }
  }
};
} // namespace

static std::unique_ptr<Pass> createBoundsPass(const CheckOptions &options) {
  InsertBoundsChecksOptions own;
  own.mode = options.bounds;
  for (const auto &[binding, count] : options.descriptorCounts)
    own.descriptorCounts.push_back(
        llvm::formatv("{0}:{1}={2}", binding.first, binding.second, count));
  return createInsertBoundsChecks(own);
}

const Check checks::kBounds{
    "bounds",
    "An index outside its own dimension of a memref, array, vector, matrix, "
    "descriptor array or storage image. It is on by default; `--bounds=` says "
    "what it does.",
    CheckPlace::Indices,
    /*isInAll=*/true,
    nullptr,
    createBoundsPass};
