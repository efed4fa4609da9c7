#pragma once

#include <memory>
#include <vector>

#include "agent/layer/dispatch/driver.h"
#include "agent/layer/dispatch/object_map.h"

namespace shaderlog::agent {

// Keeps one of the program's objects alive in the driver, even if the program destroys it.
using ObjectHold = std::shared_ptr<const void>;

// The program's objects of one kind that pipelines are made from. Each is destroyed once the program has
// asked for that, and nothing holds it. Thread-safe.
//
// The program's allocator may be gone by then, so they are created and destroyed without it.
template <typename Handle, auto kDestroy>
class SharedObjects {
 public:
  explicit SharedObjects(const Driver& driver) : driver_(driver) {}

  // Calls the driver's `create`. `uses` are the objects that it is made from. If memory runs out, this throws
  // and leaves no object, since a variant can't be built safely from one that isn't held.
  VkResult Create(auto create, const auto* info, Handle* handle, std::vector<ObjectHold> uses = {}) {
    const VkResult result = create(driver_.device, info, nullptr, handle);
    if (result != VK_SUCCESS) return result;
    try {
      objects_.Insert(*handle, std::make_shared<Object>(driver_, *handle, std::move(uses)));
    } catch (...) {
      Destroy(*handle);
      throw;
    }
    return result;
  }

  // Null if the handle is unknown.
  ObjectHold Hold(Handle handle) const { return objects_.Find(handle); }

  void Destroy(Handle handle) {
    if (const auto object = objects_.Erase(handle)) {
      object->is_unwanted = true;
    } else {
      (driver_.next.*kDestroy)(driver_.device, handle, nullptr);
    }
  }

 private:
  struct Object {
    Object(const Driver& its_driver, Handle its_handle, std::vector<ObjectHold> its_uses)
        : driver(its_driver), handle(its_handle), uses(std::move(its_uses)) {}
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    ~Object() {
      if (is_unwanted) (driver.next.*kDestroy)(driver.device, handle, nullptr);
    }

    const Driver& driver;
    const Handle handle;
    const std::vector<ObjectHold> uses;
    bool is_unwanted = false;
  };

  const Driver& driver_;
  ObjectMap<Handle, Object> objects_;
};

}  // namespace shaderlog::agent
