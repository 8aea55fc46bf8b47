#include "Channel/HostChannel.h"
#include "FailureLog.h"
#include "HardenLoads.h"
#include "ShaderDialect/Aborts/Passes.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/RequireSteps.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "Stages.h"
#include "Subgroups.h"
#include "Together.h"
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
                        : emit.bitNot(assertion.getCondition());
    emit.ifThen(fails, [&] {
      if (assertion)
        AbortOp::create(emit, assertion.getMessage(), assertion.getValues());
      else
        AbortOp::create(emit, getIndexMessage(check.getSubject()),
                        op->getOperands());
      setFindingKind(&emit.getBlock()->front(), getFindingKind(op));
    });
    op->erase();
  });
}

static LogicalResult verifyCallbacks(Globals &globals) {
  DenseSet<Operation *> callbacks =
      shader::CallGraph(globals.getModule()).getCallbacks();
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
    // With no aborts, every invocation brings the same value to a reduction.
    bool reduces = isWorkgroupReduction(op);
    if (reduces)
      op->replaceAllUsesWith(op->getOperands());
    if (reduces || isa<AbortOp, AssertOp, CheckIndexOp, PrintOp>(op))
      op->erase();
  });
}

namespace {
class ModuleLowering {
public:
  ModuleLowering(Globals &globals, AbortStrategy &strategy, bool markFragments,
                 DenseMap<Operation *, Room> rooms)
      : globals(globals), strategy(strategy), graph(globals.getModule()),
        mayAbort(graph.findUsers(llvm::IsaPred<AbortOp>)),
        prints(graph.findUsers(llvm::IsaPred<PrintOp>)),
        collective(graph.findUsers(isCollective)),
        reducing(graph.findUsers(isWorkgroupReduction)),
        needSubgroups(graph.findUsers(needsWholeSubgroup)),
        goOn(findFunctionsThatGoOn(graph)), shortages(graph, rooms),
        sites(graph, mayAbort), state(globals, sites, strategy.needsDetails()),
        log(globals, graph, sites, state, strategy), rooms(std::move(rooms)),
        subgroups(state), stages(globals, state, markFragments),
        entries(globals.getModule().getOps<EntryOp>()) {}

  LogicalResult run() {
    if (strategy.needsDetails() &&
        (failed(verifyLimits()) || failed(log.numberPlaces()) ||
         failed(strategy.prepare(globals, sites.table))))
      return failure();
    if (sites.table.sites.empty() && reducing.empty())
      return success();
    stages.findWrittenOutputs();
    findRoles();
    findWorkgroups();
    bool isTogether = (!collective.empty() || !needSubgroups.empty()) &&
                      goOn.empty() &&
                      failsTogether(graph, globals.getSymbols());
    if (isTogether)
      collective.clear();
    else
      guardSubgroups();
    for (FunctionOpInterface function : graph.getCalleesFirst())
      recordFailures(function);
    for (EntryOp entry : entries) {
      if (reducing.contains(entry)) {
        starts[entry] = {&entry.front(), BarrierOp()};
        continue;
      }
      Block *part = findFailingPart(entry);
      starts[entry] = {part, findFirstBarrier(*part, /*mayFailBefore=*/false)};
    }
    if (failed(unwind()))
      return failure();
    for (Operation *function : graph.getCalleesFirst())
      if (reducing.contains(function) &&
          failed(lowerReductions(function, owners.at(function).workgroup,
                                 isTogether ? nullptr : &state)))
        return failure();
    raiseFailures();
    lowerPrints();
    log.lowerChecks(goOn);
    for (EntryOp entry : entries)
      wrap(entry);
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
    for (EntryOp entry : entries) {
      if (!mayAbort.contains(entry))
        continue;
      SmallVector<FunctionOpInterface> reached = graph.findReachable(entry);
      failing.insert_range(reached);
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

  /// Chooses for each function how its workgroup communicates failures.
  void findWorkgroups() {
    workgroups.push_back(createWorkgroup(globals, state, Room()));
    for (EntryOp entry : entries) {
      Room room = rooms.lookup(entry);
      Workgroup *workgroup = workgroups.front().get();
      if (room.kind != Room::Kind::Beside) {
        workgroups.push_back(
            room.isBorrowed()
                ? createBorrowedWorkgroup(globals, state, entry, room)
                : createWorkgroup(globals, state, room));
        workgroup = workgroups.back().get();
      }
      for (Operation *function : graph.findReachable(entry))
        owners[function] = {entry.getStage(),
                            entry.hasWorkgroups() ? workgroup : nullptr};
    }
  }

  /// Whether `op` is an abort, or a call that may end in one.
  bool isFailure(Operation *op) const {
    auto call = dyn_cast<func::CallOp>(op);
    return call ? mayAbort.contains(graph.getCallee(call)) : isa<AbortOp>(op);
  }

  void guardSubgroups() {
    auto fails = [&](Operation *op) { return isFailure(op); };
    for (FunctionOpInterface function : graph.getCalleesFirst())
      if (needSubgroups.contains(function) && failing.contains(function))
        subgroups.guard(function,
                        {goOn.contains(function),
                         !shortages.passing.contains(function), fails});
    if (subgroups.hasGuards())
      mayAbort = graph.findUsers(llvm::IsaPred<AbortOp>);
  }

  /// Whether an abort in `function` must record its failure. Under `exit`, an
  /// abort in an entry point with no barriers, derivatives or epilogue is just
  /// a return.
  bool needsRecord(FunctionOpInterface function) const {
    auto entry = dyn_cast<EntryOp>(*function);
    return !entry || strategy.needsDetails() || collective.contains(entry) ||
           goOn.contains(entry) || StageLowering::hasEpilogue(entry.getStage());
  }

  /// Runs `body` after `call` if the invocation failed inside the call. An
  /// invocation that does not return at once may have failed before the call,
  /// so this compares the site before and after.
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
        auto record = [&] {
          if (!sites.indexOf.contains(abort))
            return state.recordStop(emit);
          records[function].push_back(state.record(emit, abort));
        };
        if (goesOn)
          emit.ifThen(state.isAlive(emit), record);
        else
          record();
      });
    }
    for (func::CallOp call : graph.getCallsIn(function)) {
      func::FuncOp callee = graph.getCallee(call);
      if (!mayAbort.contains(callee) || collective.contains(callee))
        continue;
      Emitter emit(call);
      emit.setInsertionPointAfter(call);
      // The skeleton needs to see the failure even if the invocation goes on.
      if (goesOn) {
        AbortOp::create(emit, "", ValueRange());
        continue;
      }
      emit.ifThen(state.hasFailed(emit), [&] {
        state.recordCall(emit, call);
        AbortOp::create(emit, "", ValueRange());
      });
    }
  }

  /// Adds the code after a call that a failed invocation may enter, or in which
  /// a live invocation may be stopped.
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
      skeleton.emplace(graph, globals.getSymbols(), collective, shortages);
    DenseSet<Operation *> stopping = graph.findUsers([&](Operation *op) {
      return isa<TerminateOp>(op) && getOpcode(op) != Opcode::Unreachable;
    });
    for (FunctionOpInterface function : graph.getCalleesFirst()) {
      bool goesOn = goOn.contains(function);
      bool isWalked = skeleton && skeleton->isWalked(function);
      auto [stage, workgroup] = owners.at(function);
      SmallVector<Operation *> ownOps;
      if (goesOn)
        function.walk([&](Operation *op) { ownOps.push_back(op); });
      if (isWalked && failed(unwindToBarrier(function, *skeleton, state,
                                             workgroup, goesOn)))
        return failure();
      if (goesOn)
        goOnWithoutEffects(ownOps, stage, skeleton ? &*skeleton : nullptr,
                           state);
      else if (!isWalked)
        unwindByReturning(function);
      if (isWalked && workgroup)
        polling.insert(function);
      for (func::CallOp call : graph.getCallsIn(function)) {
        func::FuncOp callee = graph.getCallee(call);
        if (polling.contains(callee))
          polling.insert(function);
        if (goesOn)
          finishCall(call,
                     stopping.contains(callee) || polling.contains(callee),
                     false);
        else if (collective.contains(callee))
          finishCall(call, polling.contains(callee), !isWalked);
      }
    }
    if (!polling.empty())
      globals.addString(kCheckedBarriers);
    return success();
  }

  /// Whether `op` holds a call of one of `functions`, or an op that `matches`.
  bool reaches(Operation *op, const DenseSet<Operation *> &functions,
               function_ref<bool(Operation *)> matches = nullptr) const {
    return op
        ->walk([&](Operation *inner) {
          auto call = dyn_cast<func::CallOp>(inner);
          return WalkResult(
              failure(call ? functions.contains(graph.getCallee(call))
                           : matches && matches(inner)));
        })
        .wasInterrupted();
  }

  bool mayFail(Operation &op) const {
    return reaches(&op, mayAbort, llvm::IsaPred<AbortOp>);
  }

  /// The first barrier of `block`, if every path through `block` reaches it.
  BarrierOp findFirstBarrier(Block &block, bool mayFailBefore) const {
    for (Operation &op : block) {
      if (auto barrier = dyn_cast<BarrierOp>(op))
        return barrier;
      if (reaches(&op, {}, llvm::IsaPred<LeaveOp, BreakOp, TerminateOp>) ||
          (!mayFailBefore &&
           (mayFail(op) || reaches(&op, collective, isCollective))))
        break;
    }
    return {};
  }

  /// The block at whose start the status words are cleared. If the body is
  /// versioned and only its checked copy uses the words, the unchecked copy
  /// need not clear them.
  Block *findFailingPart(EntryOp entry) const {
    Block &body = entry.front();
    if (entry.getStage() != Stage::Compute)
      return &body;
    // A callee with barriers may read the status words even if it cannot fail
    // here, since another caller may fail.
    auto mayLook = [&](Operation &op) {
      return mayFail(op) || reaches(&op, collective);
    };
    auto first = llvm::find_if(body, mayLook);
    auto branch = first == body.end() ? nullptr : dyn_cast<scf::IfOp>(*first);
    if (!branch || !branch.elseBlock() ||
        !getDialect(branch).getVersionedAttrHelper().isAttrPresent(branch) ||
        llvm::any_of(*branch.thenBlock(), mayLook) ||
        std::any_of(std::next(first), body.end(),
                    [&](Operation &op) {
                      return mayLook(op) ||
                             reaches(&op, collective, isCollective);
                    }) ||
        !findFirstBarrier(*branch.elseBlock(), /*mayFailBefore=*/true))
      return &body;
    return branch.elseBlock();
  }

  /// Tells the workgroup of each failure that a barrier may follow.
  void raiseFailures() {
    for (EntryOp entry : entries) {
      if (!polling.contains(entry))
        continue;
      if (shortages.passing.contains(entry))
        emitWarning(entry.getLoc())
            << "'" << getFunctionName(entry) << "' uses "
            << rooms.at(entry).bytes
            << " bytes of workgroup memory, which leaves no room for the "
            << Room::kBytes
            << " that stop a workgroup after an abort; an invocation that "
               "aborts will pass its barriers without effect, and the others "
               "will go on";
      for (FunctionOpInterface function : graph.findReachable(entry)) {
        if (!raising.insert(function).second)
          continue;
        for (ArrayRef<StoreOp> stores : records.lookup(function))
          raiseAfter(stores, *owners.at(function).workgroup);
      }
    }
  }

  /// Replaces the `stores` that record a failure by one call, which also tells
  /// the workgroup. That halves the code at each check.
  void raiseAfter(ArrayRef<StoreOp> stores, Workgroup &workgroup) {
    constexpr size_t kMostArguments = 64;
    Emitter emit(stores.back()->getNextNode());
    if (stores.size() > kMostArguments)
      return workgroup.raise(emit);
    auto values = llvm::map_to_vector(
        stores, [](StoreOp store) -> Value { return store.getValue(); });
    func::FuncOp &recorder = recorders[{&workgroup, stores.size()}];
    if (!recorder) {
      Emitter inner(emit.getUnknownLoc(), emit.getContext());
      recorder = globals.createFunction(inner.getLoc(), "shader_fail",
                                        ValueRange(values).getTypes(), {});
      inner.setInsertionPointToStart(&recorder.front());
      for (auto [store, value] : llvm::zip(stores, recorder.getArguments()))
        inner.store(
            value,
            inner.clone(*store->getOperand(1).getDefiningOp())->getResult(0));
      workgroup.raise(inner);
      func::ReturnOp::create(inner);
    }
    func::CallOp::create(emit, recorder, values);
    for (StoreOp store : stores)
      store.erase();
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

  void wrap(EntryOp entry) {
    Emitter emit(entry.getLoc(), entry.getContext());
    Stage stage = entry.getStage();
    bool aborts = mayAbort.contains(entry);
    bool reports = aborts && strategy.needsDetails();
    bool hasEpilogue =
        affected.contains(entry) && StageLowering::hasEpilogue(stage);
    if (reports || hasEpilogue || log.isUsedBy(entry))
      outlineBody(emit, entry);
    log.emitEpilogue(emit, entry);
    bool raises =
        !raising.empty() &&
        llvm::any_of(graph.findReachable(entry), [&](Operation *function) {
          return raising.contains(function) &&
                 (function == entry || records.contains(function));
        });
    bool guardsSubgroups =
        subgroups.hasGuards() &&
        llvm::any_of(graph.findReachable(entry), [&](Operation *function) {
          return subgroups.isGuarded(function);
        });
    Workgroup *workgroup = owners.at(entry).workgroup;
    if (reports) {
      Value hasFailed = state.hasFailed(emit);
      if (raises || guardsSubgroups || reducing.contains(entry))
        hasFailed = emit.bitAnd(
            hasFailed, emit.bitNot(emit.load(state.getSuperseded(emit))));
      emit.ifThen(hasFailed, [&] {
        Event event;
        state.read(emit, event);
        for (Operation *function : graph.findReachable(entry))
          if (auto number = sites.numberOf.find(function);
              number != sites.numberOf.end())
            event.functions.push_back(number->second);
        llvm::sort(event.functions);
        event.earlier = log.loadEarlier(emit);
        identifyInvocation(emit, globals, entry, event);
        strategy.emitAbort(emit, entry, event);
      });
    }
    if (hasEpilogue)
      stages.emitEpilogue(emit, entry, workgroup);

    emit.setInsertionPointToStart(&entry.front());
    log.emitPrologue(emit, entry);
    if (aborts)
      stages.emitPrologue(emit, entry);
    if (guardsSubgroups)
      subgroups.initialize(emit);
    if (prints.contains(entry) && strategy.needsDetails()) {
      Event event;
      identifyInvocation(emit, globals, entry, event);
      event.invocation.push_back(event.model);
      for (auto [word, value] : llvm::enumerate(event.invocation))
        emit.store(value, getIdentity(word));
    }
    if (!raises && !reducing.contains(entry) &&
        !(hasEpilogue && StageLowering::pollsAtEnd(stage)))
      return;
    auto [part, barrier] = starts.lookup(entry);
    emit.setInsertionPointToStart(part);
    workgroup->initialize(emit, entry, barrier);
  }

  Globals &globals;
  AbortStrategy &strategy;
  shader::CallGraph graph;
  /// Sets of functions. Those in `polling` may stop the whole workgroup.
  DenseSet<Operation *> mayAbort, prints, collective, reducing, needSubgroups,
      goOn, polling;
  /// The functions of the entry points that may abort.
  DenseSet<Operation *> failing;
  Shortages shortages;
  /// The entry points that may abort, or share a function with one that may.
  DenseSet<Operation *> affected;
  /// The functions that tell the workgroup of a failure, and where they do.
  DenseSet<Operation *> raising;
  DenseMap<Operation *, SmallVector<SmallVector<StoreOp>, 0>> records;
  DenseMap<std::pair<Workgroup *, size_t>, func::FuncOp> recorders;
  /// For each entry point, the result of findFailingPart, and a barrier in that
  /// block that runs before anything can fail, or null.
  DenseMap<Operation *, std::pair<Block *, BarrierOp>> starts;
  Sites sites;
  FailureState state;
  FailureLog log;
  DenseMap<Operation *, Room> rooms;
  SmallVector<std::unique_ptr<Workgroup>> workgroups;
  /// What the entry points that reach a function have in common. A stage
  /// without workgroup memory has no workgroup.
  struct Owner {
    Stage stage;
    Workgroup *workgroup;
  };
  DenseMap<Operation *, Owner> owners;
  Subgroups subgroups;
  StageLowering stages;
  SmallVector<EntryOp> entries;
};

struct LowerAborts : shader::impl::LowerAbortsBase<LowerAborts> {
  using Base::Base;

  explicit LowerAborts(const AbortOptions &options)
      : custom(options.strategy), given(options) {
    mode = options.mode;
    markFragments = options.markFragments;
    pushedRooms = options.pushedRooms;
    if (options.workgroupMemoryLimit)
      workgroupMemoryLimit = *options.workgroupMemoryLimit;
    if (std::optional<Binding> binding = options.reportBinding)
      reportBinding = std::to_string(binding->first) + ":" +
                      std::to_string(binding->second);
  }

  std::unique_ptr<AbortStrategy> createStrategy(HostChannel &channel) {
    if (custom)
      return custom();
    switch (mode) {
    case AbortMode::Report:
      return createReportStrategy(channel, given);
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
    // A cf.assert or a discard would go unseen.
    if (failed(requireSteps(module, {Step::ExpandOps, Step::Structurize,
                                     Step::LowerGraphicsOps})))
      return signalPassFailure();
    if (!reportBinding.empty() && !parseBinding(reportBinding)) {
      emitError(module.getLoc())
          << "'" << reportBinding << "' is not SET:BINDING";
      return signalPassFailure();
    }
    given.reportBinding = parseBinding(reportBinding);
    given.pushedRooms = pushedRooms;
    if (!reportAddress.empty() &&
        !(given.reportAddress = parseReportAddress(reportAddress))) {
      emitError(module.getLoc())
          << "'" << reportAddress << "' is not push:OFFSET or spec:ID";
      return signalPassFailure();
    }
    bool assumes = mode == AbortMode::Assume && !custom;
    if (!assumes)
      eraseUnreachableFunctions(module);
    Globals globals(module);
    std::unique_ptr<HostChannel> channel = createHostChannel(globals, given);
    if (failed(lowerHostTables(globals, *channel)))
      return signalPassFailure();
    if (assumes) {
      detachExpectations(module, /*reports=*/false);
      assumeNoAborts(module);
    }
    if ((!assumes && failed(lower(globals, *channel))) ||
        failed(channel->finish()))
      return signalPassFailure();
    hardenMadeUpAddresses(module);
  }

  LogicalResult lower(Globals &globals, HostChannel &channel) {
    ModuleOp module = globals.getModule();
    expandChecks(module);
    DenseMap<Operation *, Room> rooms;
    bool aborts = module
                      .walk([](Operation *op) {
                        return WalkResult(failure(isa<AbortOp>(op) ||
                                                  isWorkgroupReduction(op)));
                      })
                      .wasInterrupted();
    if (aborts) {
      if (failed(verifyCallbacks(globals)))
        return failure();
      std::optional<uint64_t> limit;
      if (workgroupMemoryLimit >= 0)
        limit = workgroupMemoryLimit;
      auto found =
          findRooms(shader::CallGraph(module), globals.getSymbols(), limit);
      if (failed(found))
        return failure();
      rooms = std::move(*found);
      separateEntries(globals, rooms);
      keepVotersTogether(globals, rooms);
    }
    std::unique_ptr<AbortStrategy> strategy = createStrategy(channel);
    if (!strategy)
      return emitError(module.getLoc(),
                       "the factory of the abort strategy gave none");
    detachExpectations(module, strategy->needsDetails());
    if (failed(
            ModuleLowering(globals, *strategy, markFragments, std::move(rooms))
                .run()))
      return failure();
    if (aborts)
      hardenLoadsAfterLoops(module);
    return success();
  }

  std::function<std::unique_ptr<AbortStrategy>()> custom;
  AbortOptions given;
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
