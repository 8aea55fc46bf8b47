// The strategies that hand the host a printf format: `printf` and `native`.

#include "ShaderDialect/Aborts/AbortStrategy.h"
#include "Sites.h"
#include "Text/Format.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::shader;
using text::Format;
using text::Reader;
using text::switchOn;
using Values = Emitter::Values;

/// A site with at most this many chains of calls has a message for each.
constexpr uint64_t kMostChains = 16;

namespace {
class PrintfStrategy : public AbortStrategy {
public:
  bool canGoOn() const override { return true; }

  LogicalResult prepare(Globals &owner, report::SiteTable &table) override {
    globals = &owner;
    sites = &table;
    sparePrints = text::kSparePrints;
    abortsIn.resize(table.functions.size());
    for (auto [index, site] : llvm::enumerate(table.sites))
      if (!site.isPrint)
        abortsIn[site.function].push_back(static_cast<int64_t>(index) + 1);
    return success();
  }

  void emitPrint(Emitter &emit, size_t index, const Event &event) override {
    Format format(emit, Reader::Layer);
    format.addMessage(sites->sites[index], event.words, 1, sparePrints);
    format.addText("\n");
    print(emit, format);
  }

  void emitAbort(Emitter &emit, EntryOp entry, const Event &event) override {
    findChains(event);
    bool hasLongChains = llvm::any_of(event.functions, [&](uint32_t function) {
      return !abortsIn[function].empty() &&
             reached.at(function).chains > kMostChains;
    });
    if (event.goesOn && !event.words.empty())
      emit.ifThen(emit.equal(event.wordCount, emit.i32(0)), [&] {
        Format note(emit, Reader::Layer);
        note.addText("note: any values in the next message were not kept\n");
        print(emit, note);
      });
    if (hasLongChains)
      beginLongChains(emit, event);
    // The function whose caller is printed next, or -1 if the backtrace is
    // complete.
    Value current = emit.variable(emit.getI32Type());
    emit.store(emit.i32(-1), current);
    switchOn(emit, event.site, getAborts(event), [&](int64_t number) {
      const report::Site &site = sites->sites[number - 1];
      uint64_t chains = reached.at(site.function).chains;
      Format format(emit, getAbortReader());
      format.addText(site.severity == report::Severity::Warning ? "warning: "
                                                                : "error: ");
      format.addMessage(site, event.words, chains <= kMostChains ? chains : 1,
                        sparePrints);
      format.addText("\n");
      format.addFrames(site.frames);
      if (chains <= kMostChains)
        return sendChains(emit, entry, event, format, site.function);
      emit.store(emit.i32(site.function), current);
      sendHead(emit, entry, event, format);
    });
    if (hasLongChains)
      sendTail(emit, entry, event, current);
  }

protected:
  static void print(Emitter &emit, const Format &format) {
    format.forEachSpelling([&](const text::Spelling &spelling) {
      SmallVector<Attribute> layout{emit.getStringAttr(spelling.format)};
      layout.append(spelling.arguments.size(), emit.getUnitAttr());
      InstrOp::create(emit, Type(), Opcode::DebugPrintf, spelling.arguments,
                      emit.getArrayAttr(layout));
    });
  }

  virtual Reader getAbortReader() const { return Reader::Layer; }

  /// Sends a whole message.
  virtual void send(Emitter &emit, const Format &format) {
    print(emit, format);
  }

  virtual void beginLongChains(Emitter &, const Event &) {}

  /// For a site with more than kMostChains chains of calls: the head is one
  /// message with the first frame, and the tail has a message for each further
  /// frame.
  virtual void sendHead(Emitter &emit, EntryOp, const Event &, Format &format) {
    print(emit, format);
  }

  virtual void sendTail(Emitter &emit, EntryOp entry, const Event &event,
                        Value current) {
    for (uint32_t function : event.functions) {
      emit.ifThen(emit.equal(emit.load(current), emit.i32(function)), [&] {
        Format last(emit, Reader::Layer);
        last.addInvocation(entry.getStage(), event.invocation);
        if (reached.at(function).edges.empty())
          return print(emit, last);
        forCaller(emit, event, function, [&](const report::CallEdge &edge) {
          Format format(emit, Reader::Layer);
          format.addFrames(edge.frames);
          print(emit, format);
          emit.store(emit.i32(edge.caller), current);
        });
      });
    }
  }

  /// Runs `body` for the call through which the failed invocation entered the
  /// function `index`.
  void forCaller(Emitter &emit, const Event &event, uint32_t index,
                 function_ref<void(const report::CallEdge &)> body) const {
    const report::Function &function = sites->functions[index];
    ArrayRef<int64_t> edges = reached.at(index).edges;
    if (edges.size() == 1)
      return body(function.callers[edges.front()]);
    Value word = emit.shr(event.path[function.pathOffset / 32],
                          emit.i32(function.pathOffset % 32));
    switchOn(emit,
             emit.bitAnd(word, emit.i32((int64_t{1} << function.pathBits) - 1)),
             edges, [&](int64_t edge) { body(function.callers[edge]); });
  }

  /// The numbers of the sites at which the entry point may abort.
  SmallVector<int64_t> getAborts(const Event &event) const {
    SmallVector<int64_t> numbers;
    for (uint32_t function : event.functions)
      for (int64_t number : abortsIn[function])
        if (sites->sites[number - 1].goesOn == event.goesOn)
          numbers.push_back(number);
    return numbers;
  }

  /// How the current entry point comes to a function.
  struct Reach {
    /// The indices among the function's callers.
    SmallVector<int64_t> edges;
    /// The number of chains of calls, and the length of the longest.
    uint64_t chains = 0;
    size_t depth = 0;
  };

  DenseMap<uint32_t, Reach> reached;
  Globals *globals = nullptr;
  const report::SiteTable *sites = nullptr;

private:
  void findChains(const Event &event) {
    reached.clear();
    for (uint32_t function : llvm::reverse(event.functions)) {
      Reach reach;
      for (auto [index, edge] :
           llvm::enumerate(sites->functions[function].callers)) {
        auto caller = reached.find(edge.caller);
        if (caller == reached.end())
          continue;
        reach.edges.push_back(static_cast<int64_t>(index));
        reach.chains += caller->second.chains;
        reach.depth = std::max(reach.depth, caller->second.depth + 1);
      }
      reach.chains = std::clamp<uint64_t>(reach.chains, 1, kMostChains + 1);
      reached[function] = std::move(reach);
    }
  }

  void sendChains(Emitter &emit, EntryOp entry, const Event &event,
                  Format format, uint32_t function) {
    while (reached.at(function).edges.size() == 1)
      forCaller(emit, event, function, [&](const report::CallEdge &edge) {
        format.addFrames(edge.frames);
        function = edge.caller;
      });
    if (reached.at(function).edges.empty()) {
      format.addInvocation(entry.getStage(), event.invocation);
      return send(emit, format);
    }
    forCaller(emit, event, function, [&](const report::CallEdge &edge) {
      Format longer = format;
      longer.addFrames(edge.frames);
      sendChains(emit, entry, event, longer, edge.caller);
    });
  }

  /// For each function, the numbers of its sites that abort.
  std::vector<SmallVector<int64_t>> abortsIn;
  size_t sparePrints = 0;
};

/// Prints go through DebugPrintf, since OpAbortKHR is the only native channel.
class NativeStrategy : public PrintfStrategy {
public:
  bool canGoOn() const override { return false; }

  void emitAbort(Emitter &emit, EntryOp entry, const Event &event) override {
    if (entry.getStage() != Stage::Fragment)
      return PrintfStrategy::emitAbort(emit, entry, event);
    if (!demotes)
      demotes =
          globals->getModule()
              .walk([](InstrOp instr) {
                return WalkResult(success(getOpcode(instr) !=
                                          Opcode::DemoteToHelperInvocation));
              })
              .wasInterrupted();
    // A plain load of the builtin may give its value from before a demotion.
    Value isHelper =
        *demotes ? emit.instr(emit.getI1Type(), Opcode::IsHelperInvocationEXT)
                 : globals->loadBuiltin(emit, entry, "HelperInvocation",
                                        emit.getI1Type());
    emit.ifThen(emit.bitNot(isHelper),
                [&] { PrintfStrategy::emitAbort(emit, entry, event); });
  }

private:
  Reader getAbortReader() const override { return Reader::Printf; }

  void send(Emitter &emit, const Format &format) override {
    format.forEachSpelling(
        [&](const text::Spelling &spelling) { abortWith(emit, spelling); });
  }

  /// The message is a struct of the format, as words, and its arguments.
  static void abortWith(Emitter &emit, const text::Spelling &spelling) {
    std::string bytes = spelling.format;
    bytes.resize(llvm::alignTo(bytes.size() + 1, 4));
    SmallVector<int32_t> words;
    for (size_t at = 0; at < bytes.size(); at += 4)
      words.push_back(
          static_cast<int32_t>(llvm::support::endian::read32le(&bytes[at])));
    Values parts{createConstant(
        emit, emit.getLoc(), ArrayType::get(emit.getI32Type(), words.size(), 4),
        emit.getI32TensorAttr(words))};
    llvm::append_range(parts, spelling.arguments);

    SmallVector<DictionaryAttr> offsets;
    uint64_t end = 0;
    for (Value part : parts) {
      bool isFormat = offsets.empty();
      uint64_t size =
          isFormat ? bytes.size() : part.getType().getIntOrFloatBitWidth() / 8;
      uint64_t offset = isFormat ? 0 : llvm::alignTo(end, size);
      offsets.push_back(emit.getDictionaryAttr(NamedAttribute(
          "Offset", emit.getI64IntegerAttr(static_cast<int64_t>(offset)))));
      end = offset + size;
    }
    StringAttr unnamed = emit.getStringAttr("");
    auto type = StructType::get(emit.getContext(), unnamed,
                                llvm::to_vector(ValueRange(parts).getTypes()),
                                SmallVector<StringAttr>(parts.size(), unnamed),
                                offsets, emit.getDictionaryAttr({}));
    TerminateOp::create(
        emit, Opcode::AbortKHR,
        ConstructOp::create(emit, type, parts).getResult(),
        emit.getArrayAttr({TypeAttr::get(type), emit.getUnitAttr()}));
  }

  /// OpAbortKHR sends only one message. So for a site with more than
  /// kMostChains chains, the message gives just the line numbers of the
  /// innermost calls, which can be arguments of the format. Line 0 ends the
  /// chain.
  Values traceLines(Emitter &emit, const Event &event) const {
    Type word = emit.getI32Type();
    size_t count = 0;
    for (uint32_t function : event.functions)
      count = std::clamp(reached.at(function).depth, count, kMostLines);
    auto type = ArrayType::get(word, count + 1);
    Value found = emit.variable(type);
    Value next = emit.variable(word);
    Value current = emit.variable(word);
    emit.store(emit.zero(type), found);
    emit.store(emit.i32(0), next);
    switchOn(emit, event.site, getAborts(event), [&](int64_t number) {
      emit.store(emit.i32(sites->sites[number - 1].function), current);
    });
    for (uint32_t function : event.functions) {
      if (reached.at(function).depth == 0)
        continue;
      emit.ifThen(emit.equal(emit.load(current), emit.i32(function)), [&] {
        Value index = emit.load(next);
        emit.store(emit.min(emit.add(index, emit.i32(1)),
                            emit.i32(static_cast<int64_t>(count))),
                   next);
        forCaller(emit, event, function, [&](const report::CallEdge &edge) {
          emit.store(emit.i32(edge.frames.front().line),
                     emit.access(found, {index}));
          emit.store(emit.i32(edge.caller), current);
        });
      });
    }
    return llvm::map_to_vector(llvm::seq<int64_t>(count), [&](int64_t index) {
      return emit.load(emit.access(found, {emit.getI64IntegerAttr(index)}));
    });
  }

  void beginLongChains(Emitter &emit, const Event &event) override {
    lines = traceLines(emit, event);
  }

  void sendHead(Emitter &emit, EntryOp entry, const Event &event,
                Format &format) override {
    format.addText("  called from lines");
    for (Value line : lines) {
      format.addText(" ");
      format.addWord(line);
    }
    format.addText("\n");
    format.addInvocation(entry.getStage(), event.invocation);
    send(emit, format);
  }

  void sendTail(Emitter &, EntryOp, const Event &, Value) override {}

  static constexpr size_t kMostLines = 64;
  Values lines;
  std::optional<bool> demotes;
};
} // namespace

std::unique_ptr<AbortStrategy> mlir::shader::createPrintfStrategy() {
  return std::make_unique<PrintfStrategy>();
}

std::unique_ptr<AbortStrategy> mlir::shader::createNativeStrategy() {
  return std::make_unique<NativeStrategy>();
}
