// Where undefinedness starts.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_ORIGINS_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_ORIGINS_H

#include "Program.h"

#include <map>

namespace mlir::shader::undefined {

/// The number of an origin. Zero is none, and an odd one is of the kind `lane`.
using Tag = uint32_t;

inline bool isLane(Tag tag) { return tag % 2 == 1; }

/// These stand for any origin of their kind that a short list has no room for.
constexpr Tag kOtherUninit = 2, kOtherLane = 5;

struct Origin {
  /// What a message says the value is, such as "a value from `sum`, which was
  /// never written,".
  std::string subject;
  /// What the report says of `loc`; empty if there is no place to name.
  std::string label;
  Location loc;
  StringRef function;
};

/// A value that is undefined by itself.
struct Source {
  Tag tag = 0;
  /// Which parts of a composite are; empty means all.
  BitVector parts;
};

class Origins {
public:
  explicit Origins(ModuleOp module);

  const Origin &get(Tag tag) const { return all[tag / 2 - 1]; }

  /// Promotes the variables of `function`. Where one is read before it is
  /// written, the zero that it gives is a source.
  void promote(FunctionOpInterface function);
  /// Adds the variables that are left, and poison and OpUndef.
  void addUnwritten(const Program &program);
  /// Adds the ops that read another invocation. Returns those that cannot be
  /// judged.
  SmallVector<Operation *> addLanes(const Program &program);

  /// Null for any other value. One that `choosesLane` is undefined only if the
  /// lane is not active.
  const Source *find(Value value) const;
  /// The tag of what the variable holds at first; zero if that is defined.
  Tag getTag(const Object &object) const { return objects.lookup(&object); }
  bool isEmpty() const { return sources.empty() && objects.empty(); }

private:
  Tag add(Origin origin, bool isOfLane = false);
  /// `function` is null for a global.
  Tag addVariable(StringRef name, StringRef noun, Location loc,
                  FunctionOpInterface function);
  Tag addLocal(VariableOp variable, const CallGraph *graph);

  std::vector<Origin> all;
  /// Origins that a report could not tell apart are one.
  std::map<std::pair<std::string, const void *>, Tag> known;
  DenseMap<Value, Source> sources;
  DenseMap<const Object *, Tag> objects;
};

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_ORIGINS_H
