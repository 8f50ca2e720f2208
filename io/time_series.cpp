#include "io/time_series.hpp"

#include <fmt/core.h>

#include <charconv>
#include <fstream>

#include "io/files.hpp"
#include "io/text.hpp"

namespace tetfem::detail {
namespace {

namespace fs = std::filesystem;

// The number after the last underscore, or -1.
std::int64_t sample_named_in(std::string_view text) {
  std::int64_t sample = -1;
  const std::size_t mark = text.rfind('_');
  if (mark != text.npos) std::from_chars(text.data() + mark + 1, text.data() + text.size(), sample);
  return sample;
}

}  // namespace

fs::path frame_path(const fs::path& series, std::int64_t sample) {
  return series.parent_path() / fmt::format("{}_{:04}.vtu", plain_text(series.stem().string()), sample);
}

bool is_frame_name(const fs::path& series, const fs::path& name) {
  const std::int64_t sample = sample_named_in(name.string());
  return sample >= 0 && frame_path(series, sample).filename() == name;
}

TimeSeries::TimeSeries(fs::path path, const MeshFile& mesh_file, std::int64_t first_sample)
    : path_(std::move(path)), mesh_file_(mesh_file) {
  if (first_sample == 0) return;
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    const std::int64_t sample = sample_named_in(line);
    if (line.starts_with("<DataSet ") && sample >= 0 && sample < first_sample) entries_ += line + '\n';
  }
}

void TimeSeries::add(std::int64_t sample, double time, Result result) {
  flush();
  writing_ = std::async(std::launch::async, [this, sample, time, frame = std::move(result)] {
    const fs::path file = frame_path(path_, sample);
    write_result(file, mesh_file_, frame);
    entries_ += fmt::format("<DataSet timestep=\"{:.15g}\" part=\"0\" file=\"{}\"/>\n", time,
                            xml_text(file.filename().string()));
    write_whole(path_, [&](std::ostream& out) {
      out << "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n"
          << entries_ << "</Collection>\n</VTKFile>\n";
    });
  });
}

void TimeSeries::flush() {
  if (writing_.valid()) writing_.get();
}

}  // namespace tetfem::detail
