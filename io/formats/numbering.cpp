#include "io/formats/numbering.hpp"

#include "mesh/repair.hpp"

namespace tetfem::detail {

void Numbering::add(std::int64_t id, const Scanner& place) {
  constexpr std::int64_t largest_id = std::int64_t{1} << 53;  // arrays hold doubles
  if (id < 0 || id > largest_id) place.fail("{} number {} is out of range", item_, id);
  if (find(id) != absent) place.fail("{} {} is defined twice", item_, id);
  if (ids_.size() == max_mesh_size) place.fail("there are more than {} {}s", max_mesh_size, item_);
  const auto position = static_cast<std::int32_t>(ids_.size());
  ids_.push_back(id);
  if (id < 16 * std::ssize(ids_)) {
    if (id >= std::ssize(dense_)) dense_.resize(id + 1, absent);
    dense_[id] = position;
  } else {
    sparse_.emplace(id, position);
  }
}

}  // namespace tetfem::detail
