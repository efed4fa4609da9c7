// libshaderlog for C++11 and later: shaderlog.h, with a destructor and exceptions.
//
//   shaderlog::Agent agent("my GPU");
//   agent.Read(shaderlog::Buffer("append:x=%f", data, size).Groups(10).GroupSize(64));
#ifndef SHADERLOG_HPP
#define SHADERLOG_HPP

#include <memory>
#include <stdexcept>
#include <string>

#include "shaderlog.h"

namespace shaderlog {

class AgentError : public std::runtime_error {
 public:
  explicit AgentError(shaderlog_status status)
      : std::runtime_error(shaderlog_last_error()), status_(status) {}
  shaderlog_status status() const { return status_; }

 private:
  shaderlog_status status_;
};

// Fills in a shaderlog_buffer. What it points to must outlive it.
class Buffer {
 public:
  Buffer(const char* layout, const void* data, size_t size)
      : fields_{sizeof(shaderlog_buffer), layout, data, size, {}, {}, nullptr, nullptr, 0} {}

  Buffer& Groups(uint32_t x, uint32_t y = 1, uint32_t z = 1) { return Set(fields_.groups, x, y, z); }
  Buffer& GroupSize(uint32_t x, uint32_t y = 1, uint32_t z = 1) { return Set(fields_.group_size, x, y, z); }
  Buffer& Name(const char* name) {
    fields_.name = name;
    return *this;
  }
  Buffer& Cursor(const uint32_t* cursor) {
    fields_.cursor = cursor;
    return *this;
  }
  Buffer& Flags(uint64_t flags) {
    fields_.flags = flags;
    return *this;
  }

  const shaderlog_buffer& fields() const { return fields_; }

 private:
  Buffer& Set(uint32_t (&extent)[3], uint32_t x, uint32_t y, uint32_t z) {
    extent[0] = x;
    extent[1] = y;
    extent[2] = z;
    return *this;
  }

  shaderlog_buffer fields_;
};

// One run, which ends with this object. Thread-safe. A call that fails throws an AgentError.
class Agent {
 public:
  explicit Agent(const char* device = nullptr) : agent_(Open(device), shaderlog_close) {}

  void Read(const Buffer& buffer) { Check(shaderlog_read(agent_.get(), &buffer.fields())); }
  void Message(shaderlog_level level, const std::string& text) {
    Check(shaderlog_message(agent_.get(), level, text.c_str()));
  }
  void EndFrame() { Check(shaderlog_end_frame(agent_.get())); }

 private:
  static void Check(shaderlog_status status) {
    if (status != SHADERLOG_OK) throw AgentError(status);
  }
  static shaderlog_agent* Open(const char* device) {
    shaderlog_agent* agent = nullptr;
    Check(shaderlog_open(device, &agent));
    return agent;
  }

  std::unique_ptr<shaderlog_agent, void (*)(shaderlog_agent*)> agent_;
};

}  // namespace shaderlog

#endif
