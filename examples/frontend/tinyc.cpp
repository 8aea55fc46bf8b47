// tinyc IN.tiny OUT.spv: builds IR with OpBuilder while it parses, and leaves
// the rest to ShaderDialect. Reports point into IN.tiny because every op has a
// location there.
//
//   function   = "fn" name "(" [name {"," name}] ")" block
//   block      = "{" {statement ";"} expression "}"
//   statement  = "let" name "=" expression
//              | "assert!" "(" condition "," string {"," expression} ")"
//   condition  = expression ("==" | "!=" | "<" | "<=" | ">" | ">=") expression
//   expression = term {("+" | "-") term}
//   term       = primary {("*" | "/" | "%") primary}
//   primary    = number | name | name "(" arguments ")" | "(" expression ")"
//              | "src" "[" expression "]" | "if" condition block "else" block

#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Pipeline/CompileModule.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/ScopedHashTable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace {
class Parser {
public:
  Parser(llvm::SourceMgr &sources, MLIRContext &context)
      : sources(sources), input(*sources.getMemoryBuffer(1)),
        rest(input.getBuffer()), builder(&context), u32(builder.getI32Type()),
        buffer(MemRefType::get({ShapedType::kDynamic}, u32)) {
    rest.consume_front("\xEF\xBB\xBF");
  }

  OwningOpRef<ModuleOp> parseProgram() {
    advance();
    OwningOpRef<ModuleOp> module = ModuleOp::create(here());
    while (!token.empty()) {
      builder.setInsertionPointToEnd(module->getBody());
      parseFunction();
    }
    auto main = module->lookupSymbol<func::FuncOp>("main");
    if (!main)
      fail("there is no function 'main'");
    builder.setInsertionPointToEnd(module->getBody());
    buildEntry(main);
    return module;
  }

private:
  /// The entry point's typed parameters are the shader's whole interface.
  void buildEntry(func::FuncOp main) {
    Location loc = main.getLoc();
    auto entry = shader::EntryOp::create(builder, loc, shader::Stage::Compute,
                                         "entry", ArrayRef<int32_t>{4, 1, 1});
    auto add = [&](StringRef name, Type type, shader::ParamKind kind,
                   ArrayRef<uint32_t> binding, shader::Qualifiers qualifiers) {
      StringAttr label = builder.getStringAttr(name);
      StringAttr builtin = binding.empty() ? label : nullptr;
      return entry.addParam(type,
                            shader::ParamAttr::get(builder.getContext(), kind,
                                                   binding, builtin, qualifiers,
                                                   Attribute(), label),
                            loc);
    };
    Value id = add("GlobalInvocationId", VectorType::get(3, u32),
                   shader::ParamKind::Builtin, {}, shader::Qualifiers::None);
    Value in = add("src", buffer, shader::ParamKind::Storage, {0, 0},
                   shader::Qualifiers::ReadOnly);
    Value out = add("dst", buffer, shader::ParamKind::Storage, {0, 1},
                    shader::Qualifiers::None);

    builder.setInsertionPointToEnd(&entry.front());
    Value x = shader::ExtractOp::create(builder, loc, id, ArrayRef<int64_t>{0});
    auto call = func::CallOp::create(builder, loc, main, ValueRange{in, x});
    memref::StoreOp::create(builder, loc, call.getResult(0), out, toIndex(x));
    shader::ReturnOp::create(builder, loc);
  }

  /// Each function takes `src` before its own parameters.
  void parseFunction() {
    Location loc = here();
    expect("fn");
    auto function = func::FuncOp::create(builder, loc, parseName(),
                                         builder.getFunctionType(buffer, u32));
    function.setPrivate();
    builder.setInsertionPointToEnd(function.addEntryBlock());
    src = function.getArgument(0);
    llvm::ScopedHashTableScope<StringRef, Value> scope(variables);
    parseList([&] {
      (void)function.insertArgument(function.getNumArguments(), u32, {},
                                    here());
      variables.insert(parseName(), function.getArguments().back());
    });
    func::ReturnOp::create(builder, loc, parseBlock());
  }

  Value parseBlock() {
    llvm::ScopedHashTableScope<StringRef, Value> scope(variables);
    expect("{");
    for (; token == "let" || token == "assert"; expect(";")) {
      if (!accept("let")) {
        parseAssert();
        continue;
      }
      StringRef name = parseName();
      expect("=");
      variables.insert(name, parseExpression());
    }
    Value result = parseExpression();
    expect("}");
    return result;
  }

  void parseAssert() {
    Location loc = here();
    for (StringRef text : {"assert", "!", "("})
      expect(text);
    Value condition = parseCondition();
    expect(",");
    if (token.size() < 2 || token.front() != '"' || token.back() != '"')
      fail("expected a message");
    StringRef message = advance().drop_front().drop_back();
    SmallVector<Value> values;
    while (accept(","))
      values.push_back(parseExpression());
    expect(")");
    shader::AssertOp::create(builder, loc, condition, message, values);
  }

  Value parseCondition() {
    using Predicate = arith::CmpIPredicate;
    Value left = parseExpression();
    Location loc = here();
    for (auto [text, predicate] : {std::pair{"==", Predicate::eq},
                                   {"!=", Predicate::ne},
                                   {"<", Predicate::ult},
                                   {"<=", Predicate::ule},
                                   {">", Predicate::ugt},
                                   {">=", Predicate::uge}})
      if (accept(text))
        return arith::CmpIOp::create(builder, loc, predicate, left,
                                     parseExpression());
    fail("expected a comparison");
  }

  Value parseExpression() {
    for (Value left = parseTerm();;) {
      Location loc = here();
      if (accept("+"))
        left = arith::AddIOp::create(builder, loc, left, parseTerm());
      else if (accept("-"))
        left = arith::SubIOp::create(builder, loc, left, parseTerm());
      else
        return left;
    }
  }

  Value parseTerm() {
    for (Value left = parsePrimary();;) {
      Location loc = here();
      if (accept("*"))
        left = arith::MulIOp::create(builder, loc, left, parsePrimary());
      else if (accept("/"))
        left = arith::DivUIOp::create(builder, loc, left, parsePrimary());
      else if (accept("%"))
        left = arith::RemUIOp::create(builder, loc, left, parsePrimary());
      else
        return left;
    }
  }

  Value parsePrimary() {
    Location loc = here();
    if (uint32_t number = 0; !token.getAsInteger(10, number)) {
      advance();
      return arith::ConstantIntOp::create(builder, loc, u32,
                                          static_cast<int32_t>(number));
    }
    if (accept("(")) {
      Value inner = parseExpression();
      expect(")");
      return inner;
    }
    if (accept("if"))
      return parseIf(loc);
    if (accept("src")) {
      expect("[");
      Value index = toIndex(parseExpression());
      expect("]");
      // ShaderDialect adds the bounds check.
      return memref::LoadOp::create(builder, loc, src, index);
    }
    StringRef name = parseName();
    if (token == "(") {
      SmallVector<Value> arguments = {src};
      parseList([&] { arguments.push_back(parseExpression()); });
      return func::CallOp::create(builder, loc, name, u32, arguments)
          .getResult(0);
    }
    if (!variables.count(name))
      fail("there is no variable '" + name + "'", loc);
    return variables.lookup(name);
  }

  Value parseIf(Location loc) {
    auto branch = scf::IfOp::create(builder, loc, u32, parseCondition(),
                                    /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(branch.thenBlock());
    scf::YieldOp::create(builder, loc, parseBlock());
    expect("else");
    builder.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(builder, loc, parseBlock());
    return branch.getResult(0);
  }

  void parseList(function_ref<void()> parseItem) {
    expect("(");
    if (token != ")") {
      do
        parseItem();
      while (accept(","));
    }
    expect(")");
  }

  StringRef parseName() {
    if (token.empty() || !llvm::isAlpha(token.front()))
      fail("expected a name");
    return advance();
  }

  Value toIndex(Value value) {
    return arith::IndexCastUIOp::create(builder, value.getLoc(),
                                        builder.getIndexType(), value);
  }

  /// Returns the current token, and reads the next.
  StringRef advance() {
    rest = rest.ltrim();
    while (rest.starts_with("//"))
      rest = rest.substr(rest.find('\n')).ltrim();
    size_t size =
        rest.find_if_not([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (rest.starts_with("\""))
      size = std::min(rest.find('"', 1), rest.size()) + 1;
    else if (size == 0)
      size = llvm::is_contained<StringRef>({"==", "!=", "<=", ">="},
                                           rest.take_front(2))
                 ? 2
                 : 1;
    StringRef current = std::exchange(token, rest.take_front(size));
    rest = rest.drop_front(token.size());
    return current;
  }

  bool accept(StringRef text) { return token == text && !advance().empty(); }

  void expect(StringRef text) {
    if (!accept(text))
      fail("expected '" + text + "'");
  }

  Location here() {
    auto [line, column] =
        sources.getLineAndColumn(SMLoc::getFromPointer(token.data()));
    return FileLineColLoc::get(builder.getContext(),
                               input.getBufferIdentifier(), line, column);
  }

  [[noreturn]] void fail(const Twine &message,
                         std::optional<Location> loc = std::nullopt) {
    emitError(loc.value_or(here()), message);
    std::exit(1);
  }

  llvm::SourceMgr &sources;
  const llvm::MemoryBuffer &input;
  StringRef token, rest;
  OpBuilder builder;
  Type u32, buffer;
  Value src;
  llvm::ScopedHashTable<StringRef, Value> variables;
};
} // namespace

int main(int argc, char **argv) {
  llvm::ExitOnError check("error: ");
  if (argc != 3)
    check(llvm::createStringError("usage: tinyc IN.tiny OUT.spv"));
  auto input = llvm::MemoryBuffer::getFile(argv[1]);
  if (!input)
    check(llvm::createFileError(argv[1], input.getError()));
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*input), SMLoc());

  MLIRContext context;
  context
      .loadDialect<shader::ShaderDialect, arith::ArithDialect,
                   func::FuncDialect, memref::MemRefDialect, scf::SCFDialect>();
  context.printOpOnDiagnostic(false);
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  OwningOpRef<ModuleOp> module = Parser(sources, context).parseProgram();

  shader::CompileOptions options;
  options.abort.mode = shader::AbortMode::Report;
  options.checks = {shader::CheckKind::DivZero};
  FailureOr<shader::CompiledModule> compiled =
      shader::compileModule(*module, options);
  if (failed(compiled))
    return 1;

  for (const auto &binding : compiled->reflection.bindings)
    llvm::outs() << binding.name << " is at " << binding.set << ":"
                 << binding.binding << "\n";
  check(llvm::writeToOutput(argv[2], [&](raw_ostream &stream) {
    stream.write(reinterpret_cast<const char *>(compiled->words.data()),
                 compiled->words.size() * sizeof(uint32_t));
    return llvm::Error::success();
  }));
  return 0;
}
