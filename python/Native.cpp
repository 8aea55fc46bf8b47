// The C API as the module `shaderdialect._native`. _native.pyi has its types.
// Whatever may take long runs without the GIL.

#include "ShaderDialect-c/Compiler.h"
#include "ShaderDialect-c/Run.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <deque>
#include <memory>
#include <optional>

namespace nb = nanobind;

namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T *)>;

struct Device {
  Owned<SdDevice> handle;
};
struct Buffer {
  Owned<SdBuffer> handle;
};
struct Kernel {
  Owned<SdKernel> handle;
};

/// The bytes of a contiguous Python object, which cannot move meanwhile.
class Bytes {
public:
  Bytes(nb::handle object, bool writable) {
    if (PyObject_GetBuffer(object.ptr(), &view,
                           writable ? PyBUF_WRITABLE : PyBUF_SIMPLE) != 0)
      throw nb::python_error();
  }
  Bytes(const Bytes &) = delete;
  ~Bytes() { PyBuffer_Release(&view); }

  void *data() const { return view.buf; }
  size_t size() const { return static_cast<size_t>(view.len); }

private:
  Py_buffer view{};
};

template <typename Function>
auto withoutGil(Function function) {
  nb::gil_scoped_release release;
  return function();
}

nb::str toText(SdString text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(
      text.data, static_cast<Py_ssize_t>(text.size), "surrogateescape"));
}

[[noreturn]] void fail(const char *type, SdString message) {
  nb::object errorClass =
      nb::module_::import_("shaderdialect.errors").attr(type);
  PyErr_SetObject(errorClass.ptr(), toText(message).ptr());
  throw nb::python_error();
}

void checkReport(const char *error) {
  if (error)
    fail("ReportError", {error, std::strlen(error)});
}

template <typename Function>
void callDevice(Function function) {
  Owned<SdError> error(withoutGil(function), sdErrorDestroy);
  if (error)
    fail("DeviceError", sdErrorGetMessage(error.get()));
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
                                      toText(next->message), toText(next->file),
                                      next->line, next->column));
  size_t count = 0;
  const uint32_t *words = sdCompilationGetWords(result, &count);
  SdString sites = sdCompilationGetSites(result);
  return nb::make_tuple(sdCompilationSucceeded(result), diagnostics,
                        toText(sdCompilationGetLog(result)),
                        nb::bytes(words, count * 4),
                        toText(sdCompilationGetText(result)),
                        toText(sdCompilationGetReflection(result)),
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
    list.append(nb::make_tuple(toText(frame.function), toText(frame.file),
                               frame.line, frame.column));
  }
  return list;
}

nb::object toPython(const SdOther *other) {
  if (!other)
    return nb::none();
  const uint32_t *id = other->invocation;
  return nb::make_tuple(
      toText(other->label), toPython(other->frames, other->frameCount),
      nb::make_tuple(id[0], id[1], id[2]), toText(other->invocationText));
}

nb::tuple toPython(const SdEvent &event) {
  nb::list values;
  for (size_t i = 0; i < event.valueCount; ++i)
    values.append(toPython(*event.values[i]));
  return nb::make_tuple(toText(event.message), values,
                        toPython(event.frames, event.frameCount),
                        toPython(event.other), toText(event.stage),
                        nb::make_tuple(event.invocation[0], event.invocation[1],
                                       event.invocation[2]),
                        toText(event.invocationText),
                        uint64_t{event.count} + event.otherPathCount,
                        toText(event.kind), event.isWarning, event.command,
                        event.shaderHash, toText(event.instruction));
}

/// Destroys `report`.
nb::object takeReport(SdReport *report) {
  Owned<SdReport> owner(report, sdReportDestroy);
  if (!report)
    return nb::none();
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

nb::object decode(nb::handle dump, const std::vector<nb::bytes> &shaders) {
  Owned<SdDecoder> decoder(sdDecoderCreate(), sdDecoderDestroy);
  for (const nb::bytes &shader : shaders)
    checkReport(
        sdDecoderAddShader(decoder.get(), shader.data(), shader.size()));
  Bytes bytes(dump, false);
  return takeReport(withoutGil(
      [&] { return sdDecode(decoder.get(), bytes.data(), bytes.size()); }));
}

Device openDevice(const std::string &selector) {
  SdDevice *device = nullptr;
  callDevice([&] { return sdDeviceOpen(selector.c_str(), &device); });
  return {{device, sdDeviceDestroy}};
}

Buffer createBuffer(const Device &device, size_t size) {
  SdBuffer *buffer = nullptr;
  callDevice(
      [&] { return sdBufferCreate(device.handle.get(), size, &buffer); });
  return {{buffer, sdBufferDestroy}};
}

void writeBuffer(const Buffer &buffer, nb::handle source) {
  Bytes bytes(source, false);
  callDevice([&] {
    return sdBufferWrite(buffer.handle.get(), bytes.data(), bytes.size());
  });
}

void readBuffer(const Buffer &buffer, nb::handle target) {
  Bytes bytes(target, true);
  callDevice([&] {
    return sdBufferRead(buffer.handle.get(), bytes.data(), bytes.size());
  });
}

Kernel createKernel(const Device &device, const nb::bytes &binary,
                    size_t reportSize) {
  std::vector<uint32_t> words(binary.size() / 4);
  std::memcpy(words.data(), binary.data(), words.size() * 4);
  SdKernel *kernel = nullptr;
  callDevice([&] {
    return sdKernelCreate(device.handle.get(), words.data(), words.size(),
                          reportSize, &kernel);
  });
  return {{kernel, sdKernelDestroy}};
}

/// Each of `buffers` is a binding of set 0, a Buffer or host memory, and
/// whether the kernel writes it.
nb::object launch(const Kernel &kernel, std::array<uint32_t, 3> size,
                  const nb::list &buffers, const nb::bytes &pushConstants,
                  nb::handle picture) {
  std::deque<Bytes> held;
  std::vector<SdArgument> arguments;
  for (nb::handle item : buffers) {
    auto entry = nb::cast<nb::tuple>(item);
    nb::object memory = entry[1];
    SdArgument &argument = arguments.emplace_back();
    argument.binding = nb::cast<uint32_t>(entry[0]);
    if (nb::isinstance<Buffer>(memory)) {
      argument.buffer = nb::cast<const Buffer &>(memory).handle.get();
      continue;
    }
    argument.copyBack = nb::cast<bool>(entry[2]);
    const Bytes &bytes = held.emplace_back(memory, argument.copyBack);
    argument.data = bytes.data();
    argument.size = bytes.size();
  }
  SdLaunch job{arguments.data(),
               arguments.size(),
               pushConstants.data(),
               pushConstants.size(),
               {size[0], size[1], size[2]},
               nullptr};
  if (!picture.is_none()) {
    const Bytes &bytes = held.emplace_back(picture, true);
    if (bytes.size() / (4 * sizeof(float)) != uint64_t{size[0]} * size[1])
      throw nb::value_error("the picture has another size");
    job.pixels = static_cast<float *>(bytes.data());
  }
  SdReport *report = nullptr;
  callDevice(
      [&] { return sdKernelLaunch(kernel.handle.get(), &job, &report); });
  return takeReport(report);
}

/// What the check for races may have missed; empty if nothing.
nb::str describeCoverage(const Kernel &kernel) {
  Owned<SdError> missed(
      withoutGil([&] { return sdKernelCheckCoverage(kernel.handle.get()); }),
      sdErrorDestroy);
  return missed ? toText(sdErrorGetMessage(missed.get())) : nb::str("");
}

} // namespace

NB_MODULE(_native, module) {
  // A kernel in a module's globals may well outlive the interpreter.
  nb::set_leak_warnings(false);
  module.attr("version") = sdGetVersion();
  module.def("compile", compile);
  module.def("check_options",
             [](const Settings &settings) { createOptions(settings); });
  module.def("decode", decode);
  module.def("open_device", openDevice);
  nb::class_<Buffer>(module, "Buffer")
      .def("write", writeBuffer)
      .def("read", readBuffer);
  nb::class_<Kernel>(module, "Kernel")
      .def("launch", launch, nb::arg("size"), nb::arg("buffers"),
           nb::arg("push_constants"), nb::arg("picture").none())
      .def("describe_coverage", describeCoverage);
  nb::class_<Device>(module, "Device")
      .def("name",
           [](const Device &device) {
             return toText(sdDeviceGetName(device.handle.get()));
           })
      .def("workgroup_memory_limit",
           [](const Device &device) {
             return sdDeviceGetWorkgroupMemoryLimit(device.handle.get());
           })
      .def("create_buffer", createBuffer)
      .def("create_kernel", createKernel);
}
