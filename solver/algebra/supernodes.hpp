#pragma once

// Where the factor of a sparse symmetric matrix has its entries.

#include <span>

#include "mesh/csr.hpp"

namespace tetfem::detail {

/// Consecutive columns of the factor that have the same rows. They are stored together, row by row.
struct Supernode {
  int first_column;
  int width;
  std::size_t first_entry;
};

/// Some rows of an earlier supernode, which are columns of a later one.
struct Update {
  int source;
  int first_row, end_row;  // among its rows
};

struct Supernodes {
  static constexpr int most_width = 96;

  std::vector<Supernode> list;
  Csr rows;                                  // of each, rising: its own columns, and then those below
  std::vector<std::vector<Update>> updates;  // of each
  Csr levels;                                // those of one level depend only on earlier levels
  std::vector<std::int32_t> first_unknown;   // per vertex of the graph
  std::vector<std::int32_t> of_unknown;      // the supernode that has it as a column
  std::size_t entries = 0;
  double products = 0;  // that a factorisation takes
};

/// `graph` says which vertices are coupled, and each has `sizes` unknowns. They are eliminated in an order equivalent
/// to `order`.
[[nodiscard]] Supernodes find_supernodes(const Csr& graph, std::span<const std::int32_t> sizes,
                                         std::span<const std::int32_t> order);

}  // namespace tetfem::detail
