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

fs::path frame_path(const fs::path& series, std::int64_t sample, bool in_pieces) {
  return series.parent_path() /
         fmt::format("{}_{:04}.{}", plain_text(series.stem().string()), sample, in_pieces ? "pvtu" : "vtu");
}

}  // namespace

bool is_frame_name(const fs::path& series, const fs::path& name) {
  const fs::path frame = index_name_of(name);
  const std::int64_t sample = sample_named_in(frame.string());
  return sample >= 0 && frame_path(series, sample, frame.extension() == ".pvtu").filename() == frame;
}

TimeSeries::TimeSeries(fs::path path, const MeshFile& mesh_file, const Part& part, std::int64_t first_sample)
    : path_(std::move(path)), mesh_file_(mesh_file), part_(part) {
  if (first_sample == 0 || !part.leads()) return;
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    const std::int64_t sample = sample_named_in(line);
    if (line.starts_with("<DataSet ") && sample >= 0 && sample < first_sample) entries_ += line + '\n';
  }
}

void TimeSeries::add(std::int64_t sample, double time, Result result) {
  flush();
  if (!part_.is_whole()) make_way_for_pieces(frame_of(sample), part_);
  writing_ = std::async(std::launch::async, [this, sample, time, frame = std::move(result)] {
    const fs::path file = frame_of(sample);
    const std::string entry = fmt::format("<DataSet timestep=\"{:.15g}\" part=\"0\" file=\"{}\"/>\n", time,
                                          xml_text(file.filename().string()));
    if (part_.is_whole()) {
      write_result(file, mesh_file_, frame);
      list(entry);
    } else {
      index_ = write_piece(file, part_, mesh_file_, frame);
      unlisted_ = entry;
    }
  });
}

void TimeSeries::flush() {
  if (!writing_.valid()) return;
  writing_.get();
  if (part_.is_whole()) return;
  part_.meet();
  index_.write_if_leading();
  if (part_.leads()) list(unlisted_);
}

std::vector<fs::path> TimeSeries::files_of(std::int64_t sample) const {
  std::vector<fs::path> files;
  if (part_.leads()) files.push_back(frame_of(sample));
  if (!part_.is_whole()) files.push_back(piece_path(frame_of(sample), part_.rank()));
  return files;
}

fs::path TimeSeries::frame_of(std::int64_t sample) const { return frame_path(path_, sample, !part_.is_whole()); }

void TimeSeries::list(const std::string& entry) {
  entries_ += entry;
  write_whole(path_, [&](std::ostream& out) {
    out << "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n"
        << entries_ << "</Collection>\n</VTKFile>\n";
  });
}

}  // namespace tetfem::detail
