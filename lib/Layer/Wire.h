// The bytes that pass between the layer, its worker, its cache and
// shader-sanitize. A structure takes part by listing its members in `fields`.

#ifndef SHADERDIALECT_LIB_LAYER_WIRE_H
#define SHADERDIALECT_LIB_LAYER_WIRE_H

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace shaderdialect::layer {

template <typename T>
constexpr bool kIsPlain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Encoder {
public:
  template <typename... Ts>
  void operator()(Ts &...values) {
    (put(values), ...);
  }

  std::string bytes;

private:
  template <typename T>
  void put(T &value) {
    if constexpr (kIsPlain<T>)
      bytes.append(reinterpret_cast<const char *>(&value), sizeof(T));
    else
      fields(*this, value);
  }
  template <typename T>
  void put(std::vector<T> &values) {
    putList(values);
  }
  void put(std::string &text) { putList(text); }

  template <typename List>
  void putList(List &list) {
    using T = typename List::value_type;
    uint64_t count = list.size();
    put(count);
    if constexpr (kIsPlain<T>)
      bytes.append(reinterpret_cast<const char *>(list.data()),
                   count * sizeof(T));
    else
      for (T &value : list)
        put(value);
  }
};

class Decoder {
public:
  explicit Decoder(std::string_view bytes) : rest(bytes) {}

  template <typename... Ts>
  void operator()(Ts &...values) {
    (get(values), ...);
  }

  bool isWhole() const { return !isCut && rest.empty(); }

private:
  template <typename T>
  void get(T &value) {
    if constexpr (kIsPlain<T>)
      take(&value, sizeof(T));
    else
      fields(*this, value);
  }
  template <typename T>
  void get(std::vector<T> &values) {
    getList(values);
  }
  void get(std::string &text) { getList(text); }

  template <typename List>
  void getList(List &list) {
    using T = typename List::value_type;
    uint64_t count = 0;
    get(count);
    isCut |= count > rest.size();
    list.resize(isCut ? 0 : count);
    if constexpr (kIsPlain<T>)
      take(list.data(), list.size() * sizeof(T));
    else
      for (T &value : list)
        get(value);
  }

  void take(void *target, size_t size) {
    isCut |= size > rest.size();
    if (!isCut && size != 0)
      rest.remove_prefix(rest.copy(static_cast<char *>(target), size));
  }

  std::string_view rest;
  bool isCut = false;
};

template <typename T>
std::string encode(const T &value) {
  Encoder encoder;
  // One `fields` serves both directions, and this one only reads.
  encoder(const_cast<T &>(value));
  return std::move(encoder.bytes);
}

template <typename T>
std::optional<T> decode(std::string_view bytes) {
  T value;
  Decoder decoder(bytes);
  decoder(value);
  if (!decoder.isWhole())
    return std::nullopt;
  return value;
}

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number(number) {}
  Descriptor(Descriptor &&other) noexcept { std::swap(number, other.number); }
  Descriptor &operator=(Descriptor other) {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number >= 0; }
  int operator*() const { return number; }

private:
  int number = -1;
};

/// Sends all of `bytes` through a socket, without raising SIGPIPE.
bool sendAll(int socket, std::string_view bytes);

/// Appends what one read gives. Returns false at the end of the stream.
bool receiveSome(int socket, std::string &bytes);

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_WIRE_H
