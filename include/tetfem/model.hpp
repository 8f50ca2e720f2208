#pragma once

#include <memory>

#include "tetfem/mesh.hpp"
#include "tetfem/setup.hpp"

namespace tetfem {

namespace detail {
struct ModelData;
struct Access;
}  // namespace detail

/// A validated problem. It is immutable, cheap to copy, and may be shared between threads.
class Model {
 public:
  /// Repairs the mesh and checks the set-up against it. Throws `InputError`.
  [[nodiscard]] static Model build(TetMesh mesh, Setup setup);

  [[nodiscard]] const MeshReport& report() const;
  [[nodiscard]] const Setup& setup() const;

 private:
  friend struct detail::Access;
  explicit Model(std::shared_ptr<const detail::ModelData> data);

  std::shared_ptr<const detail::ModelData> data_;
};

}  // namespace tetfem
