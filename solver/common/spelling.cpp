#include "solver/common/spelling.hpp"

#include <algorithm>
#include <locale>
#include <numeric>

namespace tetfem::detail {
namespace {

// A wrong letter counts as one dropped and one added, so `youngs_modulus` is nearer `young` than `poisson`.
std::size_t edits_between(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(c, std::locale::classic()); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t above = row[j];
      row[j] = lower(letter) == lower(b[j - 1]) ? diagonal : 1 + std::min(above, row[j - 1]);
      diagonal = above;
    }
  }
  return row.back();
}

}  // namespace

std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
  return *std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return static_cast<double>(edits_between(word, candidate)) / static_cast<double>(word.size() + candidate.size());
  });
}

}  // namespace tetfem::detail
