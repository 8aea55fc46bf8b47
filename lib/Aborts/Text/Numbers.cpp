// Spells one number for a printf on the host.
//
// The validation layer takes widths, precisions and the flag `0`. It drops or
// garbles a message, or warns of it, for each of these:
//
// - any other flag
// - a `%` or an `l` straight after a specifier
// - a width or precision in `%ld`
// - an f64, whether its specifier has an `l` or not
//
// So such a number has several forms, of which the shader picks one. A form
// holds as text what the layer cannot print: the sign, the blanks, or the last
// digit. A float is then printed as integers, which Digits.h works out.
//
// The layer has no `%c` either. A form for each character would be too many, so
// it is given the character's code.

#include "Digits.h"
#include "Format.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::text;
using Kind = report::ValueType::Kind;
using Predicate = Emitter::Predicate;
using report::Specifier;

static unsigned getBase(char conversion) {
  return conversion == 'o'                       ? 8
         : StringRef("xXp").contains(conversion) ? 16
                                                 : 10;
}

/// `conversion`, with an `l` if `value` has 64 bits.
static std::string getLetters(char conversion, Value value) {
  return (value.getType().isInteger(64) ? "l" : "") +
         std::string(1, conversion == 'p' ? 'x' : conversion);
}

static Value join(Emitter &emit, ArrayRef<Value> words, Type type) {
  Value pair =
      ConstructOp::create(emit, VectorType::get(2, emit.getI32Type()), words);
  return emit.instr(type, Opcode::Bitcast, pair);
}

static Value withSign(Emitter &emit, Value value) {
  return emit.reinterpret(
      value, emit.getIntegerType(value.getType().getIntOrFloatBitWidth(),
                                 /*isSigned=*/true));
}

/// The specifier of `number`, with a conversion where it had none.
static Specifier resolve(const Number &number) {
  Specifier specifier = number.specifier;
  const report::ValueType &type = number.type;
  if (specifier.conversion != 0)
    return specifier;
  specifier.conversion = type.kind == Kind::Float    ? 'g'
                         : type.kind == Kind::Signed ? 'd'
                                                     : 'u';
  // As many digits as tell any two floats of the width apart.
  if (type.kind == Kind::Float)
    specifier.precision = type.bits == 64 ? 17 : type.bits == 32 ? 9 : 5;
  return specifier;
}

/// An integer as an i32 or i64, cut and extended as `specifier` says.
static Value getInteger(Emitter &emit, const Number &number,
                        const Specifier &specifier) {
  uint32_t bits = std::min(number.type.bits,
                           specifier.conversion == 'c' ? 8 : specifier.bits);
  if (bits == 64)
    return join(emit, number.words, emit.getI64Type());
  Value word = number.words.front();
  if (bits == 32 || number.type.kind == Kind::Bool)
    return word;
  if (specifier.conversion != 'd')
    return emit.bitAnd(word, emit.i32((int64_t{1} << bits) - 1));
  Value spare = emit.i32(32 - bits);
  return arith::ShRSIOp::create(emit, emit.shl(word, spare), spare);
}

/// A float as an f32 or f64.
static Value getFloat(Emitter &emit, const Number &number) {
  if (number.type.bits == 64)
    return join(emit, number.words, emit.getF64Type());
  if (number.type.bits == 32)
    return emit.reinterpret(number.words.front(), emit.getF32Type());
  return emit.split(emit.instr(VectorType::get(2, emit.getF32Type()),
                               Opcode::GlslUnpackHalf2x16, number.words))[0];
}

/// `specifier` with no flag but one that the layer knows.
static Specifier dropFlags(Specifier specifier) {
  specifier.flags = specifier.has('0') && !specifier.has('-') ? "0" : "";
  return specifier;
}

bool text::isPlainForLayer(const Number &number) {
  Specifier specifier = resolve(number);
  bool isWide = number.type.bits == 64;
  if (specifier.conversion == 'c')
    return true;
  return !number.mustEndInText &&
         dropFlags(specifier).flags == specifier.flags &&
         (specifier.conversion != 'p' || specifier.width == 0) &&
         !(isWide && number.type.kind == Kind::Float) &&
         !(isWide && specifier.conversion == 'd' &&
           !specifier.spellLayout().empty());
}

Spelling text::spellPlainly(Emitter &emit, const Number &number,
                            Reader reader) {
  Specifier specifier = resolve(number);
  Spelling spelling;
  if (reader == Reader::Layer)
    specifier = dropFlags(specifier);
  Value value = number.type.kind == Kind::Float
                    ? getFloat(emit, number)
                    : getInteger(emit, number, specifier);
  char conversion = specifier.conversion;
  if (conversion == 'd')
    value = withSign(emit, value);
  if (conversion == 'p') {
    spelling.addText("0x");
    specifier = {};
  } else if (reader == Reader::Layer && conversion == 'c') {
    spelling.addText("\\x");
    specifier = {"0", 2, std::nullopt};
    conversion = 'x';
  } else if (reader == Reader::Layer && value.getType().isSignedInteger(64)) {
    specifier = {};
  }
  spelling.addValue(
      "%" + specifier.spellLayout() + getLetters(conversion, value), value);
  return spelling;
}

namespace {
/// A spelling that is chosen if `condition` holds and that of no later form
/// does.
struct Form : Spelling {
  explicit Form(Value condition) : condition(condition) {}

  void addValue(const Twine &specifier, Value value) {
    last = {format.size(), 0, 0, 0};
    Spelling::addValue(specifier, value);
    last.end = format.size();
  }

  /// An unsigned `value` with zeros before it, up to `least` digits.
  void addDigits(Value value, char conversion, uint32_t least) {
    addValue((least == 1 ? "%" : "%." + std::to_string(least)) +
                 getLetters(conversion, value),
             value);
    last.conversion = conversion;
    last.least = least;
  }

  bool endsInSpecifier() const {
    return !arguments.empty() && last.end == format.size();
  }

  Value condition;
  /// The last specifier. It has a `conversion` if `addDigits` wrote it.
  struct {
    size_t start, end;
    char conversion;
    uint32_t least;
  } last{};
};

class Speller {
public:
  Speller(Emitter &emit, const Number &number)
      : emit(emit), number(number), specifier(resolve(number)),
        always(emit.boolean(true)) {}

  Choice spell() {
    if (number.type.kind == Kind::Float && number.type.bits == 64)
      addDouble();
    else if (number.type.kind == Kind::Float)
      addSingle();
    else
      addInteger();

    Choice choice;
    for (const Form &form : forms) {
      Value index = emit.i32(static_cast<int64_t>(choice.spellings.size()));
      if (Value offset = close(form, choice.spellings))
        index = emit.add(index, offset);
      choice.selector =
          choice.selector ? emit.select(form.condition, index, choice.selector)
                          : index;
    }
    return choice;
  }

private:
  /// Adds `form` to `spellings`. A form that must end in text becomes one
  /// spelling for each possible last digit; this then returns that digit.
  Value close(Form form, SmallVectorImpl<Spelling> &spellings) {
    bool isOpen = number.mustEndInText && form.endsInSpecifier();
    if (!isOpen || form.last.conversion == 0) {
      // The layer would warn of this form even if it never ran, and it serves
      // only the floats that the forms of `%f` and `%e` cannot hold.
      if (isOpen && hasDecimalForms(Digits::getCapacity(number.words.size())))
        form.addText(kZeroWidthSpace);
      spellings.push_back(form);
      return {};
    }
    auto [start, end, conversion, least] = form.last;
    Value value = form.arguments.pop_back_val();
    Value base = emit.like(value, getBase(conversion));
    form.format.resize(start);
    form.addDigits(emit.div(value, base), conversion, least - 1);
    for (unsigned digit : llvm::seq(getBase(conversion)))
      spellings.emplace_back(form).format +=
          llvm::hexdigit(digit, /*LowerCase=*/conversion != 'X');
    return emit.resize(emit.rem(value, base), emit.getI32Type());
  }

  void addInteger() {
    Value value = getInteger(emit, number, specifier);
    // An i64 that does not fit an i32 has at least ten digits.
    if (specifier.conversion == 'd' && value.getType().isInteger(64) &&
        !number.mustEndInText &&
        dropFlags(specifier).flags == specifier.flags &&
        std::max(specifier.width, specifier.precision.value_or(0)) <= 10) {
      Value low = number.words.front();
      Value fits = emit.equal(
          emit.resize(low, value.getType(), /*isSigned=*/true), value);
      forms.emplace_back(always).addValue("%ld", withSign(emit, value));
      forms.emplace_back(fits).addValue("%" + specifier.spellLayout() + "d",
                                        withSign(emit, low));
      return;
    }
    Value isNegative;
    if (specifier.conversion == 'd') {
      Value zero = emit.like(value, 0);
      isNegative = emit.compare(Predicate::slt, value, zero);
      value = emit.select(isNegative, emit.sub(zero, value), value);
    }
    addWhole({specifier, value, isNegative}, always);
  }

  /// An integer, or the digits of a float before its point.
  struct Whole {
    Specifier layout;
    Value magnitude;
    /// Null for an unsigned integer.
    Value isNegative;
    size_t mostDigits = SIZE_MAX;
    /// The number of characters that `addRest` adds after it.
    size_t restLength = 0;
    std::function<void(Form &)> addRest = [](Form &) {};
  };

  void addWhole(const Whole &whole, Value condition) {
    const Specifier &layout = whole.layout;
    StringRef plus = layout.has('+') ? "+" : layout.has(' ') ? " " : "";
    addSigned(whole, condition, whole.isNegative ? plus : "");
    if (whole.isNegative)
      addSigned(whole, emit.bitAnd(condition, whole.isNegative), "-");
  }

  /// Adds a form for each number of digits that changes the text around them.
  void addSigned(const Whole &whole, Value condition, StringRef sign) {
    const auto &[layout, magnitude, isNegative, mostDigits, restLength,
                 addRest] = whole;
    char conversion = layout.conversion == 'd' ? 'u' : layout.conversion;
    bool isPointer = conversion == 'p';
    bool padsWithZeros =
        layout.has('0') && !layout.has('-') && !layout.precision && !isPointer;
    size_t width = layout.width - std::min<size_t>(layout.width, restLength);
    unsigned bits = magnitude.getType().getIntOrFloatBitWidth();
    // The layer can put the blanks before a number that has no prefix.
    bool leavesBlanks = sign.empty() && !isPointer && !layout.has('#') &&
                        !layout.has('-') &&
                        (restLength != 0 || !number.mustEndInText);
    size_t first = forms.size();
    APInt smallest(128, 0);
    for (size_t digits = 0; digits <= mostDigits && smallest.isIntN(bits);
         ++digits) {
      size_t least = isPointer ? 1 : layout.precision.value_or(1);
      std::string prefix = sign.str();
      if (isPointer ||
          (layout.has('#') && getBase(conversion) == 16 && digits != 0))
        prefix += conversion == 'X' ? "0X" : "0x";
      if (layout.has('#') && conversion == 'o' && least <= digits)
        prefix += '0';
      if (padsWithZeros)
        least = std::max(least, width - std::min(width, prefix.size()));
      size_t length = prefix.size() + std::max(least, digits);
      std::string blanks(width - std::min(width, length), ' ');

      Form form(condition);
      if (leavesBlanks && width > least) {
        form.addValue("%" + Twine(width) + "." + Twine(least) +
                          getLetters(conversion, magnitude),
                      magnitude);
      } else {
        form.addText((layout.has('-') ? "" : blanks) + prefix);
        // A precision of 0 hides no digit but that of zero.
        if (least != 0 || digits != 0)
          form.addDigits(magnitude, conversion, std::max<size_t>(least, 1));
      }
      addRest(form);
      form.addText(layout.has('-') ? blanks : "");
      if (forms.size() == first || forms.back().format != form.format) {
        Value bound = emit.like(magnitude, smallest.trunc(bits).getSExtValue());
        form.condition = emit.bitAnd(condition, emit.atMost(bound, magnitude));
        forms.push_back(std::move(form));
      }
      smallest = digits == 0 ? APInt(128, 1) : smallest * getBase(conversion);
    }
  }

  /// Adds the forms of an f32 under the number's own conversion.
  void addNative(Value condition, Value word) {
    Specifier known = dropFlags(specifier);
    auto add = [&](Value when, StringRef sign) {
      Form &form = forms.emplace_back(when);
      form.addText(sign);
      form.addValue("%" + known.spellLayout() +
                        std::string(1, known.conversion),
                    emit.reinterpret(word, emit.getF32Type()));
    };
    add(condition, "");
    // Blanks would come between the sign and the digits.
    if (known.width == 0 && (specifier.has('+') || specifier.has(' ')))
      add(emit.bitAnd(condition,
                      emit.compare(Predicate::sge, word, emit.i32(0))),
          specifier.has('+') ? "+" : " ");
  }

  /// Adds the forms of `%f` or `%e` for a finite float.
  void addDecimal(const Digits &digits, Value condition, Value isNegative,
                  char conversion, uint32_t precision) {
    Specifier layout{specifier.flags, specifier.width, std::nullopt};
    llvm::erase(layout.flags, '#');
    layout.conversion = 'u';
    bool isFixed = llvm::toLower(conversion) == 'f';
    Digits::Rounded rounded =
        isFixed ? digits.toFixed(precision) : digits.toScientific(precision);
    bool hasPoint = precision != 0 || specifier.has('#');
    auto addFraction = [&](Form &form) {
      form.addText(hasPoint ? "." : "");
      if (precision != 0)
        form.addDigits(rounded.fraction, 'u', precision);
    };
    if (isFixed) {
      Value fits =
          emit.compare(Predicate::slt, digits.getExponent(),
                       emit.i32(Digits::getCapacity(number.words.size())));
      return addWhole({layout, rounded.whole, isNegative, SIZE_MAX,
                       hasPoint + precision, addFraction},
                      emit.bitAnd(condition, fits));
    }

    Value isSmall = emit.compare(Predicate::slt, rounded.exponent, emit.i32(0));
    Value power = emit.select(isSmall, emit.sub(emit.i32(0), rounded.exponent),
                              rounded.exponent);
    // Only an f64 can have an exponent of three digits, and its length matters
    // only for padding to a width.
    bool isLong =
        number.type.bits == 64 && layout.width > hasPoint + precision + 5;
    for (uint32_t length : llvm::seq<uint32_t>(2, isLong ? 4 : 3)) {
      Value hasLength = emit.bitAnd(
          condition, emit.atMost(emit.i32(length == 3 ? 100 : 0), power));
      for (char sign : {'+', '-'}) {
        auto addRest = [&](Form &form) {
          addFraction(form);
          form.addText(std::string{conversion, sign});
          form.addDigits(power, 'u', 2);
        };
        addWhole({layout, rounded.whole, isNegative, 1,
                  hasPoint + precision + 2 + length, addRest},
                 sign == '-' ? emit.bitAnd(hasLength, isSmall) : hasLength);
      }
    }
  }

  bool hasDecimalForms(uint32_t capacity) const {
    return StringRef("fFeE").contains(specifier.conversion) &&
           specifier.precision.value_or(6) <= capacity;
  }

  void addSingle() {
    Value word =
        number.type.bits == 32
            ? number.words.front()
            : emit.reinterpret(getFloat(emit, number), emit.getI32Type());
    addNative(always, word);
    if (!hasDecimalForms(Digits::getCapacity(1)))
      return;
    Value isFinite = emit.below(emit.bitAnd(word, emit.i32(INT32_MAX)),
                                emit.i32(0x7f800000));
    Value isNegative = emit.compare(Predicate::slt, word, emit.i32(0));
    addDecimal(Digits(emit, word), isFinite, isNegative, specifier.conversion,
               specifier.precision.value_or(6));
  }

  /// An f64 with its fraction rounded to that of an f32.
  struct Narrowed {
    Value word;
    /// Whether the f64 lies among the normal f32.
    Value isNormal;
    Value isFinite;
    Value isExact;
  };

  Narrowed narrow(Value low, Value high) {
    Value zero = emit.i32(0);
    Value magnitude = emit.bitAnd(high, emit.i32(INT32_MAX));
    Value rebiased = emit.sub(magnitude, emit.i32((1023 - 127) << 20));
    Value isNormal =
        emit.below(emit.sub(rebiased, emit.i32(1 << 20)), emit.i32(254 << 20));
    Value word = emit.shl(rebiased, emit.i32(3));
    word = emit.bitOr(word, emit.shr(low, emit.i32(29)));
    Value half = emit.bitAnd(emit.shr(low, emit.i32(28)), emit.i32(1));
    word = emit.min(emit.add(word, half), emit.i32(0x7f7fffff));
    word = emit.select(isNormal, word, zero);
    Value isFinite = emit.below(magnitude, emit.i32(0x7ff00000));
    Value fraction = emit.bitOr(emit.bitAnd(high, emit.i32(0xfffff)), low);
    Value special = emit.select(emit.equal(fraction, zero),
                                emit.i32(0x7f800000), emit.i32(0x7fc00000));
    word = emit.select(isFinite, word, special);
    word = emit.bitOr(word, emit.bitAnd(high, emit.i32(INT32_MIN)));
    Value isZero = emit.equal(emit.bitOr(magnitude, low), zero);
    Value isSpecial = emit.bitOr(isZero, emit.bitNot(isFinite));
    Value isShort = emit.equal(emit.shl(low, emit.i32(3)), zero);
    return {word, isNormal, isFinite,
            emit.bitOr(isSpecial, emit.bitAnd(isNormal, isShort))};
  }

  /// Whether an f32 has the same digits and exponent as `rounded`.
  Value hasSameDigits(Value word, const Digits::Rounded &rounded,
                      uint32_t precision) {
    Digits::Rounded own = Digits(emit, word).toScientific(precision);
    Value same = emit.equal(own.exponent, rounded.exponent);
    for (auto [narrow, wide] : {std::pair(own.whole, rounded.whole),
                                std::pair(own.fraction, rounded.fraction)})
      same = emit.bitAnd(same,
                         emit.equal(emit.resize(narrow, wide.getType()), wide));
    return same;
  }

  void addDouble() {
    Digits digits(emit, number.words);
    Value high = number.words.back();
    Value isNegative = emit.compare(Predicate::slt, high, emit.i32(0));
    Narrowed single = narrow(number.words.front(), high);
    char conversion = llvm::toLower(specifier.conversion);
    bool isDecimal = hasDecimalForms(Digits::getCapacity(2));
    uint32_t precision = specifier.precision.value_or(6);

    // A form with an exponent prints every value that no other form can.
    Value servesAsSingle =
        isDecimal ? emit.bitNot(single.isFinite) : single.isExact;
    if (!isDecimal || conversion != 'e') {
      uint32_t shown =
          conversion == 'g' ? std::clamp(precision, 1U, 17U) - 1 : 16;
      Digits::Rounded rounded = digits.toScientific(shown);
      Value lead = emit.resize(rounded.whole, emit.getI32Type());
      lead = emit.select(isNegative, emit.sub(emit.i32(0), lead), lead);
      Form &form = forms.emplace_back(always);
      form.addValue("%d", withSign(emit, lead));
      form.addText(shown != 0 ? "." : "");
      if (shown != 0)
        form.addDigits(rounded.fraction, 'u', shown);
      form.addText("e");
      form.addValue("%d", withSign(emit, rounded.exponent));
      if (conversion == 'g' && shown <= Digits::getCapacity(1)) {
        Value isAlike = hasSameDigits(single.word, rounded, shown);
        servesAsSingle =
            emit.bitOr(servesAsSingle, emit.bitAnd(single.isNormal, isAlike));
      }
    }
    if (isDecimal)
      addDecimal(digits, always, isNegative, specifier.conversion, precision);
    // From 0.1 up, 17 decimals identify an f64.
    if (number.specifier.conversion == 0)
      addDecimal(
          digits,
          emit.compare(Predicate::sge, digits.getExponent(), emit.i32(-1)),
          isNegative, 'f', 17);
    addNative(servesAsSingle, single.word);
  }

  Emitter &emit;
  const Number &number;
  Specifier specifier;
  Value always;
  SmallVector<Form> forms;
};
} // namespace

Choice text::spellForLayer(Emitter &emit, const Number &number) {
  return Speller(emit, number).spell();
}
