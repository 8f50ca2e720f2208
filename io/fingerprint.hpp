#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tetfem/model.hpp"

namespace tetfem::detail {

/// The first release knew where a load acts only by its nodes.
enum class FingerprintForm { without_faces, with_faces };

/// A hash for each part of the problem that is not empty: mesh, materials, supports, loads, tools and analysis.
/// Saved checkpoints hold these, so the form in docs/checkpoints.md never changes.
[[nodiscard]] std::map<std::string, std::uint64_t> fingerprints_of(
    const Model& model, FingerprintForm version = FingerprintForm::with_faces);
/// The same, of a mesh that has been repaired.
[[nodiscard]] std::map<std::string, std::uint64_t> fingerprints_of(const TetMesh& mesh, const Setup& setup,
                                                                   FingerprintForm version);

}  // namespace tetfem::detail
