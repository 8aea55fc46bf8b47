// Records the checks that an invocation has failed and gone on from
// (shader.expect, as under `--on-failure=continue`).
//
// Drivers inline every call, so the code that writes a report must not stand at
// each check. A check only notes its failure in private memory, and the
// invocation reports all its failures when it ends.
//
// A *place* is a site under one chain of calls. Places are numbered as if all
// calls were inlined: a function's own sites come first, then the places of
// each of its calls. A caller passes its callee the number of the callee's
// first place, which becomes a constant when the driver inlines the call. The
// invocation has
//
// - a bit for each place, so that repeated failures there count once. The bits
//   are indexed by constants, and so stay in registers;
// - a log with an entry for the first failure at each place: the place and the
//   number of words of values, then the values. The log is touched only after a
//   failure. It is short, since a GPU reserves it for every thread. A failure
//   that finds the log full sets only its bit, and is reported without values.
//
// A store at a computed index is what takes a driver longest to compile. So the
// log is an array of vectors, its *rows*, and most entries take one store.
// Also, neighbouring checks form a *group*, which shares one branch and one
// append to the log.

#ifndef SHADERDIALECT_LIB_ABORTS_FAILURELOG_H
#define SHADERDIALECT_LIB_ABORTS_FAILURELOG_H

#include "FailureState.h"

namespace mlir::shader {

/// Replaces the result of each shader.expect by its condition. The op itself
/// stays only if it is not silent, the module `reports`, and an entry point
/// reaches its function.
void detachExpectations(ModuleOp module, bool reports);

class FailureLog {
public:
  FailureLog(Globals &globals, const CallGraph &graph, const Sites &sites,
             FailureState &state, AbortStrategy &strategy)
      : globals(globals), graph(graph), sites(sites), state(state),
        strategy(strategy) {}

  /// Called before any function changes.
  LogicalResult numberPlaces();

  bool isUsedBy(Operation *function) const {
    return layouts.contains(function);
  }

  /// Replaces each shader.expect, and reports the log ahead of each op that
  /// ends the invocation. In the functions of `goOn` an aborted invocation
  /// keeps running, and must log nothing more.
  void lowerChecks(const DenseSet<Operation *> &goOn);

  /// The code before and after the body of an entry point that uses the log.
  void emitPrologue(Emitter &emit, EntryOp entry);
  void emitEpilogue(Emitter &emit, EntryOp entry);

  /// Event::earlier, for an abort that is reported after the log.
  Value loadEarlier(Emitter &emit);

private:
  /// The places of a function, counted from its first.
  struct Layout {
    /// Its own sites, as a range of the site table.
    uint32_t firstSite = 0, siteCount = 0;
    /// The number of places, with those of its calls, and the rows that log
    /// entries for all of them would take.
    uint64_t places = 0, rows = 0;
    /// The number of its first place, if only one chain of calls leads here.
    std::optional<uint32_t> first;
  };

  GlobalOp get(const Twine &name);
  GlobalOp getSeen(const Twine &name);
  uint32_t countRows(size_t values) const;
  Value getRow(Emitter &emit, Value index);
  void lowerChecksIn(FunctionOpInterface function, bool goesOn);
  void append(Emitter &emit, ArrayRef<Value> entry, Value isNew);
  Value markSeen(Emitter &emit, Value place, Value hasFailed);
  func::FuncOp getNote(size_t checks, size_t entryWords);
  void appendFirstFailures(Emitter &emit, ArrayRef<Value> entries,
                           size_t entryWords, Value failed);
  void storeIdentity(Emitter &emit, EntryOp entry);
  Value hasNews(Emitter &emit);
  func::FuncOp getFlush(EntryOp entry);
  Value readEntry(Emitter &emit, Value position, Event &event);
  void flushLog(Emitter &emit, function_ref<void(Value, Event &)> report);
  void flushLogAndBits(Emitter &emit,
                       function_ref<void(Value, Event &)> report);
  void locate(Emitter &emit, Value place, Event &event) const;

  Globals &globals;
  const CallGraph &graph;
  const Sites &sites;
  FailureState &state;
  AbortStrategy &strategy;

  DenseMap<Operation *, Layout> layouts;
  /// For a call, where its places start among those of its function.
  DenseMap<Operation *, uint32_t> starts;
  uint32_t placeCount = 0;
  /// The most words of values that an entry has, and the log's dimensions.
  uint32_t mostValues = 0, rowWords = 0, capacity = 0;
  bool mayOverflow = false;
  GlobalOp log;
  DenseMap<std::pair<size_t, size_t>, func::FuncOp> notes;
  DenseMap<uint32_t, func::FuncOp> flushes;
  /// The entry points that may report before their end.
  DenseSet<Operation *> endingEarly;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_FAILURELOG_H
