#include <teem/nrrd.h>

#include <cmath>
#include <memory>
#include <mutex>

#include "io/shapes/shapes.hpp"
#include "io/shapes/voxels.hpp"
#include "io/text.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

struct NrrdHeader {
  std::string fields;  // those that Teem is to read
  std::map<std::string, std::string_view> pairs;
  std::string_view data_file;
  std::string_view data;  // all that follows it
};

// Teem has buffers of fixed sizes and opens the files that a header names, so it gets only the fields that we need.
NrrdHeader split_nrrd_header(Scanner file) {
  constexpr std::array needed{"TYPE",  "DIMENSION",       "SIZES",        "ENCODING",         "ENDIAN",   "SPACINGS",
                              "SPACE", "SPACE DIMENSION", "SPACE ORIGIN", "SPACE DIRECTIONS", "AXIS MINS"};
  NrrdHeader header;
  if (!file.rest().starts_with("NRRD000")) file.fail("this is no NRRD file");
  header.fields = "NRRD0005\n";
  file.line();
  while (!file.rest().empty()) {
    const std::string_view line = file.line().trimmed();
    if (line.empty()) break;
    const std::string key = upper_case(line.substr(0, line.find(':')));
    const std::string_view value = Scanner(line.substr(std::min(key.size() + 2, line.size()))).trimmed();
    if (line.substr(key.size()).starts_with(":=")) {
      header.pairs[key] = value;
    } else if (key == "DATA FILE" || key == "DATAFILE") {
      header.data_file = value;
    } else if (key.ends_with("SKIP") && !key.starts_with('#') && value != "0") {
      file.fail("data with a line skip or a byte skip is not read; save the image as one .nrrd file");
    } else if (std::ranges::find(needed, key) != needed.end()) {
      if (line.size() > 400 || line != plain_text(line)) file.fail("this field is damaged");
      header.fields.append(line) += '\n';
    }
  }
  header.data = file.rest();
  return header;
}

using NrrdPointer = std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)>;
using NrrdStatePointer = std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)>;

void parse_nrrd_fields(const std::string& fields, Nrrd& nrrd, NrrdIoState& state) {
  static std::mutex mutex;  // Teem keeps its errors in one list
  const std::scoped_lock lock(mutex);
  state.skipData = 1;
  if (nrrdStringRead(&nrrd, (fields + '\n').c_str(), &state) == 0) return;
  const std::unique_ptr<char, void (*)(void*)> messages(biffGetDone(NRRD), std::free);
  std::string_view last = Scanner(messages.get()).trimmed();  // the cause is in the last line, after a function's name
  last.remove_prefix(last.rfind('\n') + 1);
  throw InputError("its header is damaged: " + plain_text(last.substr(last.find(':') + 2)));
}

void place_nrrd(const Nrrd& nrrd, int first_axis, LabelImage& image) {
  if (nrrd.spaceDim != 0 && nrrd.spaceDim != 3) throw InputError("its space does not have three dimensions");
  const auto or_else = [](double value, double fallback) { return std::isnan(value) ? fallback : value; };
  for (int axis = 0; axis < 3; ++axis) {
    const NrrdAxisInfo& info = nrrd.axis[first_axis + axis];
    if (nrrd.spaceDim == 3) {
      std::copy_n(info.spaceDirection, 3, image.steps[axis].begin());
    } else {
      image.steps[axis][axis] = or_else(info.spacing, 1);
    }
    image.origin[axis] = or_else(nrrd.spaceDim == 3 ? nrrd.spaceOrigin[axis] : info.min, 0);
  }
}

// As 3D Slicer stores them.
std::map<std::int64_t, std::string> segment_names(const NrrdHeader& header) {
  std::map<std::int64_t, std::string> names;
  for (int segment = 0;; ++segment) {
    const auto name = header.pairs.find(fmt::format("SEGMENT{}_NAME", segment));
    const auto label = header.pairs.find(fmt::format("SEGMENT{}_LABELVALUE", segment));
    if (name == header.pairs.end() || label == header.pairs.end()) return names;
    names[Scanner(label->second).integer("a segment's label")] = name->second;
  }
}

}  // namespace

Segmentation read_nrrd(Input& input) {
  const NrrdHeader header = split_nrrd_header(input.open());
  const NrrdPointer nrrd(nrrdNew(), nrrdNuke);
  const NrrdStatePointer state(nrrdIoStateNew(), nrrdIoStateNix);
  parse_nrrd_fields(header.fields, *nrrd, *state);
  if (state->encoding != nrrdEncodingRaw && state->encoding != nrrdEncodingGzip)
    throw InputError(fmt::format("its encoding is {}; save it as raw or gzip", state->encoding->name));
  if (nrrd->type == nrrdTypeBlock) throw InputError("its voxels are blocks, which hold no labels");

  const int first_axis = nrrd->dim == 4 && nrrd->axis[0].size == 1 ? 1 : 0;  // a list of one layer comes first
  std::vector<std::int64_t> sizes;
  for (unsigned axis = first_axis; axis < nrrd->dim; ++axis)
    sizes.push_back(static_cast<std::int64_t>(nrrd->axis[axis].size));
  Segmentation out{{shape_of_volume(sizes)}, segment_names(header)};
  place_nrrd(*nrrd, first_axis, out.image);
  const auto integer = nrrdTypeIsUnsigned[nrrd->type] != 0 ? NumberType::unsigned_integer : NumberType::signed_integer;
  const NumberType type{nrrdTypeIsIntegral[nrrd->type] != 0 ? integer : NumberType::real,
                        static_cast<int>(nrrdTypeSize[nrrd->type])};
  VoxelStream data(header.data_file.empty() ? header.data : detached_data(input, header.data_file),
                   state->encoding == nrrdEncodingGzip);
  read_labels(data, {type, state->endian == airEndianBig ? std::endian::big : std::endian::little}, out.image);
  return out;
}

}  // namespace tetfem::detail
