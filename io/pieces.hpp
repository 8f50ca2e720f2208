#pragma once

// A result in pieces is a `.pvtu` index, and beside it a `.vtu` for each rank.

#include "solver/common/part.hpp"
#include "tetfem/io.hpp"

namespace tetfem::detail {

/// The arrays of a piece that give the input's numbers.
inline constexpr const char* node_index_name = "node_index";
inline constexpr const char* element_index_name = "element_index";

[[nodiscard]] std::filesystem::path piece_path(const std::filesystem::path& index, int rank);
/// The name of the index that a file of this name would be a piece of, or else the name itself.
[[nodiscard]] std::filesystem::path index_name_of(const std::filesystem::path& name);

struct PieceIndex {
  std::filesystem::path path;
  std::string text;  // empty on all ranks but the first

  /// Once every rank has written its piece.
  void write_if_leading() const;
};

/// For all ranks, before any writes its piece. Removes the old index, which must never list pieces of two runs, and the
/// pieces of ranks that are no more.
void make_way_for_pieces(const std::filesystem::path& index, const Part& part);

/// Writes this rank's piece alone, and so may be called from any thread.
[[nodiscard]] PieceIndex write_piece(const std::filesystem::path& index, const Part& part, const MeshFile& mesh_file,
                                     const Result& result);

}  // namespace tetfem::detail
