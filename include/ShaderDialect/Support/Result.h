// How the host libraries fail. They throw nothing, so that they fit programs
// built without exceptions.

#ifndef SHADERDIALECT_SUPPORT_RESULT_H
#define SHADERDIALECT_SUPPORT_RESULT_H

#include <optional>
#include <string>
#include <utility>

namespace shaderdialect {

struct Error {
  /// In the user's terms, without a leading "error:" or a final full stop.
  std::string message;
};

struct Success {};

/// A value, or the reason why there is none.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(T &&value) : value(std::move(value)) {}
  Result(const T &value) : value(value) {}
  Result(Error error) : failure(std::move(error)) {}

  explicit operator bool() const { return value.has_value(); }
  // NOLINTBEGIN(bugprone-unchecked-optional-access): the caller has checked.
  T &operator*() { return *value; }
  const T &operator*() const { return *value; }
  T *operator->() { return &*value; }
  const T *operator->() const { return &*value; }
  // NOLINTEND(bugprone-unchecked-optional-access)
  const Error &error() const { return failure; }

  /// Starts an error's message with what it is about, such as a file name.
  Result about(const std::string &subject) && {
    if (!value)
      failure.message = subject + ": " + failure.message;
    return std::move(*this);
  }

private:
  std::optional<T> value;
  Error failure;
};

using Status = Result<Success>;

} // namespace shaderdialect

/// Returns the error of a Result, if it has one.
#define SHADER_TRY(...)                                                        \
  do {                                                                         \
    if (const auto &tried = (__VA_ARGS__); !tried)                             \
      return tried.error();                                                    \
  } while (false)

/// Declares `name` as the value of a Result, or returns its error.
#define SHADER_TRY_LET(name, ...)                                              \
  auto name##OrError = (__VA_ARGS__);                                          \
  if (!name##OrError)                                                          \
    return name##OrError.error();                                              \
  auto &name = *name##OrError // NOLINT(bugprone-macro-parentheses)

#endif // SHADERDIALECT_SUPPORT_RESULT_H
