#pragma once

#include <istream>

#include "solver/common/records.hpp"
#include "tetfem/io.hpp"

namespace tetfem::detail {

/// Reading adds this record to a state that was reached with a surface load on other faces than the model's. The first
/// release loaded every boundary triangle among a set's nodes.
inline constexpr const char* corrected_faces_record = "corrected_faces";

/// `write_checkpoint`, with `extras` beside the state's own records. `read_checkpoint` puts them in the state.
void write_checkpoint_with(const std::filesystem::path& path, const State& state, const Records& extras);

/// The two halves of that: the records that tell one problem from another, and the file.
[[nodiscard]] Records problem_records(const Model& model);
void write_records(const std::filesystem::path& path, std::initializer_list<const Records*> groups);

/// `read_checkpoint`, from a stream that can seek. Its errors do not name the file.
[[nodiscard]] State parse_checkpoint(std::istream& in, const Model& model);

}  // namespace tetfem::detail
