#pragma once

#include "io/formats/scanner.hpp"

namespace tetfem::detail {

enum class GmshVersion { v1, v2, v40, v41 };

/// The numbers of a Gmsh file, whether it is text or binary.
class GmshStream {
 public:
  /// Reads `$MeshFormat`, which version 1 lacks.
  explicit GmshStream(const Scanner& file);

  [[nodiscard]] GmshVersion version() const { return version_; }
  /// For the parts that are text in every file, and for messages.
  [[nodiscard]] Scanner& text() { return in_; }

  /// Passes over the line break before binary data.
  void start_data() {
    if (in_.is_binary()) in_.line();
  }
  std::int64_t integer(std::string_view what) {
    return in_.is_binary() ? in_.raw<std::int32_t>(order_, what) : in_.integer(what);
  }
  /// What version 4 stores as `size_t`.
  std::int64_t size(std::string_view what) {
    return in_.is_binary() && wide_sizes_ ? in_.raw<std::int64_t>(order_, what) : integer(what);
  }
  /// A node's or an element's number.
  std::int64_t id(std::string_view what) { return version_ == GmshVersion::v41 ? size(what) : integer(what); }
  double real(std::string_view what) { return in_.is_binary() ? in_.raw<double>(order_, what) : in_.real(what); }

  /// The number of `items` that follow, in version 4.
  std::size_t count(std::string_view items, std::size_t values_each) {
    return in_.fitting(size("a count"), items, least_bytes(values_each));
  }
  [[nodiscard]] std::size_t least_bytes(std::size_t values) const { return values * (in_.is_binary() ? 4 : 2); }

  int dimension();
  void skip_reals(int count);
  /// Passes over everything up to and including the end of the section that `keyword` began.
  void skip_section(std::string_view keyword);

 private:
  void read_format();

  Scanner in_;
  GmshVersion version_ = GmshVersion::v1;
  std::endian order_ = std::endian::little;
  bool wide_sizes_ = true;
};

}  // namespace tetfem::detail
