// VTK's reader of PLY files frees memory twice if one is cut short, so this one is our own.

#include <cmath>

#include "io/shapes/number_type.hpp"
#include "io/shapes/shapes.hpp"

namespace tetfem::detail {
namespace {

struct PlyProperty {
  std::optional<NumberType> count_type;  // of a list
  NumberType type;
  std::string_view name;
};

struct PlyElement {
  std::string_view name;
  std::size_t count;
  std::vector<PlyProperty> properties{};
};

NumberType read_ply_type(Scanner& line) {
  constexpr std::array names{"uchar", "char", "ushort", "short", "uint", "int", "float", "double"};
  constexpr std::array sized{"uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"};
  for (int i = 0; i < 8; ++i) {
    if (!line.accept(names[i]) && !line.accept(sized[i])) continue;
    if (i >= 6) return {NumberType::real, 4 << i % 2};
    return {i % 2 == 0 ? NumberType::unsigned_integer : NumberType::signed_integer, 1 << i / 2};
  }
  line.fail("{} is no type of number", excerpt(line.word("a type")));
}

class PlyReader {
 public:
  explicit PlyReader(const Scanner& file) : file_(file) {}

  TriangleMesh read() && {
    for (const PlyElement& element : read_header()) {
      if (element.properties.empty()) continue;
      file_.fitting(static_cast<std::int64_t>(element.count), element.name == "face" ? "faces" : "elements", 1);
      for (std::size_t item = 0; item < element.count; ++item) read_item(element);
    }
    return std::move(surface_);
  }

 private:
  std::vector<PlyElement> read_header() {
    if (!file_.accept("ply")) file_.fail("this is no PLY file");
    std::vector<PlyElement> elements;
    while (!file_.accept("end_header")) {
      if (file_.at_end()) file_.fail("the header has no end_header");
      Scanner line = file_.line();
      if (line.accept("format") && !line.accept("ascii")) {
        order_ = line.accept("binary_big_endian") ? std::endian::big : std::endian::little;
        if (order_ == std::endian::little) line.expect("binary_little_endian");
      } else if (line.accept("element")) {
        const std::string_view name = line.word("a name");
        elements.push_back({name, file_.fitting(line.integer("a count"), "elements", 1)});
      } else if (line.accept("property")) {
        if (elements.empty()) line.fail("this property belongs to no element");
        const auto count_type = line.accept("list") ? std::optional(read_ply_type(line)) : std::nullopt;
        elements.back().properties.push_back({count_type, read_ply_type(line), line.word("a name")});
      }
    }
    // Binary data may begin with the byte of a line feed.
    if (order_) file_.take(file_.rest().starts_with("\r\n") ? 2 : 1, "the end of the header");
    if (order_) file_.set_binary();
    return elements;
  }

  double number(const NumberType& type) {
    if (!order_) return file_.real("a number");
    return type.visit([&]<class T>(T /*zero*/) { return static_cast<double>(file_.raw<T>(*order_, "a number")); });
  }

  std::int32_t below(std::size_t limit, double value, const char* what) {
    if (!(value >= 0 && value < static_cast<double>(limit) && value == std::floor(value)))
      file_.fail("{} is {}", value, what);
    return static_cast<std::int32_t>(value);
  }

  void read_item(const PlyElement& element) {
    Vector vertex{NAN, NAN, NAN};
    for (const auto& [count_type, type, name] : element.properties) {
      if (!count_type) {
        const double value = number(type);
        if (name == "x" || name == "y" || name == "z") vertex[name[0] - 'x'] = value;
        continue;
      }
      const bool is_face = element.name == "face" && name.starts_with("vertex_ind");
      corners_.clear();
      for (int left = below(INT32_MAX, number(*count_type), "no count"); left > 0; --left) {
        const double value = number(type);
        if (is_face) corners_.push_back(below(surface_.vertices.size(), value, "no vertex of those so far"));
      }
      if (is_face) add_polygon(corners_, surface_);
    }
    if (element.name != "vertex") return;
    if (!std::isfinite(vertex[0] + vertex[1] + vertex[2])) file_.fail("a vertex needs a finite x, y and z");
    surface_.vertices.push_back(vertex);
  }

  Scanner file_;
  std::optional<std::endian> order_;  // none for text
  std::vector<std::int32_t> corners_;
  TriangleMesh surface_;
};

}  // namespace

TriangleMesh read_ply(Input& input) { return PlyReader(input.open()).read(); }

}  // namespace tetfem::detail
