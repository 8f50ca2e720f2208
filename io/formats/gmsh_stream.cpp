#include "io/formats/gmsh_stream.hpp"

namespace tetfem::detail {

GmshStream::GmshStream(const Scanner& file) : in_(file) {
  while (in_.accept("$Comments")) skip_section("$Comments");
  if (in_.accept("$MeshFormat")) {
    read_format();
  } else if (!same_letters(in_.peek(), "$NOD")) {
    in_.fail("this is not a Gmsh mesh, which starts with $MeshFormat or $NOD");
  }
}

void GmshStream::read_format() {
  const double version = in_.finite("the version");
  if (version >= 2 && version < 3) {
    version_ = GmshVersion::v2;
  } else if (version == 4 || version == 4.1) {
    version_ = version == 4 ? GmshVersion::v40 : GmshVersion::v41;
  } else {
    in_.fail("Gmsh format {} is not supported; save the mesh in format 4.1 or 2.2", version);
  }
  const bool binary = in_.integer("the file type") != 0;
  const std::int64_t data_size = in_.integer("the data size");
  if (binary) {
    // Version 4.1 gives the size of size_t here, and the others that of a real.
    wide_sizes_ = data_size == 8;
    if (!wide_sizes_ && (data_size != 4 || version_ != GmshVersion::v41)) {
      in_.fail("a data size of {} is not supported", data_size);
    }
    in_.set_binary();
    start_data();
    const std::int64_t one = integer("the byte-order mark");
    if (one != 1 && one != 1 << 24) in_.fail("the mark that gives the byte order is damaged");
    if (one != 1) order_ = std::endian::big;
  }
  in_.expect("$EndMeshFormat");
}

int GmshStream::dimension() {
  const std::int64_t value = integer("a dimension");
  if (value < 0 || value > 3) in_.fail("expected a dimension from 0 to 3, but found {}", value);
  return static_cast<int>(value);
}

void GmshStream::skip_reals(int count) {
  for (int i = 0; i < count; ++i) {
    if (in_.is_binary()) {
      real("a number");
    } else {
      in_.word("a number");  // empty boxes are written as numbers that round to infinity
    }
  }
}

void GmshStream::skip_section(std::string_view keyword) {
  const Scanner start = in_;
  const std::string end = fmt::format("$End{}", keyword.substr(1));
  while (!in_.at_end()) {
    // Binary data may run straight into the end mark.
    const std::string_view word = in_.word({});
    if (word.size() >= end.size() && same_letters(word.substr(word.size() - end.size()), end)) return;
  }
  start.fail("section {} has no end; the file is cut short", excerpt(keyword));
}

}  // namespace tetfem::detail
