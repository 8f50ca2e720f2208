#include <fmt/core.h>

#include "meshing/arithmetic.hpp"
#include "meshing/label_surfaces.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

struct LabelCounts {
  std::int64_t voxels = 0;
  std::array<std::int64_t, 3> faces{};  // across each axis, to other labels
};

Mat3<double> steps_of(const LabelImage& image) {
  const auto& [i, j, k] = image.steps;
  const Mat3<double> steps{vec_of(i), vec_of(j), vec_of(k)};
  const auto [least, most] = std::minmax({length_of(steps.x), length_of(steps.y), length_of(steps.z)});
  if (!is_finite(image.origin) || !(least > 1e-12 && most < 1e3 * least && most < 1e6) ||
      !(least > 1e-9 * length_of(vec_of(image.origin))) ||
      !(std::abs(determinant(steps)) > 0.1 * length_of(steps.x) * length_of(steps.y) * length_of(steps.z))) {
    throw InputError(fmt::format(
        "the image's spacing, origin or orientation is not usable: its voxels measure {:g} by {:g} by {:g} m",
        length_of(steps.x), length_of(steps.y), length_of(steps.z)));
  }
  return steps;
}

std::vector<LabelCounts> count_labels(const LabelImage& image) {
  const auto [nx, ny, nz] = image.shape;
  if (std::min({nx, ny, nz}) < 1 || static_cast<double>(nx) * ny * nz != static_cast<double>(image.labels.size()))
    throw InputError(
        fmt::format("an image of {} by {} by {} voxels cannot have {} labels", nx, ny, nz, image.labels.size()));
  std::vector<LabelCounts> counts(1 << 16);
  const std::array<std::int64_t, 3> strides{1, nx, nx * ny};
  for (std::int64_t row = 0; row < ny * nz; ++row) {
    for (std::int64_t i = 0; i < nx; ++i) {
      const std::uint16_t* const label = &image.labels[row * nx + i];
      if (*label == 0) continue;
      const std::array at{i, row % ny, row / ny};
      ++counts[*label].voxels;
      for (int axis = 0; axis < 3; ++axis) {
        counts[*label].faces[axis] += (at[axis] == 0 || label[-strides[axis]] != *label ? 1 : 0) +
                                      (at[axis] == image.shape[axis] - 1 || label[strides[axis]] != *label ? 1 : 0);
      }
    }
  }
  return counts;
}

}  // namespace

std::vector<Shell> measure_labels(const LabelImage& image) {
  const Mat3<double> steps = steps_of(image);
  const Vector face_areas{length_of(cross(steps.y, steps.z)), length_of(cross(steps.z, steps.x)),
                          length_of(cross(steps.x, steps.y))};
  const std::vector<LabelCounts> counts = count_labels(image);
  std::vector<Shell> shells;
  int scattered = 0;  // labels whose voxels mostly border on others
  for (int label = 1; label < count_of(counts); ++label) {
    const auto& [voxels, faces] = counts[label];
    if (voxels == 0) continue;
    if (faces[0] + faces[1] + faces[2] > 3 * voxels) ++scattered;
    const double area = dot(vec_of(face_areas), Vec{1.0 * faces[0], 1.0 * faces[1], 1.0 * faces[2]});
    shells.push_back({label, voxels * std::abs(determinant(steps)), area / 1.5});  // steps add half to a smooth area
  }
  if (shells.empty()) throw InputError("the image is empty: every label is 0");
  if (shells.size() > 1000 || (scattered > 8 && 2 * scattered > count_of(shells))) {
    throw InputError(fmt::format(
        "this is a grey-level image, not a label image: it has {} values, of which {} form no solid region. Segment or "
        "threshold it first",
        shells.size(), scattered));
  }
  return shells;
}

}  // namespace tetfem::detail
