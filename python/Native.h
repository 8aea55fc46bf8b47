// What the parts of the extension module share. Whatever may take long runs
// without the GIL.

#ifndef SHADERDIALECT_PYTHON_NATIVE_H
#define SHADERDIALECT_PYTHON_NATIVE_H

#include "ShaderDialect-c/Report.h"

#include <nanobind/nanobind.h>

#include <string_view>

namespace native {

namespace nb = nanobind;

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

  char *data() const { return static_cast<char *>(view.buf); }
  size_t size() const { return static_cast<size_t>(view.len); }

private:
  Py_buffer view{};
};

template <typename Function>
auto withoutGil(Function function) {
  nb::gil_scoped_release release;
  return function();
}

inline nb::str toText(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(
      text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

/// Raises the class of that name in errors.py.
[[noreturn]] inline void fail(const char *type, std::string_view message) {
  nb::object errorClass =
      nb::module_::import_("shaderdialect.errors").attr(type);
  PyErr_SetObject(errorClass.ptr(), toText(message).ptr());
  throw nb::python_error();
}

/// The value of one of the runner's Results; its error is a DeviceError.
template <typename Result>
auto unwrap(Result result) {
  if (!result)
    fail("DeviceError", result.error().message);
  return std::move(*result);
}

template <typename Function>
auto callDevice(Function function) {
  return unwrap(withoutGil(function));
}

/// Destroys `report`.
nb::object takeReport(SdReport *report);

void bindImages(nb::module_ &module);
void bindRunner(nb::module_ &module);

} // namespace native

#endif // SHADERDIALECT_PYTHON_NATIVE_H
