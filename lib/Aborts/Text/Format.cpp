#include "Format.h"
#include "ShaderDialect/Report/Report.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::text;

/// Well below SPIR-V's limit on the cases of a switch.
constexpr size_t kMostCases = 4096;
/// So that one message does not take all of a module's spare prints.
constexpr size_t kMostSpellings = 32;

void Spelling::addText(StringRef piece) {
  for (char c :
       llvm::json::isUTF8(piece) ? piece.str() : llvm::json::fixUTF8(piece))
    format += c == '%' ? "%%" : c == '\0' ? "\\0" : std::string(1, c);
}

void Spelling::addValue(const Twine &specifier, Value value) {
  format += specifier.str();
  arguments.push_back(value);
}

static void append(Spelling &whole, const Spelling &part) {
  whole.format += part.format;
  llvm::append_range(whole.arguments, part.arguments);
}

void text::switchOn(Emitter &emit, Value selector, ArrayRef<int64_t> cases,
                    function_ref<void(int64_t)> body) {
  Value index = emit.resize(selector, emit.getIndexType());
  for (; !cases.empty();
       cases = cases.drop_front(std::min(cases.size(), kMostCases))) {
    ArrayRef<int64_t> some = cases.take_front(kMostCases);
    auto op =
        scf::IndexSwitchOp::create(emit, TypeRange(), index, some, some.size());
    OpBuilder::InsertionGuard guard(emit);
    for (Region &region : op->getRegions()) {
      emit.createBlock(&region);
      scf::YieldOp::create(emit);
    }
    for (auto [number, region] : llvm::zip(some, op.getCaseRegions())) {
      emit.setInsertionPointToStart(&region.front());
      body(number);
    }
  }
}

Spelling &Format::getEnd() {
  if (parts.empty() || parts.back().selector)
    parts.push_back({Value(), {Spelling()}});
  return parts.back().spellings.front();
}

void Format::addNumber(const Number &number, size_t mostSpellings) {
  if (reader == Reader::Layer && !isPlainForLayer(number)) {
    // The number of spellings is known only once their code is written.
    Block draft;
    Choice choice;
    {
      OpBuilder::InsertionGuard guard(emit);
      emit.setInsertionPointToEnd(&draft);
      choice = spellForLayer(emit, number);
    }
    if (spellings * choice.spellings.size() <= mostSpellings) {
      emit.getBlock()->getOperations().splice(emit.getInsertionPoint(),
                                              draft.getOperations());
      spellings *= choice.spellings.size();
      if (choice.spellings.size() == 1)
        return append(getEnd(), choice.spellings.front());
      return parts.push_back(std::move(choice));
    }
  }
  append(getEnd(), spellPlainly(emit, number, reader));
}

void Format::addMessage(const report::Site &site, ArrayRef<Value> words,
                        size_t copies, size_t &sparePrints) {
  assert(spellings == 1 && "a format has one message");
  size_t mostSpellings = std::min(kMostSpellings, 1 + sparePrints / copies);
  report::ParsedMessage parsed = report::parseMessage(site.message);
  addText(parsed.texts.front());
  for (size_t index = 0; index < site.values.size(); ++index) {
    Number number{parsed.specifiers[index], site.values[index], {}};
    report::ValueType &type = number.type;
    if (report::isTwoWordAddress(number.specifier, type))
      type = {type.kind, 64, 1};
    bool hasParentheses = type.components > 1 && !number.specifier.isBare;
    StringRef next = parsed.texts[index + 1];
    bool isCrowded = next.empty() ? index + 1 < site.values.size()
                                  : StringRef("%l").contains(next.front());
    addText(hasParentheses ? "(" : "");
    for (uint32_t component : llvm::seq(type.components)) {
      addText(component == 0 ? "" : ", ");
      number.words = words.take_front(type.bits == 64 ? 2 : 1);
      words = words.drop_front(number.words.size());
      number.mustEndInText = reader == Reader::Layer && isCrowded &&
                             !hasParentheses &&
                             component + 1 == type.components;
      addNumber(number, mostSpellings);
    }
    addText(hasParentheses ? ")" : "");
    addText(next);
  }
  sparePrints -= (spellings - 1) * copies;
}

void Format::addFrames(ArrayRef<report::Frame> frames) {
  for (const report::Frame &frame : frames) {
    std::string place = frame.file;
    if (frame.line != 0)
      place += ":" + std::to_string(frame.line);
    if (frame.line != 0 && frame.column != 0)
      place += ":" + std::to_string(frame.column);
    addText("  at " + frame.function +
            (place.empty() ? "" : " (" + place + ")") + "\n");
  }
}

void Format::addInvocation(Stage stage, ArrayRef<Value> invocation) {
  StringRef form = report::invocationForm(static_cast<uint32_t>(stage));
  addText("  in ");
  for (; form.contains('#'); form = form.split('#').second) {
    addText(form.split('#').first);
    addWord(invocation.consume_front());
  }
  addText(form.str() + "\n");
}

static void expand(Emitter &emit, Spelling start, ArrayRef<Choice> rest,
                   function_ref<void(const Spelling &)> body) {
  while (!rest.empty() && !rest.front().selector)
    append(start, rest.consume_front().spellings.front());
  if (rest.empty())
    return body(start);
  const Choice &choice = rest.consume_front();
  switchOn(emit, choice.selector,
           llvm::to_vector(llvm::seq<int64_t>(choice.spellings.size())),
           [&](int64_t index) {
             Spelling longer = start;
             append(longer, choice.spellings[index]);
             expand(emit, std::move(longer), rest, body);
           });
}

/// Keeps the validation layer from misreading the text that follows a
/// specifier, where the choice of spelling could not prevent that.
static Spelling protectText(Emitter &emit, const Spelling &spelling) {
  Spelling safe;
  ArrayRef<Value> arguments = spelling.arguments;
  bool skipsNext = false;
  for (StringRef rest = spelling.format; !rest.empty();) {
    bool isText = !rest.starts_with("%") || rest.starts_with("%%");
    size_t size = isText ? 1 + rest.starts_with("%")
                         : 1 + rest.find_first_of("duoxXfFeEgGaA");
    if (isText)
      safe.format += rest.take_front(size);
    else
      safe.addValue(rest.take_front(size), arguments.consume_front());
    rest = rest.drop_front(size);
    // The layer's check of a format skips the character after a specifier that
    // it has seen, and drops a message with `%%` there. It only warns if that
    // character starts a specifier, so one that prints nothing goes between.
    skipsNext = !isText && !skipsNext;
    if (skipsNext && rest.starts_with("%%"))
      safe.addValue("%.0u", emit.i32(0));
    // An `l` would give the value 64 bits.
    if (!isText && rest.starts_with("l"))
      safe.addText(kZeroWidthSpace);
  }
  return safe;
}

void Format::forEachSpelling(function_ref<void(const Spelling &)> body) const {
  expand(emit, {}, parts, [&](const Spelling &spelling) {
    body(reader == Reader::Layer ? protectText(emit, spelling) : spelling);
  });
}
