#pragma once

#include <optional>

#include "meshing/shells.hpp"

namespace tetfem::detail {

struct CleanedImage {
  std::optional<LabelImage> image;  // none if it had no specks
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

/// Gives each speck the label that it borders on most. A speck is a piece of a label, or of the empty space, that is
/// small beside the label's largest, and is either too small for the mesh's `size` (m) or joined to nothing.
[[nodiscard]] CleanedImage remove_specks(const LabelImage& image, double size);

}  // namespace tetfem::detail
