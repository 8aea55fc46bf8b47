// The printf formats that `--abort=printf` and `--abort=native` give the host.

#ifndef SHADERDIALECT_LIB_ABORTS_TEXT_FORMAT_H
#define SHADERDIALECT_LIB_ABORTS_TEXT_FORMAT_H

#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader::text {

namespace report = shaderdialect::report;

/// The prints that a module may gain from further spellings. The validation
/// layer instruments each, and a driver's time to compile them grows faster
/// than their number.
constexpr size_t kSparePrints = 64;

/// Keeps a specifier apart from the text after it, where nothing else can.
constexpr StringLiteral kZeroWidthSpace = "\xE2\x80\x8B";

/// Who reads a format.
enum class Reader : uint8_t {
  /// A printf that knows all of C's flags and conversions.
  Printf,
  /// Vulkan's validation layer; Numbers.cpp lists what it lacks.
  Layer,
};

/// A format with its arguments, or a part of one.
struct Spelling {
  /// Users' text stays text.
  void addText(StringRef piece);
  void addValue(const Twine &specifier, Value value);

  std::string format;
  Emitter::Values arguments;
};

/// A part of a message whose spelling is chosen when the shader runs.
struct Choice {
  /// The index of the spelling; null if there is only one.
  Value selector;
  SmallVector<Spelling, 1> spellings;
};

/// One component of a message's value.
struct Number {
  report::Specifier specifier;
  report::ValueType type;
  /// The words of its bit pattern, the low one first.
  ArrayRef<Value> words;
  /// Whether what comes next would be misread as a part of its specifier.
  bool mustEndInText = false;
};

/// `number` with a single specifier, as near as `reader` allows.
Spelling spellPlainly(Emitter &emit, const Number &number, Reader reader);

/// Whether that is the best that the validation layer can be given.
bool isPlainForLayer(const Number &number);

/// Spellings that the validation layer prints as C would print `number`.
Choice spellForLayer(Emitter &emit, const Number &number);

/// Runs `body` for the one of `cases` that `selector` equals.
void switchOn(Emitter &emit, Value selector, ArrayRef<int64_t> cases,
              function_ref<void(int64_t)> body);

/// A message of an abort or a print, put together from left to right.
class Format {
public:
  Format(Emitter &emit, Reader reader) : emit(emit), reader(reader) {}

  void addText(StringRef piece) { getEnd().addText(piece); }
  /// An unsigned i32, which text must follow.
  void addWord(Value word) { getEnd().addValue("%u", word); }
  /// Text must follow it. The format will be written `copies` times, and the
  /// further prints that its spellings then take come out of `sparePrints`.
  void addMessage(const report::Site &site, ArrayRef<Value> words,
                  size_t copies, size_t &sparePrints);
  void addFrames(ArrayRef<report::Frame> frames);
  void addInvocation(Stage stage, ArrayRef<Value> invocation);

  /// Writes branches that choose a spelling, and runs `body` in each.
  void forEachSpelling(function_ref<void(const Spelling &)> body) const;

private:
  Spelling &getEnd();
  void addNumber(const Number &number, size_t mostSpellings);

  Emitter &emit;
  Reader reader;
  SmallVector<Choice, 1> parts;
  /// The product of the parts' numbers of spellings.
  size_t spellings = 1;
};

} // namespace mlir::shader::text

#endif // SHADERDIALECT_LIB_ABORTS_TEXT_FORMAT_H
