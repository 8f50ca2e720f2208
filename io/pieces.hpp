#pragma once

// A result in pieces is a `.pvtu` index, and beside it a `.vtu` for each rank.

#include "solver/part.hpp"
#include "tetfem/io.hpp"

namespace tetfem::detail {

[[nodiscard]] std::filesystem::path piece_path(const std::filesystem::path& index, int rank);
/// The name of the index that a file of this name would be a piece of, or else the name itself.
[[nodiscard]] std::filesystem::path index_name_of(const std::filesystem::path& name);

struct PieceIndex {
  std::filesystem::path path;
  std::string text;  // empty on all ranks but the first

  /// Once every rank has written its piece.
  void write_if_leading() const;
};

/// Writes this rank's piece alone, and so may be called from any thread.
[[nodiscard]] PieceIndex write_piece(const std::filesystem::path& index, const Part& part, const MeshFile& mesh_file,
                                     const Result& result);

}  // namespace tetfem::detail
