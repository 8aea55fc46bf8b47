// The module `shaderdialect._native`, with the compiler and the decoder of the
// C API. _native.pyi has its types.

#include "Native.h"
#include "ShaderDialect-c/Compiler.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

using namespace native;

namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T *)>;

nb::str toStr(SdString text) { return toText({text.data, text.size}); }

void checkReport(const char *error) {
  if (error)
    fail("ReportError", error);
}

using Settings = std::vector<std::pair<std::string, std::string>>;

Owned<SdOptions> createOptions(const Settings &settings) {
  Owned<SdOptions> options(sdOptionsCreate(), sdOptionsDestroy);
  for (const auto &[key, value] : settings)
    if (const char *error =
            sdOptionsSet(options.get(), key.c_str(), value.c_str()))
      throw nb::value_error(error);
  return options;
}

nb::tuple compile(nb::handle input, const nb::bytes &name,
                  const Settings &settings) {
  Owned<SdOptions> options = createOptions(settings);
  Bytes bytes(input, false);
  const char *file = name.c_str();
  Owned<SdCompilation> owner(withoutGil([&] {
                               return sdCompile(bytes.data(), bytes.size(),
                                                file, options.get());
                             }),
                             sdCompilationDestroy);

  const SdCompilation *result = owner.get();
  nb::list diagnostics;
  while (const SdDiagnostic *next =
             sdCompilationGetDiagnostic(result, diagnostics.size()))
    diagnostics.append(nb::make_tuple(static_cast<int>(next->severity),
                                      toStr(next->message), toStr(next->file),
                                      next->line, next->column));
  size_t count = 0;
  const uint32_t *words = sdCompilationGetWords(result, &count);
  SdString sites = sdCompilationGetSites(result);
  return nb::make_tuple(sdCompilationSucceeded(result), diagnostics,
                        toStr(sdCompilationGetLog(result)),
                        nb::bytes(words, count * 4),
                        toStr(sdCompilationGetText(result)),
                        toStr(sdCompilationGetReflection(result)),
                        nb::bytes(sites.data, sites.size));
}

nb::tuple toPython(const SdValue &value) {
  nb::list components;
  for (size_t i = 0; i < value.componentCount; ++i) {
    if (value.kind == SdValueFloat)
      components.append(value.components[i].f);
    else if (value.kind == SdValueSigned)
      components.append(value.components[i].i);
    else
      components.append(value.components[i].u);
  }
  return nb::make_tuple(static_cast<int>(value.kind), value.bits, components);
}

nb::list toPython(const SdFrame *const *frames, size_t count) {
  nb::list list;
  for (size_t i = 0; i < count; ++i) {
    const SdFrame &frame = *frames[i];
    list.append(nb::make_tuple(toStr(frame.function), toStr(frame.file),
                               frame.line, frame.column));
  }
  return list;
}

nb::object toPython(const SdOther *other) {
  if (!other)
    return nb::none();
  const uint32_t *id = other->invocation;
  return nb::make_tuple(
      toStr(other->label), toPython(other->frames, other->frameCount),
      nb::make_tuple(id[0], id[1], id[2]), toStr(other->invocationText));
}

nb::tuple toPython(const SdEvent &event) {
  nb::list values;
  for (size_t i = 0; i < event.valueCount; ++i)
    values.append(toPython(*event.values[i]));
  return nb::make_tuple(
      toStr(event.message), values, toPython(event.frames, event.frameCount),
      toPython(event.other), toStr(event.stage),
      nb::make_tuple(event.invocation[0], event.invocation[1],
                     event.invocation[2]),
      toStr(event.invocationText), uint64_t{event.count} + event.otherPathCount,
      toStr(event.kind), event.isWarning, event.command, event.shaderHash,
      toStr(event.instruction));
}

nb::object decode(nb::handle dump, const std::vector<nb::bytes> &shaders) {
  Owned<SdDecoder> decoder(sdDecoderCreate(), sdDecoderDestroy);
  for (const nb::bytes &shader : shaders)
    checkReport(
        sdDecoderAddShader(decoder.get(), shader.data(), shader.size()));
  Bytes bytes(dump, false);
  return takeReport(withoutGil(
      [&] { return sdDecode(decoder.get(), bytes.data(), bytes.size()); }));
}

} // namespace

nb::object native::takeReport(SdReport *report) {
  Owned<SdReport> owner(report, sdReportDestroy);
  checkReport(sdReportGetError(report));
  nb::list aborts, prints;
  while (const SdEvent *event = sdReportGetAbort(report, aborts.size()))
    aborts.append(toPython(*event));
  while (const SdEvent *event = sdReportGetPrint(report, prints.size()))
    prints.append(toPython(*event));
  const SdCounts &counts = *sdReportGetCounts(report);
  return nb::make_tuple(aborts, prints, counts.abortedInvocations,
                        counts.unrecordedAborts, counts.unrecordedPrints,
                        counts.hasErrors);
}

NB_MODULE(_native, module) {
  // A kernel in a module's globals may well outlive the interpreter.
  nb::set_leak_warnings(false);
  module.attr("version") = sdGetVersion();
  module.def("compile", compile);
  module.def("check_options",
             [](const Settings &settings) { createOptions(settings); });
  module.def("decode", decode);
  bindRunner(module);
  bindImages(module);
}
