#include "io/shapes/shapes.hpp"
#include "io/shapes/voxels.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// MetaIO, the format's own library, prints its complaints and carries on, so the header is read here.
class MetaHeader {
 public:
  explicit MetaHeader(Scanner file) {
    while (!fields_.contains("ElementDataFile")) {
      if (file.at_end()) file.fail("this is no MetaImage header, which ends with ElementDataFile");
      const std::string_view line = file.line().trimmed();
      if (const std::size_t sign = line.find('='); sign != line.npos)
        fields_[Scanner(line.substr(0, sign)).trimmed()] = Scanner(line.substr(sign + 1)).trimmed();
    }
    data = file.rest();
  }

  // Under the first of its names that the header has.
  [[nodiscard]] std::string_view text(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      if (fields_.contains(name)) return fields_.at(name);
    }
    return {};
  }

  [[nodiscard]] bool is_true(std::initializer_list<std::string_view> names) const {
    return text(names).find_first_of("Tt1") == 0;
  }

  template <std::size_t count>
  [[nodiscard]] std::array<double, count> numbers(std::initializer_list<std::string_view> names,
                                                  std::array<double, count> values) const {
    if (text(names).empty()) return values;
    Scanner field(text(names), *names.begin());
    for (double& value : values) value = field.finite("a number");
    return values;
  }

  std::string_view data;  // all that follows it

 private:
  std::map<std::string_view, std::string_view> fields_;
};

NumberType type_of_metaimage(std::string_view name) {
  if (name == "MET_FLOAT" || name == "MET_DOUBLE") return {NumberType::real, name == "MET_FLOAT" ? 4 : 8};
  for (const auto& [kind, bytes] : {std::pair{"CHAR", 1}, {"SHORT", 2}, {"INT", 4}, {"LONG", 4}, {"LONG_LONG", 8}}) {
    if (name == fmt::format("MET_{}", kind)) return {NumberType::signed_integer, bytes};
    if (name == fmt::format("MET_U{}", kind)) return {NumberType::unsigned_integer, bytes};
  }
  throw InputError(fmt::format("its ElementType is {}, which holds no labels", excerpt(name)));
}

}  // namespace

Segmentation read_metaimage(Input& input) {
  const MetaHeader header(input.open());
  std::vector<std::int64_t> sizes;
  for (Scanner field(header.text({"DimSize"}), "DimSize"); !field.at_end();) sizes.push_back(field.integer("a size"));
  const double channels = header.numbers<1>({"ElementNumberOfChannels"}, {1})[0];
  if (sizes.size() != 3 || channels != 1) throw InputError("a label image has three sizes in DimSize, and one channel");
  if (header.numbers<1>({"HeaderSize"}, {0})[0] != 0 ||
      (!header.text({"BinaryData"}).empty() && !header.is_true({"BinaryData"})))
    throw InputError("data as text or with a HeaderSize is not read; save the image as one binary .mha file");

  Segmentation out{{shape_of_volume(sizes)}};
  out.image.origin = header.numbers<3>({"Offset", "Position", "Origin"}, {});
  const auto spacing = header.numbers<3>({"ElementSpacing", "ElementSize"}, {1, 1, 1});
  const auto directions =
      header.numbers<9>({"TransformMatrix", "Rotation", "Orientation"}, {1, 0, 0, 0, 1, 0, 0, 0, 1});
  for (int i = 0; i < 9; ++i) out.image.steps[i / 3][i % 3] = spacing[i / 3] * directions[i];
  const std::string_view file = header.text({"ElementDataFile"});
  VoxelStream data(same_letters(file, "local") ? header.data : detached_data(input, file),
                   header.is_true({"CompressedData"}));
  const bool is_big = header.is_true({"BinaryDataByteOrderMSB", "ElementByteOrderMSB"});
  read_labels(data, {type_of_metaimage(header.text({"ElementType"})), is_big ? std::endian::big : std::endian::little},
              out.image);
  return out;
}

}  // namespace tetfem::detail
