#include "meshing/mesh_size.hpp"

#include <fmt/core.h>

#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr double tets_per_cube = 9;    // in a cube whose side is the size
constexpr double tets_per_square = 1;  // at the least, under such a square of the surface
constexpr double usual_tets = 20'000;
constexpr double most_chosen_tets = 250'000;
constexpr double most_tets = 50e6;
constexpr double most_sizes_across = 4000;

double rounded_to_two_digits(double value) {
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 1);
  return std::round(value / unit) * unit;
}

}  // namespace

double settle_size(std::span<const Shell> shells, double wanted) {
  if (!(wanted >= 0) || std::isinf(wanted)) throw InputError(fmt::format("mesh_size must be above 0, not {}", wanted));
  double volume = 0;
  double area = 0;
  for (const Shell& shell : shells) {
    volume += shell.region == 0 ? -shell.volume : shell.volume;
    area += shell.area;
  }
  if (!(volume > 0)) throw InputError("the surface encloses no volume");
  const auto size_for = [&](double tets) {
    return std::max(std::cbrt(tets_per_cube * volume / tets), std::sqrt(tets_per_square * area / tets));
  };
  // Twice the volume over the area is a plate's thickness, and a third of a ball's diameter.
  double size = std::min(size_for(usual_tets), 1.5 * volume / area);
  for (const Shell& shell : shells) {
    if (shell.volume > 1e-3 * volume) size = std::min(size, 1.5 * shell.volume / shell.area);
  }
  size = rounded_to_two_digits(std::max(size, size_for(most_chosen_tets)));
  if (wanted == 0) return size;
  if (wanted < size_for(most_tets)) {
    throw InputError(fmt::format(
        "a mesh_size of {:g} m would make about {:.2g} tetrahedra of a body of {:.3g} m^3, and the limit is {:g}. It "
        "is in metres, so check the scale; {:g} would suit this body",
        wanted, std::max(tets_per_cube * volume / std::pow(wanted, 3), tets_per_square * area / (wanted * wanted)),
        volume, most_tets, size));
  }
  if (wanted > size_for(tets_per_cube)) {
    throw InputError(
        fmt::format("a mesh_size of {:g} m is as large as the whole body, of {:.3g} m^3. It is in metres, "
                    "whatever the scale; {:g} would suit this body",
                    wanted, volume, size));
  }
  return wanted;
}

void check_size(const Box& bounds, double size) {
  const double across = std::ranges::max(sides_of(bounds));
  if (across <= most_sizes_across * size) return;
  throw InputError(fmt::format("the shape is {:g} m across, which is over {:g} times the mesh_size of {:g} m", across,
                               most_sizes_across, size));
}

}  // namespace tetfem::detail
