#include "Atomics.h"
#include "MemRefVariables.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "ShaderDialect/Transforms/RequireSteps.h"
#include "Views.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

#include <deque>

namespace mlir::shader {
#define GEN_PASS_DEF_LOWERMEMREFS
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using Values = Emitter::Values;

/// One call may choose among this many sets of variables at run time.
constexpr size_t kMostChoices = 256;
/// A function may be specialized this many times.
constexpr size_t kMostSpecializations = 4096;

/// Whether `type` is that of a memref, or of a variable that holds one.
static bool carriesMemRef(Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  return isMemRef(pointer ? pointer.getPointee() : type);
}

namespace {
/// Creates the copies of functions for the variables that they are passed.
class Specializer {
public:
  explicit Specializer(Globals &globals) : globals(globals) {}

  /// The call of `callee` with each memref in `operands` in the matching root.
  FailureOr<func::CallOp> call(Emitter &emit, func::FuncOp callee,
                               ValueRange operands, ArrayRef<View> views) {
    Values passed;
    SmallVector<Attribute> key{callee.getSymNameAttr()};
    const View *view = views.begin();
    for (Value operand : operands) {
      auto type = dyn_cast<MemRefType>(operand.getType());
      if (!type) {
        passed.push_back(operand);
        continue;
      }
      const Root &root = view->roots.front();
      if (root.pointer)
        passed.push_back(root.pointer);
      for (auto [known, value] : llvm::zip(getStaticLayout(type), view->layout))
        if (ShapedType::isDynamic(known))
          passed.push_back(value);
      key.append({root.global ? Attribute(FlatSymbolRefAttr::get(root.global))
                              : TypeAttr::get(root.pointer.getType()),
                  root.name, emit.getI64IntegerAttr(root.member.value_or(-1)),
                  emit.getBoolAttr(staysExact(*view, type))});
      ++view;
    }
    func::FuncOp &copy = copies[emit.getArrayAttr(key)];
    if (!copy) {
      if (++counts[callee] > kMostSpecializations)
        return emit.emitError()
               << "'" << callee.getName() << "' is passed more than "
               << "the limit of " << kMostSpecializations << " sets of memrefs";
      copy = specialize(callee, views);
    }
    return func::CallOp::create(emit, copy, passed);
  }

  std::deque<FunctionOpInterface> pending;

private:
  /// A callee believes the sizes in its types, which a cast only claims.
  static bool staysExact(const View &view, MemRefType type) {
    return view.exact &&
           llvm::all_of(llvm::zip(type.getShape(), view.getSizes()),
                        [](auto pair) {
                          auto [known, size] = pair;
                          APInt value;
                          return ShapedType::isDynamic(known) ||
                                 (matchPattern(size, m_ConstantInt(&value)) &&
                                  value == known);
                        }) &&
           type.getLayout().isIdentity();
  }

  func::FuncOp specialize(func::FuncOp callee, ArrayRef<View> views) {
    func::FuncOp copy = callee.clone();
    copy.setPrivate();
    copy.removeArgAttrsAttr();
    copy->setLoc(NameLoc::get(
        StringAttr::get(callee.getContext(), getFunctionName(callee)),
        callee.getLoc()));
    globals.insert(copy);
    Block &body = copy.front();
    Emitter emit(&body.front());
    unsigned count = body.getNumArguments();
    for (unsigned index : llvm::seq(count)) {
      BlockArgument old = body.getArgument(index);
      emit.setLoc(old.getLoc());
      auto type = dyn_cast<MemRefType>(old.getType());
      old.replaceAllUsesWith(
          type ? receive(emit, type, views.consume_front())
               : body.addArgument(old.getType(), old.getLoc()));
    }
    body.eraseArguments(0, count);
    copy.setType(
        emit.getFunctionType(body.getArgumentTypes(), copy.getResultTypes()));
    pending.push_back(copy);
    return copy;
  }

  static Value receive(Emitter &emit, MemRefType type, const View &view) {
    Block &body = *emit.getBlock();
    const Root &root = view.roots.front();
    Value variable =
        root.global ? emit.addressOf(root.global)
                    : body.addArgument(root.pointer.getType(),
                                       NameLoc::get(root.name, emit.getLoc()));
    if (root.member)
      variable = emit.access(variable, {emit.getI64IntegerAttr(*root.member)});
    Values layout;
    for (int64_t known : getStaticLayout(type))
      layout.push_back(
          ShapedType::isStatic(known)
              ? emit.index(known)
              : body.addArgument(emit.getIndexType(), emit.getUnknownLoc()));
    return ViewOp::create(emit, type, variable, layout, staysExact(view, type));
  }

  Globals &globals;
  DenseMap<Attribute, func::FuncOp> copies;
  DenseMap<Operation *, size_t> counts;
};

class FunctionLowering {
public:
  FunctionLowering(Globals &globals, Specializer &specializer,
                   const IntegerTwins &twins)
      : globals(globals), specializer(specializer), twins(twins) {}

  LogicalResult run(FunctionOpInterface function) {
    SmallVector<Operation *> ops;
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (llvm::any_of(op->getOperandTypes(), carriesMemRef) ||
          llvm::any_of(op->getResultTypes(), carriesMemRef))
        ops.push_back(op);
    });
    findCandidates(ops);
    for (Operation *op : ops) {
      Emitter emit(op);
      if (failed(lower(emit, op)))
        return failure();
    }
    for (Operation *op : llvm::reverse(ops))
      op->erase();
    return success();
  }

private:
  Root getRoot(ViewOp op) const {
    Root root;
    Value variable = op.getVariable();
    root.global = getRootGlobal(variable, globals.getSymbols());
    if (!root.global) {
      StringRef name = getNameOf(variable.getLoc());
      root.pointer = variable;
      root.name =
          StringAttr::get(op.getContext(), name.empty() ? "alloca" : name);
      return root;
    }
    root.name = StringAttr::get(op.getContext(), root.global.getDisplayName());
    if (auto access = variable.getDefiningOp<AccessOp>()) {
      root.member = access.getStaticIndices().front();
      root.name = cast<StructType>(root.global.getType().getPointee())
                      .getMemberNames()[*root.member];
    }
    return root;
  }

  /// Finds the roots that each memref which control flow chooses may lie in:
  /// those of all that it is ever merged with.
  void findCandidates(ArrayRef<Operation *> ops) {
    for (Operation *op : ops) {
      if (isa<func::CallOp, memref::CopyOp>(op))
        continue;
      Value first;
      for (Value value :
           llvm::concat<Value>(op->getOperands(), op->getResults()))
        if (carriesMemRef(value.getType()))
          classes.unionSets(first ? first : first = value, value);
    }
    for (Operation *op : ops) {
      if (auto view = dyn_cast<ViewOp>(op)) {
        auto &roots = candidates[classes.getLeaderValue(view.getResult())];
        if (Root root = getRoot(view); !llvm::is_contained(roots, root))
          roots.push_back(root);
      }
    }
  }

  ArrayRef<Root> getCandidates(Value value) {
    return candidates[classes.getLeaderValue(value)];
  }

  /// The choice and the layout of `memref`, as values that can be merged.
  Values flatten(Emitter &emit, Value memref) {
    const View &view = views.at(memref);
    ArrayRef<Root> roots = getCandidates(memref);
    Values parts{
        view.roots.size() == 1
            ? emit.index(llvm::find(roots, view.roots.front()) - roots.begin())
            : view.choice};
    llvm::append_range(parts, view.layout);
    return parts;
  }

  LogicalResult unflatten(Value memref, ArrayRef<Value> parts) {
    ArrayRef<Root> roots = getCandidates(memref);
    if (roots.empty() || roots.size() > kMostChoices)
      return emitError(memref.getLoc())
             << "a memref must lie in one of at most " << kMostChoices
             << " variables";
    views[memref] = {SmallVector<Root, 1>(roots), parts.front(),
                     Values(parts.drop_front()), false, nullptr};
    return success();
  }

  LogicalResult lower(Emitter &emit, Operation *op) {
    for (Type type :
         llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
      if (auto memref = dyn_cast<MemRefType>(type);
          isMemRef(type) && !(memref && memref.isStrided()))
        return op->emitError() << type << " is not a ranked, strided memref";
    if (op->getNumOperands() != 0 && views.contains(op->getOperand(0))) {
      if (std::optional<View> view =
              deriveView(emit, op, views.at(op->getOperand(0)))) {
        views[op->getResult(0)] = *view;
        return success();
      }
    }
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case<ViewOp, VariableOp, StoreOp, LoadOp, arith::SelectOp,
              memref::DimOp, memref::RankOp, memref::ExtractStridedMetadataOp,
              memref::LoadOp, memref::StoreOp, memref::CopyOp, func::CallOp>(
            [&](auto known) { return rewrite(emit, known); })
        .Case<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(
            [&](auto atomic) {
              return rewriteAtomic(emit, atomic, atomic.getMemref(),
                                   atomic.getIndices());
            })
        .Case<memref::DeallocOp, memref::PrefetchOp>(
            [](auto) { return success(); })
        .Default([](Operation *other) {
          return other->emitOpError("cannot be compiled to SPIR-V");
        });
  }

  LogicalResult rewrite(Emitter &, ViewOp op) {
    views[op] = {{getRoot(op)}, {}, op.getLayout(), op.getExact(), nullptr};
    return success();
  }

  LogicalResult rewrite(Emitter &emit, VariableOp op) {
    auto type = dyn_cast<MemRefType>(op.getType().getPointee());
    if (!type)
      return op.emitError("a memref must be ranked");
    for (int64_t part = 0; part < 2 + 2 * type.getRank(); ++part)
      slots[op].push_back(emit.variable(emit.getIndexType()));
    return success();
  }

  LogicalResult rewrite(Emitter &emit, StoreOp op) {
    for (auto [part, slot] :
         llvm::zip(flatten(emit, op.getValue()), slots[op.getPointer()]))
      emit.store(part, slot);
    return success();
  }

  LogicalResult rewrite(Emitter &emit, LoadOp op) {
    if (!slots.contains(op.getPointer()))
      return op.emitError("only a variable of the function can hold a memref");
    return unflatten(
        op, llvm::map_to_vector(slots[op.getPointer()],
                                [&](Value slot) { return emit.load(slot); }));
  }

  LogicalResult rewrite(Emitter &emit, arith::SelectOp op) {
    Values parts = flatten(emit, op.getTrueValue());
    for (auto [part, other] :
         llvm::zip(parts, flatten(emit, op.getFalseValue())))
      part = emit.select(op.getCondition(), part, other);
    return unflatten(op, parts);
  }

  LogicalResult rewrite(Emitter &emit, memref::DimOp op) {
    Value size = emit.index(0);
    std::optional<int64_t> known = op.getConstantIndex();
    for (auto [dim, candidate] :
         llvm::enumerate(views.at(op.getSource()).getSizes())) {
      auto number = static_cast<int64_t>(dim);
      if (known == number)
        size = candidate;
      else if (!known)
        size = emit.select(emit.equal(op.getIndex(), emit.index(number)),
                           candidate, size);
    }
    op.replaceAllUsesWith(size);
    return success();
  }

  LogicalResult rewrite(Emitter &emit, memref::RankOp op) {
    op.replaceAllUsesWith(
        emit.index(cast<MemRefType>(op.getMemref().getType()).getRank()));
    return success();
  }

  LogicalResult rewrite(Emitter &emit, memref::ExtractStridedMetadataOp op) {
    View source = views.at(op.getSource());
    views[op.getBaseBuffer()] = source.withLayout(emit.index(0), {}, {});
    op->getResults().drop_front().replaceAllUsesWith(source.layout);
    return success();
  }

  LogicalResult verifyAccess(Operation *op, Value memref, bool writes) {
    for (Root root : views.at(memref).roots) {
      if (!root.global || (writes ? isWritable(root.global)
                                  : !root.global.getDecoration("NonReadable")))
        continue;
      InFlightDiagnostic error =
          op->emitError() << "cannot " << (writes ? "store to" : "load from")
                          << " '" << root.name.getValue() << "', which is "
                          << (writes ? "readonly" : "writeonly");
      error.attachNote(root.global.getLoc()) << "declared here";
      return error;
    }
    return success();
  }

  Values withElement(Emitter &emit, Value memref, ValueRange indices,
                     function_ref<Values(Value)> body) {
    const View &view = views.at(memref);
    return forRoot(emit, view, [&](Root root) {
      if (GlobalOp twin = twins.lookup(root.global))
        root.global = twin;
      return body(getElementPointer(emit, view, root, indices));
    });
  }

  Value load(Emitter &emit, Value memref, ValueRange indices) {
    Type type = cast<MemRefType>(memref.getType()).getElementType();
    return withElement(emit, memref, indices, [&](Value pointer) -> Values {
      return {emit.reinterpret(emit.load(pointer), type)};
    })[0];
  }

  void store(Emitter &emit, Value value, Value memref, ValueRange indices) {
    withElement(emit, memref, indices, [&](Value pointer) -> Values {
      Type stored = cast<PointerType>(pointer.getType()).getPointee();
      emit.store(emit.reinterpret(value, stored), pointer);
      return {};
    });
  }

  LogicalResult rewrite(Emitter &emit, memref::LoadOp op) {
    op.replaceAllUsesWith(load(emit, op.getMemref(), op.getIndices()));
    return verifyAccess(op, op.getMemref(), false);
  }

  LogicalResult rewrite(Emitter &emit, memref::StoreOp op) {
    store(emit, op.getValue(), op.getMemref(), op.getIndices());
    return verifyAccess(op, op.getMemref(), true);
  }

  void copy(Emitter &emit, memref::CopyOp op, Values indices) {
    ArrayRef<Value> sizes = views.at(op.getSource()).getSizes();
    if (indices.size() == sizes.size())
      return store(emit, load(emit, op.getSource(), indices), op.getTarget(),
                   indices);
    Value end = sizes[indices.size()];
    indices.emplace_back();
    emit.forEach(emit.index(0), end, emit.index(1), [&](Value index) {
      indices.back() = index;
      copy(emit, op, indices);
    });
  }

  LogicalResult rewrite(Emitter &emit, memref::CopyOp op) {
    copy(emit, op, {});
    return failure(failed(verifyAccess(op, op.getSource(), false)) ||
                   failed(verifyAccess(op, op.getTarget(), true)));
  }

  LogicalResult rewriteAtomic(Emitter &emit, Operation *op, Value memref,
                              ValueRange indices) {
    Type type = op->getResult(0).getType();
    if (!type.isIndex() &&
        (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() < 32))
      return op->emitError() << "Vulkan has no atomics on " << type;
    op->replaceAllUsesWith(
        withElement(emit, memref, indices, [&](Value pointer) -> Values {
          return {emitAtomic(emit, op, pointer)};
        }));
    return verifyAccess(op, memref, true);
  }

  /// Branches on the root of each view from `next` on, then calls.
  Values dispatch(Emitter &emit, func::CallOp op, SmallVector<View> passed,
                  size_t next, bool &refused) {
    if (next != passed.size())
      return forRoot(emit, View(passed[next]), [&](const Root &root) {
        passed[next].roots.assign(1, root);
        return dispatch(emit, op, passed, next + 1, refused);
      });
    auto callee = globals.getSymbols().lookup<func::FuncOp>(op.getCallee());
    FailureOr<func::CallOp> call = failure();
    if (!refused)
      call = specializer.call(emit, callee, op.getOperands(), passed);
    refused = failed(call);
    return refused ? Values(op.getResults()) : Values(call->getResults());
  }

  LogicalResult rewrite(Emitter &emit, func::CallOp op) {
    SmallVector<View> passed;
    size_t choices = 1;
    for (Value operand : op.getOperands()) {
      if (!carriesMemRef(operand.getType()))
        continue;
      if (!views.contains(operand))
        return op.emitError("cannot pass a pointer to a memref");
      passed.push_back(views.at(operand));
      choices *= passed.back().roots.size();
      if (choices > kMostChoices)
        return op.emitError()
               << "this call chooses among more than the limit of "
               << kMostChoices << " sets of variables at run time";
    }
    bool refused = false;
    Values results = dispatch(emit, op, passed, 0, refused);
    if (!refused)
      op->replaceAllUsesWith(results);
    return failure(refused);
  }

  Globals &globals;
  Specializer &specializer;
  const IntegerTwins &twins;
  DenseMap<Value, View> views;
  /// The variables for the parts of a memref that a variable held.
  DenseMap<Value, Values> slots;
  llvm::EquivalenceClasses<Value> classes;
  DenseMap<Value, SmallVector<Root>> candidates;
};

struct LowerMemRefs : shader::impl::LowerMemRefsBase<LowerMemRefs> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (auto entry : module.getOps<EntryOp>()) {
      if (llvm::any_of(entry.getArgumentTypes(), isMemRef)) {
        entry.emitError("run --shader-lower-interface first");
        return signalPassFailure();
      }
    }
    // An atomic's region is this pass's own to remove, so only the blocks of
    // functions tell whether they are structured.
    bool hasGraph = llvm::any_of(
        module.getOps<FunctionOpInterface>(), [](FunctionOpInterface function) {
          return llvm::hasNItemsOrMore(function.getFunctionBody(), 2);
        });
    if (failed(requireSteps(module, Step::ExpandOps)) ||
        (hasGraph && failed(requireSteps(module, Step::Structurize))))
      return signalPassFailure();
    Globals globals(module);
    if (failed(createMemRefVariables(globals)))
      return signalPassFailure();
    IntegerTwins twins = createIntegerTwins(globals);
    Specializer specializer(globals);
    SmallVector<FunctionOpInterface> templates;
    for (auto function : module.getOps<FunctionOpInterface>()) {
      if (llvm::none_of(function.getArgumentTypes(), isMemRef) &&
          llvm::none_of(function.getResultTypes(), isMemRef))
        specializer.pending.push_back(function);
      else
        templates.push_back(function);
    }
    for (; !specializer.pending.empty(); specializer.pending.pop_front())
      if (failed(FunctionLowering(globals, specializer, twins)
                     .run(specializer.pending.front())))
        return signalPassFailure();
    for (FunctionOpInterface function : templates)
      function.erase();
  }
};
} // namespace
