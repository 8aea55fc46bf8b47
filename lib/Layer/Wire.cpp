#include "Wire.h"

#include <cerrno>
#include <sys/socket.h>
#include <unistd.h>

namespace shaderdialect::layer {

Descriptor::~Descriptor() {
  if (number >= 0)
    close(number);
}

bool sendAll(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR)
      return false;
    if (sent > 0)
      bytes.remove_prefix(sent);
  }
  return true;
}

bool receiveSome(int socket, std::string &bytes) {
  // This runs on the program's threads, whose stacks may be small.
  std::array<char, 8192> block;
  ssize_t size = 0;
  do
    size = read(socket, block.data(), block.size());
  while (size < 0 && errno == EINTR);
  if (size > 0)
    bytes.append(block.data(), size);
  return size > 0;
}

} // namespace shaderdialect::layer
