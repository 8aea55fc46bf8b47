// Writes records to the host's buffer, in the format of Report/Format.h. No
// invocation ever waits for another, and the code exists once in a module.

#include "Channel/HostChannel.h"
#include "ShaderDialect/Report/Format.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "Sites.h"

#include <map>

using namespace mlir;
using namespace mlir::shader;
using namespace shaderdialect::report;
using Values = Emitter::Values;

/// Whether `options` ask for another report binding or address than `table`
/// has.
static bool differs(const AbortOptions &options, const SiteTable &table) {
  if (const std::optional<ReportAddress> &wanted = options.reportAddress)
    return !table.address || table.address->source != wanted->source ||
           table.address->number != wanted->number;
  return options.reportBinding &&
         (table.address ||
          *options.reportBinding != Binding(table.set, table.binding));
}

/// Whether the first release could write such a site.
static bool hasReleasedKind(const Site &site) {
  return llvm::is_contained<StringRef>({"", "assert", "bounds", "loop-limit",
                                        "div-zero", "overflow", "shift", "nan"},
                                       StringRef(site.kind));
}

/// Handles a module that was compiled with `--abort=report` before. It keeps
/// its report binding, and cannot take new sites.
static LogicalResult keepReports(ModuleOp module, const AbortOptions &options,
                                 const SiteTable &added) {
  std::vector<std::string> strings;
  for (auto string : module.getOps<StringOp>())
    strings.push_back(string.getText().str());
  if (auto tables = decodeStrings(strings);
      tables && llvm::any_of(*tables, [&](const SiteTable &table) {
        return differs(options, table);
      }))
    emitWarning(module.getLoc(),
                "this module reports already, and keeps its report binding");
  if (added.sites.empty())
    return success();
  return emitError(module.getLoc(),
                   "this module reports already, so it cannot "
                   "take further checks; compile its source instead");
}

namespace {
class ReportStrategy : public AbortStrategy {
public:
  /// Without a `channel`, the strategy makes its own.
  ReportStrategy(HostChannel *channel, AbortOptions options)
      : channel(channel), options(std::move(options)) {}

  bool canGoOn() const override { return true; }

  LogicalResult prepare(Globals &owner, SiteTable &table) override {
    globals = &owner;
    sites = &table;
    ModuleOp module = owner.getModule();
    if (hasSiteTable(module))
      return keepReports(module, options, table);
    if (!channel) {
      ownChannel = createHostChannel(owner, options);
      channel = ownChannel.get();
    }
    if (failed(channel->placeReports(table)))
      return failure();
    if (table.sites.empty())
      return success();
    if (table.pathWords > kMaximumRecordWords / 2)
      return emitError(module.getLoc())
             << "a path of calls takes more than the limit of "
             << kMaximumRecordWords / 2 << " words";
    describeOriginal(module, table);
    bool isFromBinary = table.shaderHash.has_value();
    if (options.shaderHash == 0U)
      table.shaderHash.reset();
    else if (options.shaderHash)
      table.shaderHash = options.shaderHash;
    version = getVersion(table);
    // A table that needs nothing newer than the first release is written
    // without kinds and instructions, exactly as that release wrote it.
    if (!isFromBinary && !table.shaderHash && version == kFormatVersion &&
        llvm::all_of(table.sites, hasReleasedKind)) {
      for (Site &site : table.sites) {
        site.kind.clear();
        site.instruction = 0;
      }
    }
    table.hash = computeHash(table);
    auto builder = OpBuilder::atBlockEnd(module.getBody());
    for (const std::string &text : encodeAsStrings(table))
      StringOp::create(builder, module.getLoc(), text);
    return success();
  }

  void emitAbort(Emitter &emit, EntryOp, const Event &event) override {
    call(emit, kAbortRecord, event);
  }

  void emitPrint(Emitter &emit, size_t, const Event &event) override {
    call(emit, kPrintRecord, event);
  }

private:
  Value word(Emitter &emit, Value index) {
    return channel->getReportWord(emit, buffer, index);
  }

  Value add(Emitter &emit, Value index, Value amount) {
    return emit.atomic(Opcode::AtomicIAdd, word(emit, index), amount);
  }

  /// Events of one kind and size share a function.
  void call(Emitter &emit, RecordKind kind, const Event &event) {
    Values parts{event.site, event.model, event.wordCount};
    llvm::append_range(parts, event.invocation);
    llvm::append_range(parts, event.path);
    llvm::append_range(parts, event.words);
    if (event.earlier)
      parts.push_back(event.earlier);
    // One array, since a function has at most 255 parameters.
    auto type = ArrayType::get(emit.getI32Type(), parts.size());
    func::FuncOp &function = writers[{kind, parts.size(), bool(event.earlier)}];
    if (!function) {
      function = globals->createFunction(
          emit.getUnknownLoc(),
          kind == kAbortRecord ? "shader_abort" : "shader_print", type, {});
      Emitter inner(emit.getUnknownLoc(), emit.getContext());
      inner.setInsertionPointToStart(&function.front());
      Values got;
      for (int64_t index : llvm::seq<int64_t>(parts.size()))
        got.push_back(ExtractOp::create(inner, function.getArgument(0), index));
      ValueRange all(got);
      write(inner, kind,
            {all[0], all[1], all.slice(3, 3), all.slice(6, event.path.size()),
             all.slice(6 + event.path.size(), event.words.size()), all[2],
             /*functions=*/{}, event.earlier ? all.back() : Value()});
      func::ReturnOp::create(inner);
    }
    func::CallOp::create(emit, function,
                         ConstructOp::create(emit, type, parts).getResult());
  }

  /// Counts a failure under `key` in the hash table at `start`. Returns the
  /// index of the word that holds the count, or 0 if no slot was free, and
  /// whether this failure is the first under `key`.
  std::pair<Value, Value> claim(Emitter &emit, Value key, Value start,
                                Value slots) {
    key = emit.max(key, emit.i32(1));
    Value probes = emit.variable(emit.getI32Type());
    Value counter = emit.variable(emit.getI32Type());
    Value position = emit.variable(emit.getI32Type());
    emit.store(emit.i32(0), probes);
    emit.store(emit.rem(key, slots), position);
    emit.repeat([&] {
      Value probe = emit.load(probes);
      Value slot = emit.load(position);
      Value after = emit.add(slot, emit.i32(1));
      emit.store(emit.select(emit.below(after, slots), after, emit.i32(0)),
                 position);
      Value at = emit.add(start, emit.mul(slot, emit.i32(kSlotWords)));
      // naga, wgpu's translator, cannot use the result of a compare-exchange. A
      // key never changes once it is set, so a load gives the same answer.
      Value slotKey = word(emit, at);
      emit.atomic(Opcode::AtomicCompareExchange, slotKey, {key, emit.i32(0)});
      Value isOurs = emit.equal(emit.atomic(Opcode::AtomicLoad, slotKey), key);
      emit.store(emit.select(isOurs, emit.add(at, emit.i32(1)), emit.i32(0)),
                 counter);
      Value next = emit.add(probe, emit.i32(1));
      emit.store(next, probes);
      Value mayGoOn = emit.below(next, emit.i32(kMaximumProbes));
      return emit.bitAnd(mayGoOn, emit.bitNot(isOurs));
    });
    // If no slot was free, `at` is 0, and the atomic adds zero to the buffer's
    // first word. That word already counts this invocation, so `before` is not
    // zero, and the failure is not taken for the first.
    Value at = emit.load(counter);
    Value before = add(emit, at, emit.min(at, emit.i32(1)));
    return {at, emit.equal(before, emit.i32(0))};
  }

  /// Hashes `more` into `key`. Each step is invertible, so two paths that
  /// differ in one word never get the same key.
  static Value mix(Emitter &emit, Value key, Value more) {
    Value product = emit.mul(emit.bitXor(key, more), emit.i32(0x9E3779B1));
    return emit.bitXor(product, emit.shr(product, emit.i32(15)));
  }

  /// An invocation's first failure is counted in the first word of the buffer,
  /// and its later failures in the last word.
  void count(Emitter &emit, const Event &event) {
    Value index = emit.i32(kAbortCount);
    Value amount = emit.i32(1);
    if (event.earlier) {
      Value isFirst = emit.equal(event.earlier, emit.i32(0));
      Value fits = emit.atMost(emit.i32(kMinimumWords), buffer.length);
      Value last = emit.sub(emit.max(buffer.length, amount), amount);
      index = emit.select(isFirst, index, last);
      amount = emit.select(emit.bitOr(isFirst, fits), amount, emit.i32(0));
    }
    add(emit, index, amount);
  }

  void write(Emitter &emit, RecordKind kind, const Event &event) {
    auto giveUpIf = [&](Value condition) {
      emit.ifThen(condition, [&] { LeaveOp::create(emit, ValueRange()); });
    };
    bool isAbort = kind == kAbortRecord;
    Value one = emit.i32(1);
    buffer = channel->openReports(emit);
    Value length = buffer.length;
    if (isAbort)
      count(emit, event);
    giveUpIf(emit.below(length, emit.i32(kMinimumWords)));
    emit.atomic(Opcode::AtomicStore, word(emit, emit.i32(kVersionWord)),
                emit.i32(kMagic | version));
    emit.atomic(Opcode::AtomicStore, word(emit, emit.i32(kBufferWords)),
                length);
    Value slots = emit.shr(length, emit.i32(kSlotShift));
    Value tableWords = emit.mul(slots, emit.i32(kSlotWords));
    Value pathTable = emit.add(emit.i32(kHeaderWords), tableWords);
    Value heap = emit.add(pathTable, tableWords);
    Value room = emit.sub(length, heap);
    if (version == kSecondVersion)
      room = emit.sub(room, one);
    size_t fixed =
        kRecordFixedWords + (buffer.command ? 1 : 0) + event.path.size();
    Value size =
        emit.add(event.wordCount, emit.i32(static_cast<int64_t>(fixed)));

    Value hash = emit.i32(sites->hash);
    Value siteCount = emit.i32(0);
    Value pathCount = siteCount;
    auto reserveOptional = [&] {
      // Prints and further paths may take only half of the heap. The first test
      // only reads the counter, so that failed attempts cannot make it wrap.
      Value half = emit.shr(room, one);
      Value used = emit.i32(kOptionalUsed);
      giveUpIf(emit.below(half, add(emit, used, emit.i32(0))));
      giveUpIf(emit.below(half, emit.add(add(emit, used, size), size)));
    };
    if (isAbort) {
      Value key = emit.add(hash, event.site);
      Value isFirst;
      std::tie(siteCount, isFirst) =
          claim(emit, key, emit.i32(kHeaderWords), slots);
      if (event.path.empty()) {
        giveUpIf(emit.bitNot(isFirst));
      } else {
        giveUpIf(emit.equal(siteCount, emit.i32(0)));
        key = mix(emit, key, emit.i32(0));
        for (Value part : event.path)
          key = mix(emit, key, part);
        Value isNewPath;
        std::tie(pathCount, isNewPath) = claim(emit, key, pathTable, slots);
        emit.ifThen(emit.bitNot(isFirst), [&] {
          giveUpIf(emit.bitNot(isNewPath));
          reserveOptional();
        });
      }
    } else {
      add(emit, emit.i32(kPrintCount), one);
      reserveOptional();
    }

    Value offset = add(emit, emit.i32(kHeapUsed), size);
    giveUpIf(emit.below(room, emit.add(offset, size)));
    Value start = emit.add(heap, offset);
    Value tag =
        emit.bitOr(emit.shl(size, emit.i32(kTagSizeShift)), emit.i32(kind));
    tag = emit.bitOr(tag, emit.shl(event.model, emit.i32(kTagModelShift)));
    Values fields{tag, hash, event.site, siteCount, pathCount};
    llvm::append_range(fields, event.invocation);
    if (buffer.command)
      fields.push_back(buffer.command);
    llvm::append_range(fields, event.path);
    llvm::append_range(fields, event.words);
    if (isAbort)
      return storeInLoops(emit, fields, start, size);
    for (auto [index, field] : llvm::enumerate(fields))
      channel->storeReportWord(
          emit, buffer, emit.add(start, emit.i32(static_cast<int64_t>(index))),
          field);
  }

  /// Stores the first `size` of `fields`, with a loop that selects each field
  /// in turn. A driver spends far longer compiling a store than a select, and
  /// the slower code runs only once for each record.
  void storeInLoops(Emitter &emit, ArrayRef<Value> fields, Value start,
                    Value size) {
    constexpr size_t kFieldsPerLoop = 32;
    auto number = [&](size_t index) {
      return emit.i32(static_cast<int64_t>(index));
    };
    Value position = emit.variable(emit.getI32Type());
    for (size_t first = 0; first < fields.size(); first += kFieldsPerLoop) {
      if (first != 0)
        emit.ifThen(emit.atMost(size, number(first)),
                    [&] { LeaveOp::create(emit, ValueRange()); });
      size_t end = std::min(fields.size(), first + kFieldsPerLoop);
      Value stop = end == fields.size() ? size : emit.min(size, number(end));
      emit.store(number(first), position);
      emit.repeat([&] {
        Value at = emit.load(position);
        Value field = fields[first];
        for (size_t index : llvm::seq(first + 1, end))
          field =
              emit.select(emit.equal(at, number(index)), fields[index], field);
        channel->storeReportWord(emit, buffer, emit.add(start, at), field);
        Value next = emit.add(at, emit.i32(1));
        emit.store(next, position);
        return emit.below(next, stop);
      });
    }
  }

  HostChannel *channel;
  std::unique_ptr<HostChannel> ownChannel;
  AbortOptions options;
  uint32_t version = kFormatVersion;
  Globals *globals = nullptr;
  SiteTable *sites = nullptr;
  /// In the function that is being written.
  HostChannel::ReportBuffer buffer;
  std::map<std::tuple<RecordKind, size_t, bool>, func::FuncOp> writers;
};
} // namespace

std::unique_ptr<AbortStrategy>
mlir::shader::createReportStrategy(std::optional<Binding> binding) {
  AbortOptions options;
  options.reportBinding = binding;
  return std::make_unique<ReportStrategy>(nullptr, options);
}

std::unique_ptr<AbortStrategy>
mlir::shader::createReportStrategy(HostChannel &channel,
                                   const AbortOptions &options) {
  return std::make_unique<ReportStrategy>(&channel, options);
}
