// The runner's devices, buffers, kernels and streams, and tensors on the host.

#include "../lib/CAPI/Wrap.h"
#include "Native.h"
#include "ShaderDialect/Runner/Stream.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>

using namespace native;
using namespace shaderdialect::runner;

namespace {

/// Python looks for signals only between calls, so no wait takes longer.
constexpr std::chrono::milliseconds kLongestWait(10);

Kernel createKernel(const Device &device, const nb::bytes &binary,
                    size_t reportSize) {
  std::vector<uint32_t> words(binary.size() / 4);
  std::memcpy(words.data(), binary.data(), words.size() * 4);
  return callDevice(
      [&] { return Kernel::create(device, std::move(words), reportSize); });
}

/// The bytes of a buffer whose memory the host shares, or None.
nb::object mapBuffer(const Buffer &buffer) {
  if (!buffer.data())
    return nb::none();
  return nb::cast(nb::ndarray<nb::numpy, uint8_t>(
      buffer.data(), {buffer.size()}, nb::find(buffer)));
}

/// Adds a step. True if the stream is then full, or has outcomes.
template <typename Function>
bool addStep(const Stream &stream, Function function) {
  callDevice(function);
  return stream.isFull() || stream.hasOutcomes();
}

/// _native.pyi has the forms of an entry.
KernelArgument readArgument(const nb::tuple &entry, std::list<Bytes> &held) {
  KernelArgument argument{{0, nb::cast<uint32_t>(entry[0])}};
  nb::object resource = entry[1];
  if (nb::isinstance<Buffer>(resource)) {
    argument.buffer = nb::cast<const Buffer *>(resource);
    argument.offset = nb::cast<uint64_t>(entry[2]);
    argument.range = nb::cast<uint64_t>(entry[3]);
  } else if (nb::isinstance<Image>(resource)) {
    argument.image = nb::cast<const Image *>(resource);
    argument.sampler = nb::cast<const Sampler *>(entry[2]);
  } else {
    argument.copyBack = nb::cast<bool>(entry[2]);
    const Bytes &bytes = held.emplace_back(resource, argument.copyBack);
    argument.data = bytes.data();
    argument.size = bytes.size();
  }
  return argument;
}

bool launch(const Stream &stream, const Kernel &kernel, Groups size,
            const nb::list &entries, const nb::bytes &pushConstants,
            nb::handle picture, uint64_t tag) {
  std::list<Bytes> held;
  Launch job{{}, {pushConstants.c_str(), pushConstants.size()}, size};
  for (nb::handle entry : entries)
    job.arguments.push_back(readArgument(nb::cast<nb::tuple>(entry), held));
  if (!picture.is_none()) {
    const Bytes &bytes = held.emplace_back(picture, true);
    if (bytes.size() / (4 * sizeof(float)) != uint64_t{size[0]} * size[1])
      throw nb::value_error("the picture has another size");
    job.pixels = reinterpret_cast<float *>(bytes.data());
  }
  return addStep(stream, [&] { return stream.launch(kernel, job, tag); });
}

nb::list takeOutcomes(const Stream &stream) {
  nb::list list;
  for (Outcome &outcome : stream.takeOutcomes()) {
    nb::object content =
        outcome.report
            ? takeReport(shaderdialect::wrap(std::move(*outcome.report)))
            : nb::cast(outcome.ticks);
    list.append(nb::make_tuple(outcome.tag, outcome.replayTag, content));
  }
  return list;
}

void bindStream(nb::module_ &module) {
  nb::class_<Stream>(module, "Stream")
      .def("launch", launch, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg())
      .def("write",
           [](const Stream &stream, const Buffer &buffer, uint64_t offset,
              nb::handle source) {
             Bytes bytes(source, false);
             return addStep(stream, [&] {
               return stream.write(buffer, offset,
                                   {bytes.data(), bytes.size()});
             });
           })
      .def("read",
           [](const Stream &stream, const Buffer &buffer, uint64_t offset,
              nb::handle target) {
             Bytes bytes(target, true);
             return addStep(stream, [&] {
               return stream.read(buffer, offset, bytes.data(), bytes.size());
             });
           })
      .def("copy",
           [](const Stream &stream, const Buffer &from, uint64_t fromOffset,
              const Buffer &to, uint64_t toOffset, uint64_t size) {
             return addStep(stream, [&] {
               return stream.copy(from, fromOffset, to, toOffset, size);
             });
           })
      .def("fill",
           [](const Stream &stream, const Buffer &buffer, uint64_t offset,
              uint64_t size, uint32_t word) {
             return addStep(stream, [&] {
               return stream.fill(buffer, offset, size, word);
             });
           })
      .def("timestamp",
           [](const Stream &stream, uint64_t tag) {
             return addStep(stream, [&] { return stream.timestamp(tag); });
           })
      .def("replay",
           [](const Stream &stream, const Recording &recording, uint64_t tag) {
             return addStep(stream,
                            [&] { return stream.replay(recording, tag); });
           })
      .def("seconds", &Stream::getSeconds)
      .def("begin_recording",
           [](const Stream &stream) { unwrap(stream.beginRecording()); })
      .def("end_recording",
           [](const Stream &stream) {
             return callDevice([&] { return stream.endRecording(); });
           })
      .def("wait",
           [](const Stream &stream, bool forRoom) {
             auto until = forRoom ? Stream::Until::Room : Stream::Until::End;
             return callDevice(
                 [&] { return stream.wait(until, kLongestWait); });
           })
      .def("poll",
           [](const Stream &stream) {
             return callDevice(
                 [&] { return stream.wait(Stream::Until::End, {}); });
           })
      .def("take_outcomes", takeOutcomes);
}

/// A NumPy array that shares the memory of a DLPack tensor, or None.
template <typename... Constraints>
nb::object shareTensor(nb::handle tensor) {
  nb::ndarray<nb::device::cpu, Constraints...> imported;
  if (!nb::try_cast(tensor, imported, /*convert=*/false))
    return nb::none();
  // Cast as it is, the import would turn back into `tensor`.
  using Imported = decltype(imported);
  nb::capsule owner(new Imported(imported), [](void *held) noexcept {
    delete static_cast<Imported *>(held);
  });
  std::vector<size_t> shape(imported.shape_ptr(),
                            imported.shape_ptr() + imported.ndim());
  return nb::cast(nb::ndarray<nb::numpy, Constraints...>(
      imported.data(), shape.size(), shape.data(), owner, imported.stride_ptr(),
      imported.dtype()));
}

/// For the child of a fork. A driver's exit handlers wait for threads that are
/// not there, or free what those were changing, so the child exits before any
/// handler of its parent's runs. Python has shut down by then.
void skipDriverAtExit() {
  if (checkProcess())
    return;
  on_exit(
      [](int status, void *) {
        (void)std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
}

} // namespace

void native::bindRunner(nb::module_ &module) {
  module.def("check_process", [] { unwrap(checkProcess()); });
  module.def("skip_driver_at_exit", skipDriverAtExit);
  module.def("wait_for_abandoned_work", [] {
    return withoutGil([] { return waitForAbandonedWork(kLongestWait); });
  });
  module.def("share_tensor", [](nb::handle tensor) {
    nb::object array = shareTensor<>(tensor);
    return array.is_none() ? shareTensor<nb::ro>(tensor) : array;
  });
  module.def("open_device", [](const std::string &selector) {
    return callDevice([&] { return Device::open({selector, std::nullopt}); });
  });
  nb::class_<Device>(module, "Device")
      .def("name",
           [](const Device &device) { return toText(device.info().name); })
      .def("workgroup_memory_limit",
           [](const Device &device) {
             return device.info().workgroupMemoryLimit;
           })
      .def("buffer_alignment",
           [](const Device &device) { return device.info().bufferAlignment; })
      .def("create_buffer",
           [](const Device &device, uint64_t size) {
             return callDevice(
                 [&] { return Buffer::create(device, size, Memory::Device); });
           })
      .def("create_kernel", createKernel)
      .def("create_stream", Stream::create);
  nb::class_<Buffer>(module, "Buffer").def("map", mapBuffer);
  nb::class_<Kernel>(module, "Kernel")
      .def("describe_coverage", [](const Kernel &kernel) {
        return toText(callDevice([&] { return kernel.describeCoverage(); }));
      });
  [[maybe_unused]] nb::class_<Recording> recording(module, "Recording");
  bindStream(module);
}
