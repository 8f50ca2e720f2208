#include "io/formats/abaqus_frames.hpp"

#include <cmath>
#include <numbers>

namespace tetfem::detail {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;

Vec unit_axis(const Vec& v, const Scanner& place) {
  if (!std::isnormal(length_of(v))) place.fail("these points do not give an axis");
  return unit_along(v);
}

Vec read_vector(Scanner& line) {
  return {real_field(line, "a coordinate"), real_field(line, "a coordinate"), real_field(line, "a coordinate")};
}

void require_no_more_values(Scanner& line) {
  if (line.rest().find_first_not_of(", \t") == std::string_view::npos) return;
  line.fail("the line has too many values; if they have decimal commas, write the file with decimal points");
}

}  // namespace

Vector Frame::operator()(const Vector& point) const {
  return array_of(origin + point[0] * axes[0] + point[1] * axes[1] + point[2] * axes[2]);
}

Frame instance_frame(const Card& card) {
  Frame frame;
  DataLines lines(card);
  std::optional<Scanner> line = lines.next();
  if (!line) return frame;
  frame.origin = read_vector(*line);
  require_no_more_values(*line);
  line = lines.next();
  if (!line) return frame;
  const Vec pivot = read_vector(*line);
  const Vec along = read_vector(*line) - pivot;
  const double angle = real_field(*line, "an angle") * radians_per_degree;
  require_no_more_values(*line);
  if (angle == 0) return frame;
  const Vec axis = unit_axis(along, *line);
  frame.origin = frame.origin + turning_of(frame.origin - pivot, axis, angle);
  for (Vec& image : frame.axes) image = image + turning_of(image, axis, angle);
  return frame;
}

Frame system_frame(const Card& card) {
  Frame frame;
  DataLines lines(card);
  std::optional<Scanner> line = lines.next();
  if (!line) return frame;
  frame.origin = read_vector(*line);
  if (line->at_end()) return frame;
  auto& [x, y, z] = frame.axes;
  x = read_vector(*line) - frame.origin;
  require_no_more_values(*line);
  if (std::optional<Scanner> second = lines.next()) {
    z = unit_axis(cross(x, read_vector(*second) - frame.origin), *second);
  } else {
    x.z = 0;  // z stays as it is
  }
  x = unit_axis(x, *line);
  y = cross(z, x);
  return frame;
}

Vector read_position(Scanner& line, std::string_view system) {
  const bool has_decimal_points = line.rest().find('.') != std::string_view::npos;
  const auto [first, second, third] = read_vector(line);
  // A normal may follow. Decimal commas also give more values, but those are whole and seldom a unit vector.
  if (Scanner rest = line; has_decimal_points && !rest.at_end()) {
    if (length_of(read_vector(rest)) < 1.01) line = rest;
  }
  require_no_more_values(line);
  if (system.empty() || same_letters(system, "R")) return {first, second, third};
  const bool spherical = same_letters(system, "S");
  if (!spherical && !same_letters(system, "C")) line.fail("SYSTEM={} is not R, C or S", excerpt(system));
  const double radius = spherical ? first * std::cos(third * radians_per_degree) : first;
  const double height = spherical ? first * std::sin(third * radians_per_degree) : third;
  return {radius * std::cos(second * radians_per_degree), radius * std::sin(second * radians_per_degree), height};
}

}  // namespace tetfem::detail
