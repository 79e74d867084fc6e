#ifndef TWITE_INTERPRETER_GRAPH_RESOURCES_H_
#define TWITE_INTERPRETER_GRAPH_RESOURCES_H_

#include <cstdint>
#include <forward_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "twite/status.h"
#include "twite/tensor.h"

namespace twite {

// State that persists between runs and that all subgraphs share, such as a variable or a hash
// table.
class Resource {
 public:
  enum class Kind : uint8_t { kVariable, kHashtable, kInitializer };

  virtual ~Resource() = default;
};

struct Variable : Resource {
  static constexpr Kind kKind = Kind::kVariable;
  static constexpr std::string_view kName = "variable";

  std::optional<Tensor> value;
};

struct Hashtable : Resource {
  static constexpr Kind kKind = Kind::kHashtable;
  static constexpr std::string_view kName = "hash table";
  static constexpr TypeSet kKeyTypes = kIntegerTypes | DataType::kString;

  // HASHTABLE sets the types of these tensors, and HASHTABLE_IMPORT sets their elements.
  std::optional<Tensor> keys;
  std::optional<Tensor> values;
  bool is_filled = false;
  // The kernels derive this from `keys` on first use, so it is not part of the saved state.
  std::unique_ptr<Resource> index;
};

// The state of a CALL_ONCE subgraph.
struct Initializer : Resource {
  static constexpr Kind kKind = Kind::kInitializer;
  static constexpr std::string_view kName = "initializer";

  bool has_run = false;
};

// The resources of an interpreter. A tensor of type resource holds a handle to one of them. T
// derives from Resource, and has a `static constexpr Kind kKind` and a `kName` for messages.
class Resources {
 public:
  // A resource is named by a number, or by strings that point into the model or `restored_names_`.
  using Name = std::tuple<int64_t, std::string_view, std::string_view>;

  // Returns the handle of the T called `name`, which is created on first use.
  template <typename T>
  absl::StatusOr<int32_t> Open(const Name& name) {
    if (const auto known = handles_.find({T::kKind, name}); known != handles_.end())
      return known->second;
    // Without a limit, a loop could create numbered variables indefinitely.
    TWITE_REQUIRE(slots_.size() < kMaxResources, "the model is above the limit of ", kMaxResources,
                  " variables and hash tables");
    const auto handle = static_cast<int32_t>(slots_.size());
    handles_.emplace(std::pair(T::kKind, name), handle);
    slots_.push_back({T::kKind, name, std::make_unique<T>()});
    return handle;
  }
  template <typename T>
  absl::StatusOr<int32_t> Open(int64_t number) {
    return Open<T>(Name(number, {}, {}));
  }

  // The pointer is valid until the interpreter is destroyed or its state is restored.
  template <typename T>
  absl::StatusOr<T*> Find(int32_t handle) const {
    TWITE_REQUIRE(handle >= 0 && handle < std::ssize(slots_) && slots_[handle].kind == T::kKind,
                  "resource ", handle, " is not a ", T::kName);
    return static_cast<T*>(slots_[handle].resource.get());
  }

 private:
  friend class StateSerializer;

  static constexpr size_t kMaxResources = 100'000;

  struct Slot {
    Resource::Kind kind;
    Name name;
    std::unique_ptr<Resource> resource;
  };

  std::map<std::pair<Resource::Kind, Name>, int32_t> handles_;
  std::vector<Slot> slots_;
  std::forward_list<std::string> restored_names_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_GRAPH_RESOURCES_H_
