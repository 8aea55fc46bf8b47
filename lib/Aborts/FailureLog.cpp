#include "FailureLog.h"
#include "Stages.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::shader;
using Values = Emitter::Values;

constexpr uint64_t kMostPlaces = 1 << 16;
/// A row holds an index with its length.
constexpr uint64_t kLogRows = 64;
/// NVIDIA's driver keeps a shorter log in registers, so that fewer invocations
/// fit on the device.
constexpr uint32_t kLeastLogWords = 64;
/// Past this, a note takes its words as one array.
constexpr size_t kMostParameters = 64;
/// A group keeps the values of its checks in registers until its end.
constexpr size_t kLargestGroup = 8;
/// The first word of an entry holds the place in this many low bits, and the
/// number of words of values in the rest.
constexpr uint32_t kPlaceBits = FailureState::kSiteBits;

void mlir::shader::detachExpectations(ModuleOp module, bool reports) {
  std::optional<DenseSet<Operation *>> reached;
  module.walk([&](ExpectOp check) {
    if (!reached)
      reached = CallGraph(module).findUsers(llvm::IsaPred<ExpectOp>);
    check.replaceAllUsesWith(check.getCondition());
    if (!reports || check.getSilent() ||
        !reached->contains(check->getParentOfType<FunctionOpInterface>()))
      check.erase();
  });
}

/// Whether the invocation's stores may have no effect after `op`.
static bool mayEndInvocation(Operation *op) {
  Opcode opcode = getOpcode(op);
  return isa<TerminateOp>(op)
             ? opcode != Opcode::Unreachable
             : isOneOf(opcode, Opcode::DemoteToHelperInvocation,
                       Opcode::ReportIntersectionKHR,
                       Opcode::IgnoreIntersectionNV, Opcode::TerminateRayNV);
}

LogicalResult FailureLog::numberPlaces() {
  for (const report::Site &site : sites.table.sites)
    if (site.goesOn)
      mostValues = std::max<uint32_t>(mostValues, countWords(site));
  rowWords = std::clamp(1 + mostValues, 2U, 4U);
  DenseMap<uint32_t, Layout> own;
  for (auto [index, site] : llvm::enumerate(sites.table.sites)) {
    if (!site.goesOn)
      continue;
    Layout &layout = own[site.function];
    if (layout.siteCount++ == 0)
      layout.firstSite = index;
    assert(layout.firstSite + layout.siteCount == index + 1);
    layout.rows += countRows(countWords(site));
  }
  if (own.empty())
    return success();
  Location loc = globals.getModule().getLoc();
  if (!strategy.canGoOn())
    return emitError(loc, "this abort strategy cannot report a failure and go "
                          "on; use --abort=report, printf or exit");

  uint64_t places = 0;
  uint64_t rows = 0;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    auto number = sites.numberOf.find(function);
    Layout layout =
        number == sites.numberOf.end() ? Layout() : own.lookup(number->second);
    layout.places = layout.siteCount;
    // Copies of one call, as in a versioned loop, share their places.
    DenseMap<std::pair<Operation *, Location>, uint32_t> known;
    for (func::CallOp call : graph.getCallsIn(function)) {
      auto callee = layouts.find(graph.getCallee(call));
      if (callee == layouts.end())
        continue;
      auto [start, isNew] =
          known.try_emplace({callee->first, call.getLoc()}, layout.places);
      starts[call] = start->second;
      if (!isNew)
        continue;
      layout.places += callee->second.places;
      layout.rows += callee->second.rows;
    }
    if (layout.places + (isa<EntryOp>(function) ? places : 0) > kMostPlaces)
      return emitError(loc)
             << "with all calls inlined, the module has more than the limit of "
             << kMostPlaces << " checks that go on; use --on-failure=abort";
    if (isa<EntryOp>(function)) {
      layout.first = places;
      places += layout.places;
      rows = std::max(rows, layout.rows);
    }
    if (layout.places != 0)
      layouts[function] = layout;
  }
  for (FunctionOpInterface function : llvm::reverse(graph.getCalleesFirst()))
    if (ArrayRef<func::CallOp> calls = graph.getCallsTo(function);
        calls.size() == 1 && isUsedBy(function))
      if (std::optional<uint32_t> outer =
              layouts.at(calls[0]->getParentOfType<FunctionOpInterface>())
                  .first)
        layouts[function].first = *outer + starts.at(calls[0]);

  placeCount = places;
  capacity =
      std::min(rows, std::max<uint64_t>(kLogRows, countRows(mostValues)));
  mayOverflow = rows > capacity;
  return success();
}

GlobalOp FailureLog::get(const Twine &name) {
  return state.get(name,
                   IntegerType::get(globals.getModule().getContext(), 32));
}

GlobalOp FailureLog::getSeen(const Twine &name) {
  Type word = IntegerType::get(globals.getModule().getContext(), 32);
  return state.get(name,
                   ArrayType::get(word, llvm::divideCeil(placeCount, 32)));
}

uint32_t FailureLog::countRows(size_t values) const {
  return llvm::divideCeil(1 + values, rowWords);
}

/// The log has room for one more entry past its capacity, where entries that do
/// not fit are written and never read. The log has no initializer, since every
/// invocation would pay for those stores.
Value FailureLog::getRow(Emitter &emit, Value index) {
  if (!log)
    log = globals.create(
        emit.getUnknownLoc(), "shader_log",
        ArrayType::get(VectorType::get(rowWords, emit.getI32Type()),
                       std::max(capacity + countRows(mostValues),
                                kLeastLogWords / rowWords)),
        spv::StorageClass::Private);
  return emit.access(emit.addressOf(log), {index});
}

//===----------------------------------------------------------------------===//
// Noting a failure
//===----------------------------------------------------------------------===//

static Value getBit(Emitter &emit, Value place) {
  return emit.shl(emit.i32(1), emit.bitAnd(place, emit.i32(31)));
}

static Value getWordOfBit(Emitter &emit, Value bits, Value place) {
  return emit.access(bits, {emit.shr(place, emit.i32(5))});
}

/// An entry that is not new is written too, to be overwritten by the next. That
/// spares a branch.
void FailureLog::append(Emitter &emit, ArrayRef<Value> entry, Value isNew) {
  Value zero = emit.i32(0);
  uint32_t rows = countRows(entry.size() - 1);
  Value start = emit.load(get("logged"));
  emit.store(emit.add(start, emit.select(isNew, emit.i32(rows), zero)),
             get("logged"));
  if (mayOverflow)
    start = emit.min(start, emit.i32(capacity));
  Values words(entry);
  auto count = static_cast<int64_t>(entry.size()) - 1;
  words[0] = emit.bitOr(words[0], emit.i32(count << kPlaceBits));
  words.resize(size_t{rows} * rowWords, zero);
  for (uint32_t row : llvm::seq(rows))
    emit.store(ConstructOp::create(
                   emit, VectorType::get(rowWords, emit.getI32Type()),
                   ArrayRef(words).slice(size_t{row} * rowWords, rowWords)),
               getRow(emit, emit.add(start, emit.i32(row))));
}

/// Returns whether this is the first failure at `place`.
Value FailureLog::markSeen(Emitter &emit, Value place, Value hasFailed) {
  Value seen = getWordOfBit(emit, emit.addressOf(getSeen("seen")), place);
  Value before = emit.load(seen);
  Value after = emit.bitOr(
      before, emit.select(hasFailed, getBit(emit, place), emit.i32(0)));
  emit.store(after, seen);
  return emit.unequal(before, after);
}

/// The function that logs the failures of a group of `checks` checks. It takes
/// the place and the values of each check. If there are several, a mask of
/// those that have failed comes last.
func::FuncOp FailureLog::getNote(size_t checks, size_t entryWords) {
  func::FuncOp &function = notes[{checks, entryWords}];
  if (function)
    return function;
  MLIRContext *context = globals.getModule().getContext();
  Emitter emit(UnknownLoc::get(context), context);
  size_t size = checks * entryWords + (checks > 1 ? 1 : 0);
  SmallVector<Type> types(size, emit.getI32Type());
  if (size > kMostParameters)
    types = {ArrayType::get(emit.getI32Type(), size)};
  function = globals.createFunction(emit.getLoc(), "shader_note", types, {});
  emit.setInsertionPointToStart(&function.front());
  Values words;
  for (int64_t index : llvm::seq<int64_t>(size))
    words.push_back(
        size > kMostParameters
            ? Value(ExtractOp::create(emit, function.getArgument(0), index))
            : function.getArgument(index));
  if (checks == 1)
    append(emit, words, markSeen(emit, words.front(), emit.boolean(true)));
  else
    appendFirstFailures(emit, ArrayRef(words).drop_back(), entryWords,
                        words.back());
  func::ReturnOp::create(emit);
  return function;
}

/// Appends, in one loop, each of `entries` that has its bit set in `failed` and
/// is the first failure at its place.
void FailureLog::appendFirstFailures(Emitter &emit, ArrayRef<Value> entries,
                                     size_t entryWords, Value failed) {
  size_t checks = entries.size() / entryWords;
  auto getEntry = [&](size_t check) {
    return entries.slice(check * entryWords, entryWords);
  };
  Value zero = emit.i32(0);
  Value fresh = zero;
  for (size_t check : llvm::seq(checks)) {
    Value own = emit.i32(int64_t{1} << check);
    Value isNew = markSeen(emit, getEntry(check).front(),
                           emit.unequal(emit.bitAnd(failed, own), zero));
    fresh = emit.bitOr(fresh, emit.select(isNew, own, zero));
  }
  Value left = emit.variable(emit.getI32Type());
  emit.store(fresh, left);
  emit.repeat([&] {
    Value mask = emit.load(left);
    Value rest = emit.bitAnd(mask, emit.sub(mask, emit.i32(1)));
    emit.store(rest, left);
    Value lowest = emit.bitXor(mask, rest);
    Values entry(getEntry(0));
    for (size_t check : llvm::seq<size_t>(1, checks)) {
      Value isNext = emit.equal(lowest, emit.i32(int64_t{1} << check));
      for (auto [word, own] : llvm::zip(entry, getEntry(check)))
        word = emit.select(isNext, own, word);
    }
    append(emit, entry, emit.unequal(mask, zero));
    return emit.unequal(rest, zero);
  });
}

/// Whether logging an earlier check's failure can wait until after `op`.
static bool canNoteAfter(Operation *op) {
  return !op->walk([](Operation *inner) {
              return WalkResult(failure(
                  isJump(inner) || mayEndInvocation(inner) ||
                  isa<ExpectOp, BarrierOp, func::CallOp, scf::WhileOp>(inner)));
            }).wasInterrupted();
}

/// Finds the groups: consecutive checks in one block whose log entries have the
/// same size.
static std::vector<SmallVector<ExpectOp>>
findGroups(FunctionOpInterface function, const Sites &sites) {
  auto getSize = [&](ExpectOp check) {
    return countWords(sites.table.sites[sites.indexOf.at(check)]);
  };
  std::vector<SmallVector<ExpectOp>> groups;
  function.walk([&](Block *block) {
    bool isOpen = false;
    for (Operation &op : *block) {
      auto check = dyn_cast<ExpectOp>(op);
      if (!check) {
        isOpen = isOpen && canNoteAfter(&op);
        continue;
      }
      if (!isOpen || groups.back().size() == kLargestGroup ||
          getSize(groups.back().front()) != getSize(check))
        groups.emplace_back();
      groups.back().push_back(check);
      isOpen = true;
    }
  });
  return groups;
}

void FailureLog::lowerChecksIn(FunctionOpInterface function, bool goesOn) {
  const Layout &layout = layouts.at(function);
  Emitter start(&function.front().front());
  Value first =
      layout.first ? start.i32(*layout.first) : start.load(get("first_place"));
  for (func::CallOp call : graph.getCallsIn(function)) {
    if (!starts.contains(call) || layouts.at(graph.getCallee(call)).first)
      continue;
    Emitter emit(call);
    emit.store(emit.add(first, emit.i32(starts.at(call))), get("first_place"));
  }
  for (ArrayRef<ExpectOp> group : findGroups(function, sites)) {
    Values passes;
    Value allPass;
    for (ExpectOp check : group) {
      Emitter emit(check);
      Value own = check.getCondition();
      passes.push_back(goesOn ? emit.bitOr(own, state.hasFailed(emit)) : own);
      allPass = allPass ? emit.bitAnd(allPass, passes.back()) : passes.back();
    }
    Emitter emit(group.back());
    emit.ifThen(emit.bitNot(allPass), [&] {
      Values words;
      for (ExpectOp check : group) {
        words.push_back(emit.add(
            first, emit.i32(sites.indexOf.at(check) - layout.firstSite)));
        llvm::append_range(words, packWords(emit, check.getValues()));
      }
      func::FuncOp note = getNote(group.size(), words.size() / group.size());
      if (group.size() > 1) {
        Value failed = emit.i32(0);
        for (auto [index, own] : llvm::enumerate(passes))
          failed =
              emit.bitOr(failed, emit.select(own, emit.i32(0),
                                             emit.i32(int64_t{1} << index)));
        words.push_back(failed);
      }
      if (words.size() > kMostParameters)
        words = {
            ConstructOp::create(emit, note.getArgument(0).getType(), words)};
      func::CallOp::create(emit, note, words);
    });
    for (ExpectOp check : group)
      check.erase();
  }
}

void FailureLog::lowerChecks(const DenseSet<Operation *> &goOn) {
  if (layouts.empty())
    return;
  // For each function, an entry point that reaches the function and uses the
  // log. Any such entry point will do: only its stage matters, and an op that
  // ends the invocation belongs to one stage.
  DenseMap<Operation *, EntryOp> owners;
  DenseSet<Operation *> ending = graph.findUsers(mayEndInvocation);
  for (FunctionOpInterface function : llvm::reverse(graph.getCalleesFirst())) {
    if (isUsedBy(function))
      lowerChecksIn(function, goOn.contains(function));
    if (auto entry = dyn_cast<EntryOp>(*function); entry && isUsedBy(entry))
      owners[entry] = entry;
    EntryOp owner = owners.lookup(function);
    if (!owner || !ending.contains(function))
      continue;
    endingEarly.insert(function);
    for (func::CallOp call : graph.getCallsIn(function))
      owners[graph.getCallee(call)] = owner;
    function.walk([&](Operation *op) {
      if (!mayEndInvocation(op))
        return;
      Emitter emit(op);
      emit.ifThen(hasNews(emit), [&] {
        func::CallOp::create(emit, getFlush(owner), ValueRange());
      });
    });
  }
}

//===----------------------------------------------------------------------===//
// Reporting
//===----------------------------------------------------------------------===//

void FailureLog::storeIdentity(Emitter &emit, EntryOp entry) {
  Event event;
  identifyInvocation(emit, globals, entry, event);
  for (auto [word, value] : llvm::enumerate(event.invocation))
    emit.store(value, get("invocation" + Twine(word)));
}

Value FailureLog::hasNews(Emitter &emit) {
  Value logged = emit.load(get("logged"));
  return emit.unequal(logged, emit.load(get("reported")));
}

void FailureLog::emitPrologue(Emitter &emit, EntryOp entry) {
  if (endingEarly.contains(entry))
    storeIdentity(emit, entry);
}

void FailureLog::emitEpilogue(Emitter &emit, EntryOp entry) {
  if (!isUsedBy(entry))
    return;
  emit.ifThen(hasNews(emit), [&] {
    if (!endingEarly.contains(entry))
      storeIdentity(emit, entry);
    func::CallOp::create(emit, getFlush(entry), ValueRange());
  });
}

Value FailureLog::loadEarlier(Emitter &emit) {
  return layouts.empty() ? Value() : emit.load(get("logged"));
}

/// Fills in the site and the path of `event`. The code descends from the entry
/// points, each time into the call whose range of places holds `place`.
void FailureLog::locate(Emitter &emit, Value place, Event &event) const {
  Value zero = emit.i32(0);
  Value current = emit.i32(-1);
  event.site = zero;
  event.path.assign(sites.table.pathWords, zero);
  auto descend = [&](Value isInCaller, uint32_t start, Operation *callee) {
    Value inner = emit.sub(place, emit.i32(start));
    auto count = static_cast<int64_t>(layouts.at(callee).places);
    Value enters = emit.bitAnd(isInCaller, emit.below(inner, emit.i32(count)));
    place = emit.select(enters, inner, place);
    current = emit.select(enters, emit.i32(sites.numberOf.at(callee)), current);
    return enters;
  };

  DenseMap<Operation *, uint32_t> edges;
  for (FunctionOpInterface function : graph.getCalleesFirst())
    for (auto [index, call] : llvm::enumerate(graph.getCallsTo(function)))
      edges[call] = index;
  for (FunctionOpInterface function : llvm::reverse(graph.getCalleesFirst())) {
    if (!isUsedBy(function))
      continue;
    const Layout &layout = layouts.at(function);
    if (isa<EntryOp>(function))
      descend(emit.equal(current, emit.i32(-1)), *layout.first, function);
    Value number = emit.i32(sites.numberOf.at(function));
    DenseSet<uint32_t> visited;
    for (func::CallOp call : graph.getCallsIn(function)) {
      if (!starts.contains(call) || !visited.insert(starts.at(call)).second)
        continue;
      func::FuncOp callee = graph.getCallee(call);
      Value enters =
          descend(emit.equal(current, number), starts.at(call), callee);
      if (edges.at(call) == 0)
        continue;
      uint32_t offset =
          sites.table.functions[sites.numberOf.at(callee)].pathOffset;
      Value &word = event.path[offset / 32];
      word = emit.bitOr(
          word,
          emit.select(enters, emit.i32(edges.at(call) << offset % 32), zero));
    }
    if (layout.siteCount != 0) {
      Value own = emit.add(place, emit.i32(layout.firstSite + 1));
      event.site = emit.select(emit.equal(current, number), own, event.site);
    }
  }
}

/// Reads the values of the log entry at `position` into `event`, advances the
/// variable "reported" past the entry, and returns the entry's place.
Value FailureLog::readEntry(Emitter &emit, Value position, Event &event) {
  Values words = emit.split(emit.load(getRow(emit, position)));
  Value head = words.front();
  event.wordCount = emit.shr(head, emit.i32(kPlaceBits));
  Value last = position;
  if (countRows(mostValues) > 1)
    last = emit.add(
        last, emit.shr(event.wordCount, emit.i32(llvm::Log2_32(rowWords))));
  emit.store(emit.add(last, emit.i32(1)), get("reported"));
  if (mayOverflow && last != position)
    event.wordCount = emit.select(emit.below(last, emit.i32(capacity)),
                                  event.wordCount, emit.i32(0));
  // Rows that were never written must not reach the report.
  for (uint32_t row : llvm::seq(1U, countRows(mostValues)))
    llvm::append_range(
        words, emit.split(emit.load(getRow(
                   emit, emit.min(emit.add(position, emit.i32(row)), last)))));
  event.words.assign(words.begin() + 1, words.begin() + 1 + mostValues);
  return emit.bitAnd(head, emit.i32((1 << kPlaceBits) - 1));
}

void FailureLog::flushLog(Emitter &emit,
                          function_ref<void(Value, Event &)> report) {
  emit.repeat([&] {
    Event event;
    event.earlier = emit.load(get("reported"));
    report(readEntry(emit, event.earlier, event), event);
    return hasNews(emit);
  });
}

/// Reports the log's entries, and then the failures that have only a bit. One
/// loop does both, so that the code that `report` writes exists only once.
void FailureLog::flushLogAndBits(Emitter &emit,
                                 function_ref<void(Value, Event &)> report) {
  // The loop below indexes the bits at run time, which would force them out of
  // registers for the whole shader. So it works on a copy. The copy is
  // inverted, so that a driver cannot replace it by the original.
  GlobalOp seen = getSeen("seen");
  auto wordCount = static_cast<int64_t>(llvm::divideCeil(placeCount, 32));
  Value done = emit.variable(seen.getType().getPointee());
  for (int64_t index : llvm::seq(wordCount)) {
    auto at = [&](Value bits) {
      return emit.access(bits, {emit.getI64IntegerAttr(index)});
    };
    Value bits = emit.load(at(emit.addressOf(seen)));
    Value told = at(emit.addressOf(getSeen("told")));
    Value unseen = emit.bitNot(bits);
    Value settled = emit.bitOr(unseen, emit.load(told));
    emit.store(settled, at(done));
    emit.store(bits, told);
  }

  Value cursor = emit.variable(emit.getI32Type());
  emit.store(emit.i32(0), cursor);
  Value end = emit.min(emit.load(get("logged")), emit.i32(capacity));
  emit.repeat([&] {
    Event event;
    event.earlier = emit.load(get("reported"));
    Values found = emit.ifElse(
        emit.below(event.earlier, end),
        [&] {
          Event kept;
          Value place = readEntry(emit, event.earlier, kept);
          Values all{emit.boolean(true), place, kept.wordCount};
          llvm::append_range(all, kept.words);
          return all;
        },
        [&] {
          Value index = emit.load(cursor);
          Value left = emit.bitNot(emit.load(emit.access(done, {index})));
          Value hasAny = emit.unequal(left, emit.i32(0));
          emit.store(emit.select(hasAny, index, emit.add(index, emit.i32(1))),
                     cursor);
          Value lowest =
              emit.instr(emit.getI32Type(), Opcode::GlslFindILsb, left);
          Values all{hasAny, emit.add(emit.shl(index, emit.i32(5)), lowest)};
          all.append(1 + mostValues, emit.i32(0));
          return all;
        });
    emit.ifThen(found[0], [&] {
      Value word = getWordOfBit(emit, done, found[1]);
      Value bit = getBit(emit, found[1]);
      emit.store(emit.bitOr(emit.load(word), bit), word);
      event.wordCount = found[2];
      event.words.assign(found.begin() + 3, found.end());
      report(found[1], event);
    });
    return emit.below(emit.load(cursor), emit.i32(wordCount));
  });
  emit.store(emit.load(get("logged")), get("reported"));
}

func::FuncOp FailureLog::getFlush(EntryOp entry) {
  auto model = static_cast<uint32_t>(entry.getStage());
  func::FuncOp &function = flushes[model];
  if (function)
    return function;
  Emitter emit(UnknownLoc::get(entry.getContext()), entry.getContext());
  function = globals.createFunction(emit.getLoc(), "shader_flush", {}, {});
  emit.setInsertionPointToStart(&function.front());
  auto report = [&](Value place, Event &event) {
    locate(emit, place, event);
    event.model = emit.i32(model);
    for (size_t word : llvm::seq<size_t>(3))
      event.invocation.push_back(emit.load(get("invocation" + Twine(word))));
    event.goesOn = true;
    for (Operation *user : llvm::make_first_range(layouts))
      event.functions.push_back(sites.numberOf.at(user));
    llvm::sort(event.functions);
    strategy.emitAbort(emit, entry, event);
  };
  if (mayOverflow)
    flushLogAndBits(emit, report);
  else
    flushLog(emit, report);
  func::ReturnOp::create(emit);
  return function;
}
