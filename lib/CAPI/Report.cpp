#include "ShaderDialect-c/Report.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Report/Sources.h"
#include "ShaderDialect/Support/File.h"
#include "ShaderDialect/Support/Scalar.h"
#include "Wrap.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <list>
#include <map>

using namespace shaderdialect;
using Kind = report::ValueType::Kind;

static SdValueKind wrapKind(Kind kind) {
  switch (kind) {
  case Kind::Bool:
    return SdValueBool;
  case Kind::Signed:
    return SdValueSigned;
  case Kind::Unsigned:
    return SdValueUnsigned;
  case Kind::Float:
    break;
  }
  return SdValueFloat;
}

static SdScalar wrapScalar(uint64_t bits, report::ValueType type) {
  SdScalar scalar;
  if (type.kind == Kind::Float)
    scalar.f = decodeFloat(bits, type.bits);
  else if (type.kind == Kind::Signed)
    scalar.i = signExtend(bits, type.bits);
  else
    scalar.u = bits;
  return scalar;
}

namespace {
struct FramesView {
  explicit FramesView(const std::vector<report::Frame> &frames) {
    for (const report::Frame &frame : frames) {
      list.push_back(
          {wrap(frame.function), wrap(frame.file), frame.line, frame.column});
      pointers.push_back(&list.back());
    }
  }
  FramesView(const FramesView &) = delete;

  std::list<SdFrame> list;
  std::vector<const SdFrame *> pointers;
};

struct OtherView : SdOther {
  explicit OtherView(const report::Other &other)
      : SdOther(), framesView(other.frames) {
    label = wrap(other.label);
    frameCount = framesView.pointers.size();
    frames = framesView.pointers.data();
    if (other.invocation) {
      std::copy(other.invocation->id.begin(), other.invocation->id.end(),
                invocation);
      invocationName = formatInvocation(*other.invocation);
    }
    invocationText = wrap(invocationName);
  }

  FramesView framesView;
  std::string invocationName;
};

/// An SdEvent with what it points to, apart from the strings of its source.
struct EventView : SdEvent {
  explicit EventView(const report::Event &event)
      : SdEvent(),
        stageName(report::stageName(event.invocation.executionModel)),
        invocationName(formatInvocation(event.invocation)),
        framesView(event.frames) {
    for (const report::Value &value : event.values) {
      std::vector<SdScalar> &components = scalars.emplace_back();
      for (uint64_t bits : value.components)
        components.push_back(wrapScalar(bits, value.type));
      valueList.push_back({wrapKind(value.type.kind), value.type.bits,
                           components.size(), components.data()});
      valuePointers.push_back(&valueList.back());
    }
    message = wrap(event.message);
    valueCount = valuePointers.size();
    values = valuePointers.data();
    frameCount = framesView.pointers.size();
    frames = framesView.pointers.data();
    stage = wrap(stageName);
    std::copy(event.invocation.id.begin(), event.invocation.id.end(),
              invocation);
    invocationText = wrap(invocationName);
    count = 1;
    moduleHash = event.moduleHash;
    site = event.site;
    command = event.command;
    shaderHash = event.shaderHash.value_or(0);
    instruction = wrap(event.instruction);
    kind = {"", 0};
  }
  EventView(const EventView &) = delete;

  std::string stageName, invocationName;
  std::list<std::vector<SdScalar>> scalars;
  std::list<SdValue> valueList;
  std::vector<const SdValue *> valuePointers;
  FramesView framesView;
  std::optional<OtherView> otherView;
};
} // namespace

struct SdDecoder {
  std::vector<report::SiteTable> tables;
  std::string error;
};

struct SdReport {
  report::Report decoded;
  std::optional<std::string> error;
  SdCounts counts{};
  std::deque<EventView> aborts, prints;
  std::map<SdFormat, std::string> formatted;
};

SdReport *shaderdialect::wrap(Result<report::Report> decoded) {
  auto *report = new SdReport;
  if (!decoded) {
    report->error = decoded.error().message;
    return report;
  }
  report->decoded = std::move(*decoded);
  report->counts = {
      report->decoded.abortCount, report->decoded.unrecordedAborts,
      report->decoded.unrecordedPrints, report->decoded.hasErrors()};
  for (const report::Abort &abort : report->decoded.aborts) {
    EventView &view = report->aborts.emplace_back(abort);
    view.count = abort.count;
    view.otherPathCount = abort.otherPathCount;
    view.kind = wrap(abort.kind);
    view.isWarning = abort.severity == report::Severity::Warning;
    view.stopped = abort.stopped;
    if (abort.other)
      view.other = &view.otherView.emplace(*abort.other);
  }
  for (const report::Event &print : report->decoded.prints)
    report->prints.emplace_back(print);
  return report;
}

Result<report::Report> shaderdialect::unwrap(const SdReport &report) {
  if (report.error)
    return Error{*report.error};
  return report.decoded;
}

SdDecoder *sdDecoderCreate() { return new SdDecoder; }
void sdDecoderDestroy(SdDecoder *decoder) { delete decoder; }

const char *sdDecoderAddShader(SdDecoder *decoder, const void *bytes,
                               size_t size) {
  auto found = report::readSiteTables({static_cast<const char *>(bytes), size});
  if (!found) {
    decoder->error = found.error().message;
    return decoder->error.c_str();
  }
  std::move(found->begin(), found->end(), std::back_inserter(decoder->tables));
  return nullptr;
}

bool sdDecoderGetBinding(const SdDecoder *decoder, uint32_t *set,
                         uint32_t *binding) {
  if (decoder->tables.empty())
    return false;
  const report::SiteTable &first = decoder->tables.front();
  for (const report::SiteTable &table : decoder->tables)
    if (table.address || table.set != first.set ||
        table.binding != first.binding)
      return false;
  *set = first.set;
  *binding = first.binding;
  return true;
}

SdReport *sdDecode(const SdDecoder *decoder, const void *dump, size_t size) {
  return wrap(
      report::decode({static_cast<const char *>(dump), size}, decoder->tables));
}

void sdReportDestroy(SdReport *report) { delete report; }

const char *sdReportGetError(const SdReport *report) {
  return report->error ? report->error->c_str() : nullptr;
}

const SdCounts *sdReportGetCounts(const SdReport *report) {
  return &report->counts;
}

const SdEvent *sdReportGetAbort(const SdReport *report, size_t index) {
  return index < report->aborts.size() ? &report->aborts[index] : nullptr;
}

const SdEvent *sdReportGetPrint(const SdReport *report, size_t index) {
  return index < report->prints.size() ? &report->prints[index] : nullptr;
}

SdString sdReportFormat(SdReport *report, SdFormat format) {
  auto [entry, isNew] = report->formatted.try_emplace(format);
  if (isNew && format == SdFormatJson)
    entry->second = formatJson(report->decoded);
  else if (isNew)
    entry->second =
        formatPrints(report->decoded) +
        formatAborts(report->decoded, format == SdFormatTextWithSource
                                          ? makeSourceReader()
                                          : report::SourceReader());
  return wrap(entry->second);
}
