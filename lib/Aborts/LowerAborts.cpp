#include "ShaderDialect/Aborts/Passes.h"
#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Transforms/Callbacks.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "Stages.h"
#include "Unwinding.h"
#include "llvm/ADT/SetOperations.h"

namespace mlir::shader {
#define GEN_PASS_DEF_LOWERABORTS
#include "ShaderDialect/Aborts/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

/// The word that holds a site has room for this many words of values.
constexpr size_t kMostValueWords = (1U << (32 - FailureState::kSiteBits)) - 1;

AbortStrategy::~AbortStrategy() = default;

/// Leaves shader.abort as the only op that aborts.
static void expandChecks(ModuleOp module) {
  module.walk([](Operation *op) {
    auto assertion = dyn_cast<AssertOp>(op);
    auto check = dyn_cast<CheckIndexOp>(op);
    if (!assertion && !check)
      return;
    Emitter emit(op);
    Value fails = check ? emit.atMost(check.getLength(), check.getIndex())
                        : emit.negate(assertion.getCondition());
    emit.ifThen(fails, [&] {
      if (assertion)
        AbortOp::create(emit, assertion.getMessage(), assertion.getValues());
      else
        AbortOp::create(emit,
                        "index {} is out of bounds for " +
                            report::escapeMessage(check.getSubject()) +
                            " of length {:u}",
                        op->getOperands());
    });
    op->erase();
  });
}

static LogicalResult verifyCallbacks(Globals &globals) {
  DenseSet<Operation *> callbacks =
      findCallbacks(globals.getModule(), globals.getSymbols());
  if (callbacks.empty())
    return success();
  WalkResult result = globals.getModule().walk([&](AbortOp abort)
                                                   -> WalkResult {
    if (!callbacks.contains(abort->getParentOfType<func::FuncOp>()))
      return WalkResult::advance();
    return emitError(
        abort.getLoc(),
        "a function that a cooperative-matrix instruction calls cannot abort");
  });
  return failure(result.wasInterrupted());
}

static void assumeNoAborts(ModuleOp module) {
  module.walk([](Operation *op) {
    if (isa<AbortOp>(op)) {
      Emitter emit(op);
      TerminateOp::create(emit, Opcode::Unreachable);
    }
    if (isa<AbortOp, AssertOp, CheckIndexOp, PrintOp>(op))
      op->erase();
  });
}

namespace {
class ModuleLowering {
public:
  ModuleLowering(Globals &globals, AbortStrategy &strategy, bool markFragments)
      : globals(globals), strategy(strategy), graph(globals.getModule()),
        mayAbort(graph.findUsers(llvm::IsaPred<AbortOp>)),
        prints(graph.findUsers(llvm::IsaPred<PrintOp>)),
        collective(graph.findUsers(isCollective)),
        goOn(findFunctionsThatGoOn(graph)), sites(graph, mayAbort),
        state(globals, sites, strategy.needsDetails()),
        workgroup(globals, state),
        stages(globals, state, workgroup, markFragments),
        entries(globals.getModule().getOps<EntryOp>()) {}

  LogicalResult run() {
    if (strategy.needsDetails() &&
        (failed(verifyLimits()) ||
         failed(strategy.prepare(globals, sites.table))))
      return failure();
    if (sites.table.sites.empty())
      return success();
    stages.findWrittenOutputs();
    findRoles();
    for (FunctionOpInterface function : graph.getCalleesFirst())
      recordFailures(function);
    for (EntryOp entry : entries) {
      Block *part = findFailingPart(entry);
      starts[entry] = {part, findFirstBarrier(*part, /*mayFailBefore=*/false)};
    }
    if (failed(unwind()))
      return failure();
    raiseFailures();
    lowerPrints();
    for (EntryOp entry : entries)
      if (failed(wrap(entry)))
        return failure();
    for (auto function : globals.getModule().getOps<FunctionOpInterface>()) {
      repairDominance(function);
      simplifyStructure(function);
      promoteVariables(function);
      foldFunction(function, globals.getSymbols());
    }
    return success();
  }

private:
  LogicalResult verifyLimits() {
    if (sites.table.sites.size() >> FailureState::kSiteBits)
      return emitError(globals.getModule().getLoc())
             << "the module has more than the limit of "
             << (1U << FailureState::kSiteBits) - 1
             << " aborts, checks and prints";
    WalkResult result =
        globals.getModule().walk([&](Operation *op) -> WalkResult {
          auto site = sites.indexOf.find(op);
          if (site == sites.indexOf.end() ||
              countWords(sites.table.sites[site->second]) <= kMostValueWords)
            return WalkResult::advance();
          return op->emitError()
                 << "the values of a message take more than the limit of "
                 << kMostValueWords << " words";
        });
    return failure(result.wasInterrupted());
  }

  void findRoles() {
    DenseSet<Operation *> failing;
    for (EntryOp entry : entries) {
      if (!mayAbort.contains(entry))
        continue;
      SmallVector<FunctionOpInterface> reached = graph.findReachable(entry);
      failing.insert_range(reached);
      if (!entry.hasWorkgroups())
        fixedBarriers.insert_range(reached);
    }
    llvm::set_intersect(goOn, failing);
    for (EntryOp entry : entries) {
      if (llvm::none_of(graph.findReachable(entry), [&](Operation *function) {
            return failing.contains(function);
          }))
        continue;
      affected.insert(entry);
      stages.deferCounts(entry, graph);
    }
  }

  /// Under `exit`, an abort in a plain entry point is just a return.
  bool needsRecord(FunctionOpInterface function) const {
    auto entry = dyn_cast<EntryOp>(*function);
    return !entry || strategy.needsDetails() || collective.contains(entry) ||
           StageLowering::hasEpilogue(entry.getStage());
  }

  /// Runs `body` after `call` if the invocation failed inside it. It may have
  /// failed before, where it does not return at once.
  void ifFailedIn(func::CallOp call, Emitter &emit, function_ref<void()> body) {
    emit.setInsertionPoint(call);
    Value before = state.loadSite(emit);
    emit.setInsertionPointAfter(call);
    emit.ifThen(emit.unequal(state.loadSite(emit), before), body);
  }

  void recordFailures(FunctionOpInterface function) {
    bool goesOn = goOn.contains(function);
    if (needsRecord(function)) {
      function.walk([&](AbortOp abort) {
        Emitter emit(abort);
        if (goesOn)
          emit.ifThen(state.isAlive(emit), [&] { state.record(emit, abort); });
        else {
          state.record(emit, abort);
          records[function].push_back(abort->getPrevNode());
        }
      });
    }
    for (func::CallOp call : graph.getCallsIn(function)) {
      func::FuncOp callee = graph.getCallee(call);
      if (goesOn || !mayAbort.contains(callee) || collective.contains(callee))
        continue;
      Emitter emit(call);
      emit.setInsertionPointAfter(call);
      emit.ifThen(state.hasFailed(emit), [&] {
        state.recordCall(emit, call);
        AbortOp::create(emit, "", ValueRange());
      });
    }
  }

  /// A call that a failed invocation may enter, or that may stop one that has
  /// not failed.
  void finishCall(func::CallOp call, bool mayStop, bool returnsAtOnce) {
    Emitter emit(call);
    emit.setInsertionPointAfter(call);
    if (state.changesPath(call))
      ifFailedIn(call, emit, [&] { state.recordCall(emit, call); });
    if (mayStop)
      state.leaveIfStopped(emit);
    if (returnsAtOnce && mayAbort.contains(graph.getCallee(call)))
      emit.ifThen(state.hasFailed(emit), [&] { leaveFunction(emit); });
  }

  LogicalResult unwind() {
    std::optional<Skeleton> skeleton;
    if (llvm::any_of(entries, [&](EntryOp entry) {
          return collective.contains(entry) && mayAbort.contains(entry);
        }))
      skeleton.emplace(graph, globals.getSymbols(), collective, fixedBarriers);
    DenseSet<Operation *> stopping = graph.findUsers(
        [&](Operation *op) { return isa<scf::WhileOp, TerminateOp>(op); });
    for (FunctionOpInterface function : graph.getCalleesFirst()) {
      bool goesOn = goOn.contains(function);
      bool isWalked = skeleton && skeleton->isWalked(function);
      bool hasFlags = !fixedBarriers.contains(function);
      if (goesOn)
        goOnWithoutEffects(function, state);
      else if (!isWalked)
        unwindByReturning(function);
      else if (failed(unwindToBarrier(function, *skeleton, state,
                                      hasFlags ? &workgroup : nullptr)))
        return failure();
      if (isWalked && hasFlags)
        polling.insert(function);
      for (func::CallOp call : graph.getCallsIn(function)) {
        func::FuncOp callee = graph.getCallee(call);
        if (polling.contains(callee))
          polling.insert(function);
        if (goesOn)
          finishCall(call, stopping.contains(callee), false);
        else if (collective.contains(callee))
          finishCall(call, polling.contains(callee), !isWalked);
      }
    }
    return success();
  }

  /// Whether `op` holds or calls one of `Ops`, as `functions` do.
  template <typename... Ops>
  bool reaches(Operation *op, const DenseSet<Operation *> &functions) const {
    return op
        ->walk([&](Operation *inner) {
          auto call = dyn_cast<func::CallOp>(inner);
          return WalkResult(
              failure(isa<Ops...>(inner) ||
                      (call && functions.contains(graph.getCallee(call)))));
        })
        .wasInterrupted();
  }

  /// The first barrier of `block`, if every way through it comes there.
  BarrierOp findFirstBarrier(Block &block, bool mayFailBefore) const {
    for (Operation &op : block) {
      if (auto barrier = dyn_cast<BarrierOp>(op))
        return barrier;
      if (reaches<LeaveOp, BreakOp, TerminateOp>(&op,
                                                 DenseSet<Operation *>()) ||
          (!mayFailBefore && (reaches<AbortOp>(&op, mayAbort) ||
                              reaches<BarrierOp>(&op, collective))))
        break;
    }
    return {};
  }

  /// Where the workgroup's words are cleared. If all that can fail is in one
  /// arm of a last branch, as in a versioned body, the other arm need not pay.
  /// A barrier in the arm shows that the whole workgroup takes it.
  Block *findFailingPart(EntryOp entry) const {
    Block &body = entry.front();
    auto fails = [&](Operation &op) { return reaches<AbortOp>(&op, mayAbort); };
    auto branch = dyn_cast_if_present<scf::IfOp>(body.back().getPrevNode());
    if (!branch || !branch.elseBlock() || entry.getStage() != Stage::Compute ||
        llvm::count_if(body, fails) != 1 ||
        llvm::any_of(*branch.thenBlock(), fails) ||
        !findFirstBarrier(*branch.elseBlock(), /*mayFailBefore=*/true))
      return &body;
    return branch.elseBlock();
  }

  /// Makes each failure that a barrier may wait for known to the workgroup.
  void raiseFailures() {
    for (EntryOp entry : entries) {
      if (!polling.contains(entry))
        continue;
      for (FunctionOpInterface function : graph.findReachable(entry)) {
        if (!raising.insert(function).second)
          continue;
        for (Operation *record : records.lookup(function)) {
          Emitter emit(record->getNextNode());
          workgroup.raise(emit);
        }
      }
    }
  }

  GlobalOp getIdentity(size_t word) {
    return state.get("invocation" + Twine(word),
                     IntegerType::get(globals.getModule().getContext(), 32));
  }

  void lowerPrints() {
    globals.getModule().walk([&](PrintOp print) {
      if (strategy.needsDetails() && sites.indexOf.contains(print)) {
        Emitter emit(print);
        uint32_t index = sites.indexOf.at(print);
        Event event;
        event.site = emit.i32(index + 1);
        for (size_t word : llvm::seq<size_t>(3))
          event.invocation.push_back(emit.load(getIdentity(word)));
        event.model = emit.load(getIdentity(3));
        event.words = packWords(emit, print.getValues());
        event.wordCount = emit.i32(static_cast<int64_t>(event.words.size()));
        strategy.emitPrint(emit, index, event);
      }
      print.erase();
    });
  }

  /// Moves the body into a function, so that every return reaches the code that
  /// follows its call.
  void outlineBody(Emitter &emit, EntryOp entry) {
    func::FuncOp body = globals.createFunction(
        entry.getLoc(), (getFunctionName(entry) + "_body").str(), {}, {});
    Block &block = entry.front();
    body.front().getOperations().splice(body.front().end(),
                                        block.getOperations(), block.begin(),
                                        block.back().getIterator());
    emit.setInsertionPointToEnd(&body.front());
    func::ReturnOp::create(emit);
    emit.setInsertionPointToStart(&block);
    func::CallOp::create(emit, body, ValueRange());
  }

  LogicalResult wrap(EntryOp entry) {
    Emitter emit(entry.getLoc(), entry.getContext());
    Stage stage = entry.getStage();
    bool aborts = mayAbort.contains(entry);
    bool reports = aborts && strategy.needsDetails();
    bool hasEpilogue =
        affected.contains(entry) && StageLowering::hasEpilogue(stage);
    if (reports || hasEpilogue)
      outlineBody(emit, entry);
    bool raises =
        !raising.empty() &&
        llvm::any_of(graph.findReachable(entry), [&](Operation *function) {
          return raising.contains(function) &&
                 (function == entry || records.contains(function));
        });
    if (reports) {
      Value hasFailed = state.hasFailed(emit);
      if (raises)
        hasFailed =
            emit.both(hasFailed, emit.negate(workgroup.isSuperseded(emit)));
      emit.ifThen(hasFailed, [&] {
        Event event;
        state.read(emit, event);
        identifyInvocation(emit, globals, entry, event);
        strategy.emitAbort(emit, entry, event);
      });
    }
    if (hasEpilogue)
      stages.emitEpilogue(emit, entry);

    emit.setInsertionPointToStart(&entry.front());
    if (aborts)
      stages.emitPrologue(emit, entry);
    if (prints.contains(entry) && strategy.needsDetails()) {
      Event event;
      identifyInvocation(emit, globals, entry, event);
      event.invocation.push_back(event.model);
      for (auto [word, value] : llvm::enumerate(event.invocation))
        emit.store(value, getIdentity(word));
    }
    if (!raises && !(hasEpilogue && StageLowering::pollsAtEnd(stage)))
      return success();
    auto [part, barrier] = starts.lookup(entry);
    emit.setInsertionPointToStart(part);
    return workgroup.initialize(emit, entry, barrier);
  }

  Globals &globals;
  AbortStrategy &strategy;
  shader::CallGraph graph;
  /// Sets of functions. Those that poll may stop a whole workgroup.
  DenseSet<Operation *> mayAbort, prints, collective, goOn, fixedBarriers,
      polling;
  /// The entry points that may abort, or share a function with one that may.
  DenseSet<Operation *> affected;
  /// The functions that tell the workgroup of a failure, and where they do.
  DenseSet<Operation *> raising;
  DenseMap<Operation *, SmallVector<Operation *>> records;
  /// For each entry point, its failing part and a barrier that precedes
  /// failure.
  DenseMap<Operation *, std::pair<Block *, BarrierOp>> starts;
  Sites sites;
  FailureState state;
  Workgroup workgroup;
  StageLowering stages;
  SmallVector<EntryOp> entries;
};

struct LowerAborts : shader::impl::LowerAbortsBase<LowerAborts> {
  using Base::Base;

  explicit LowerAborts(const AbortOptions &options) : custom(options.strategy) {
    mode = options.mode;
    markFragments = options.markFragments;
    if (std::optional<Binding> binding = options.reportBinding)
      reportBinding = std::to_string(binding->first) + ":" +
                      std::to_string(binding->second);
  }

  std::unique_ptr<AbortStrategy> createStrategy() {
    if (custom)
      return custom();
    switch (mode) {
    case AbortMode::Report:
      return createReportStrategy(parseBinding(reportBinding));
    case AbortMode::Printf:
      return createPrintfStrategy();
    case AbortMode::Native:
      return createNativeStrategy();
    default:
      return createExitStrategy();
    }
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireStructured(module)))
      return signalPassFailure();
    if (!reportBinding.empty() && !parseBinding(reportBinding)) {
      emitError(module.getLoc())
          << "'" << reportBinding << "' is not SET:BINDING";
      return signalPassFailure();
    }
    if (mode == AbortMode::Assume && !custom)
      return assumeNoAborts(module);
    eraseUnreachableFunctions(module);
    expandChecks(module);
    Globals globals(module);
    if (module.walk([](AbortOp) { return WalkResult::interrupt(); })
            .wasInterrupted()) {
      if (failed(verifyCallbacks(globals)))
        return signalPassFailure();
      separateStages(globals);
    }
    std::unique_ptr<AbortStrategy> strategy = createStrategy();
    if (!strategy)
      emitError(module.getLoc(), "the factory of the abort strategy gave none");
    if (!strategy ||
        failed(ModuleLowering(globals, *strategy, markFragments).run()))
      signalPassFailure();
  }

  std::function<std::unique_ptr<AbortStrategy>()> custom;
};

struct ExitStrategy : AbortStrategy {
  bool needsDetails() const override { return false; }
  LogicalResult prepare(Globals &, report::SiteTable &) override {
    return success();
  }
  void emitAbort(Emitter &, EntryOp, const Event &) override {}
  void emitPrint(Emitter &, size_t, const Event &) override {}
};
} // namespace

std::unique_ptr<AbortStrategy> mlir::shader::createExitStrategy() {
  return std::make_unique<ExitStrategy>();
}

std::unique_ptr<Pass>
mlir::shader::createLowerAborts(const AbortOptions &options) {
  return std::make_unique<LowerAborts>(options);
}
