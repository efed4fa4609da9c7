#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "lib/base/assert.h"

namespace shaderlog::agent {

// Holds at most one object of each type, so that its owner can keep state for code that it doesn't know.
// The objects are destroyed in the reverse order of their adding. Adding one isn't thread-safe.
class TypeMap {
 public:
  TypeMap() = default;
  TypeMap(const TypeMap&) = delete;
  TypeMap& operator=(const TypeMap&) = delete;
  ~TypeMap() {
    while (!entries_.empty()) entries_.pop_back();
  }

  template <typename T, typename... Args>
  T& Add(Args&&... args) {
    SHADERLOG_ASSERT(Find<T>() == nullptr);
    const auto object = std::make_shared<T>(std::forward<Args>(args)...);
    entries_.push_back({&key_<T>, object});
    return *object;
  }

  // Null if there is none.
  template <typename T>
  T* Find() const {
    for (const Entry& entry : entries_) {
      if (entry.key == &key_<T>) return static_cast<T*>(entry.object.get());
    }
    return nullptr;
  }

  template <typename T, typename... Args>
  T& FindOrAdd(Args&&... args) {
    T* found = Find<T>();
    return found != nullptr ? *found : Add<T>(std::forward<Args>(args)...);
  }

 private:
  // Only its address matters, which differs for each type.
  template <typename T>
  static inline char key_ = 0;

  struct Entry {
    const char* key;
    std::shared_ptr<void> object;
  };

  std::vector<Entry> entries_;  // There are only a few.
};

}  // namespace shaderlog::agent
