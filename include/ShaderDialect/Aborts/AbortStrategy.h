// How a failure reaches the host. --shader-lower-aborts stops the invocation,
// keeps barriers and stages safe and collects the details; a strategy only
// writes the code that passes them on.

#ifndef SHADERDIALECT_ABORTS_ABORTSTRATEGY_H
#define SHADERDIALECT_ABORTS_ABORTSTRATEGY_H

#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Options.h"

namespace mlir::shader {

/// An abort or a print at run time. Every value is an i32, as the report format
/// defines it.
struct Event {
  /// One more than the index in the site table.
  Value site;
  /// The execution model, and three words that name the invocation.
  Value model;
  SmallVector<Value, 3> invocation;
  /// The path of calls; empty for a print.
  SmallVector<Value> path;
  /// The words of the message's values. For an abort there are as many as any
  /// site needs, and `wordCount` says how many this one has.
  SmallVector<Value> words;
  Value wordCount;
  /// For an abort, the functions of the site table that the entry point
  /// reaches, in rising order. The site and its callers are among them.
  SmallVector<uint32_t> functions = {};
  /// Not zero if the invocation has reported a failure before; null if no check
  /// of the module goes on.
  Value earlier = {};
  /// Whether the site is one that goes on.
  bool goesOn = false;
};

class AbortStrategy {
public:
  virtual ~AbortStrategy();

  /// Without details nothing is recorded, prints vanish, and the other methods
  /// are not called.
  virtual bool needsDetails() const { return true; }

  /// Whether `emitAbort` can also write the code for a check that has gone on.
  /// That runs once for each site and path where the invocation has failed, in
  /// a function that all entry points of the stage share. Its `wordCount` is 0
  /// if the values were not kept.
  virtual bool canGoOn() const { return false; }

  /// Called first. `sites` may be empty, and outlives the other calls.
  virtual LogicalResult prepare(Globals &globals,
                                shaderdialect::report::SiteTable &sites) = 0;

  /// Writes the code that an invocation runs once after it has failed, at the
  /// end of `entry`.
  virtual void emitAbort(Emitter &emit, EntryOp entry, const Event &event) = 0;

  /// Writes the code of the print that is site `index` of the table.
  virtual void emitPrint(Emitter &emit, size_t index, const Event &event) = 0;
};

std::unique_ptr<AbortStrategy> createExitStrategy();
std::unique_ptr<AbortStrategy>
createReportStrategy(std::optional<Binding> binding);
std::unique_ptr<AbortStrategy> createPrintfStrategy();
std::unique_ptr<AbortStrategy> createNativeStrategy();

} // namespace mlir::shader

#endif // SHADERDIALECT_ABORTS_ABORTSTRATEGY_H
